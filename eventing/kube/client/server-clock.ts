import { formatDuration } from '../time.js';

/** A difference of up to this much is no fault, and is left alone. */
const TOLERANCE_MS = 2000;

/** The API server's time, by the Date header of its answers. Times on the hub are its, so plans must go by it too. */
export class ServerClock {
  /** Hears, each time that the correction changes, how far ahead the local clock is. */
  onCorrection?: (localSecondsAhead: number) => void;
  #offsetMs = 0;

  /** The local time, until an answer has shown that to be wrong. */
  readonly now = (): Date => new Date(Date.now() + this.#offsetMs);

  /** Takes the header of an answer that has just arrived, to a request that went at `sentAt` by the local clock. */
  observe(header: string | undefined, sentAt: number): void {
    const stamp = Date.parse(header ?? '');
    if (Number.isNaN(stamp)) return;
    // The stamp is cut to a whole second, and was made at some moment of the exchange. A slow one proves little.
    const [least, most] = [stamp - Date.now(), stamp + 1000 - sentAt];
    const fits = (offsetMs: number) => offsetMs >= least - TOLERANCE_MS && offsetMs <= most + TOLERANCE_MS;
    if (fits(this.#offsetMs)) return;
    this.#offsetMs = fits(0) ? 0 : least + 500;
    this.onCorrection?.(-this.#offsetMs / 1000);
  }
}

export function describeCorrection(localSecondsAhead: number): string {
  if (localSecondsAhead === 0) return "this machine's clock agrees with the API server's again";
  const gap = `${formatDuration(Math.round(localSecondsAhead))} ${localSecondsAhead > 0 ? 'ahead of' : 'behind'}`;
  return `this machine's clock is ${gap} the API server's, so the server's time is used. Check NTP on both.`;
}
