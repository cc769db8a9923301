import type { Survey } from '../api/context.js';
import type { HubFunction } from '../api/function.js';
import type { HubEvent } from './events.js';
import type { Run, Verdict } from './reconcile.js';
import type { Finding } from './scan.js';

/** `ignored`: no function wanted the event. `refused`: too many keys were waiting. */
export type Answer = Verdict | 'ignored' | 'refused';

export interface Timed {
  /** The id of the event behind it. */
  readonly cause: string;
  readonly seconds: number;
}

export interface Sweep {
  readonly verdict: Verdict;
  readonly keys: number;
  /** Keys that needed a write. On a converged hub, each one is an event that was lost or an expiry. */
  readonly repaired: number;
  readonly failed: number;
  /** Why the sweep as a whole fell short. */
  readonly error?: Error;
  readonly survey?: Survey;
}

/** Hears what the runtime does: the log, the metrics and the Kubernetes Events are each one of these. None may throw. */
export interface Observer {
  answered?(event: HubEvent, answer: Answer): void;
  ran?(fn: HubFunction, run: Run & Timed): void | Promise<void>;
  /** A key that a sweep found nothing to write for. */
  screened?(fn: HubFunction, finding: Finding): void;
  swept?(fn: HubFunction, sweep: Sweep & Timed): void;
}
