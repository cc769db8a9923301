import { isDeepStrictEqual } from 'node:util';
import { valueAt } from '../../kube/fields.js';
import type { Lease } from '../../kube/kinds.js';

/** A change to a Lease that moves only its times and its version. Each number is a difference, and so is short. */
export type Renewal = readonly [
  lease: number,
  msSinceLastLine: number,
  versionsSinceLastRenewal: number,
  /** From the line's time to `spec.renewTime`. */
  microsToRenewTime: number,
  /** From the line's second to the API server's stamp in `managedFields`. */
  secondsToStamp: number,
];

export function isRenewal(value: unknown): value is Renewal {
  return Array.isArray(value) && value.length === 5 && value.every(Number.isSafeInteger);
}

/** In microseconds, a later time would not be exact. */
const LAST_TIME = Number.MAX_SAFE_INTEGER / 1000;

/** What a file has said so far, against which its renewals are written and read. */
export class Renewals {
  /** Of the last line, in milliseconds. */
  time = 0;
  #version = 0;
  readonly #leases = new Map<number, Lease>();

  /** A Lease that the file has given whole, under this number. */
  hold(number: number, lease: Lease): void {
    this.#leases.set(number, lease);
  }

  /** The renewal that gives exactly `lease`, if there is one. It then counts as written. */
  encode(number: number, lease: Lease, time: number): Renewal | undefined {
    const renewTime = lease.spec?.renewTime ?? '';
    const stamp = lease.metadata.managedFields?.find(ownsRenewTime)?.time;
    const renewal: Renewal = [
      number,
      time - this.time,
      Number(lease.metadata.resourceVersion) - this.#version,
      (Date.parse(renewTime) - time) * 1000 + Number(renewTime.slice(23, 26)),
      stamp ? Date.parse(stamp) / 1000 - Math.floor(time / 1000) : 0,
    ];
    const before = [this.time, this.#version] as const;
    if (isRenewal(renewal) && isDeepStrictEqual(this.decode(renewal)?.(), lease)) return renewal;
    [this.time, this.#version] = before;
    return undefined;
  }

  /** Moves on by a renewal, and gives the way to its Lease. Nothing if that is unknown, or the numbers make no time. */
  decode([number, ms, versions, micros, seconds]: Renewal): (() => Lease) | undefined {
    const whole = this.#leases.get(number);
    const [time, version] = [(this.time += ms), (this.#version += versions)];
    const times = [time, time + micros / 1000, time + seconds * 1000];
    if (!whole || !times.every((one) => Math.abs(one) < LAST_TIME)) return undefined;
    return () => renewed(whole, version, time * 1000 + micros, time + seconds * 1000);
  }
}

function renewed(lease: Lease, version: number, renewMicros: number, stampMs: number): Lease {
  const ms = Math.floor(renewMicros / 1000);
  const renewTime = `${new Date(ms).toISOString().slice(0, -1)}${String(renewMicros - ms * 1000).padStart(3, '0')}Z`;
  const metadata = { ...lease.metadata, resourceVersion: String(version) };
  if (metadata.managedFields) {
    const time = `${new Date(stampMs).toISOString().slice(0, -5)}Z`;
    metadata.managedFields = metadata.managedFields.map((entry) => (ownsRenewTime(entry) ? { ...entry, time } : entry));
  }
  return { ...lease, metadata, spec: { ...lease.spec, renewTime } };
}

function ownsRenewTime(entry: unknown): boolean {
  return valueAt(entry, ['fieldsV1', 'f:spec', 'f:renewTime']) !== undefined;
}
