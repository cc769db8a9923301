/** Calls `ring` after a delay, and returns the way to call that off. */
export type SetTimer = (ring: () => void, ms: number) => () => void;

export const realTimer: SetTimer = (ring, ms) => {
  const timer = setTimeout(ring, ms).unref();
  return () => clearTimeout(timer);
};

const FIRST_BACKOFF_MS = 500;

export interface AlarmOptions {
  readonly now: () => Date;
  readonly setTimer: SetTimer;
  /** No alarm is set further ahead than this, and no backoff is longer. */
  readonly horizonMs: number;
}

/**
 * Brings keys back later: when a plan has asked for it, or with backoff after a failure. Nothing depends on an alarm
 * surviving. A sweep plans every key, and so sets those that a restart has lost or that lay beyond the horizon.
 */
export class Alarms {
  readonly #alarms = new Map<string, { readonly at: Date; readonly cancel: () => void }>();
  readonly #failures = new Map<string, number>();

  constructor(
    private readonly ring: (key: string) => void,
    private readonly options: AlarmOptions,
  ) {}

  /** Replaces the key's alarm. Each failure in a row doubles the wait. */
  afterRun(key: string, { failed, requeueAt }: { failed: boolean; requeueAt?: Date }): void {
    this.#cancel(key);
    if (requeueAt) this.noLaterThan(key, requeueAt);
    const failures = this.#failures.get(key) ?? 0;
    this.#failures.delete(key);
    if (!failed) return;

    const { now, horizonMs } = this.options;
    this.#failures.set(key, failures + 1);
    this.noLaterThan(key, new Date(now().getTime() + Math.min(FIRST_BACKOFF_MS * 2 ** failures, horizonMs)));
  }

  noLaterThan(key: string, at: Date): void {
    const { now, setTimer, horizonMs } = this.options;
    const ms = at.getTime() - now().getTime();
    const present = this.#alarms.get(key);
    if (ms > horizonMs || (present && present.at <= at)) return;
    present?.cancel();
    const ring = () => {
      this.#alarms.delete(key);
      this.ring(key);
    };
    this.#alarms.set(key, { at, cancel: setTimer(ring, ms) });
  }

  clear(): void {
    for (const key of this.#alarms.keys()) this.#cancel(key);
  }

  #cancel(key: string): void {
    this.#alarms.get(key)?.cancel();
    this.#alarms.delete(key);
  }
}
