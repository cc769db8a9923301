import { Coalescer } from '../support/coalescer.js';
import { asError } from '../support/errors.js';
import { randomUUID } from 'node:crypto';
import { awaitsBrake, BRAKE_KEY } from '../api/brake.js';
import type { Survey } from '../api/context.js';
import type { HubFunction } from '../api/function.js';
import { ApiError, isTransient } from '../kube/errors.js';
import { extended } from '../kube/fields.js';
import { secondsBetween } from '../kube/time.js';
import { Alarms, realTimer, type SetTimer } from './alarms.js';
import { fieldManagerOf } from './apply.js';
import { Echoes, type Report } from './echoes.js';
import { Fights } from './fights.js';
import { KeyQueue, type Lane } from './key-queue.js';
import type { Observer, Sweep } from './observer.js';
import { reconcile, type Environment, type Verdict, verdictOf } from './reconcile.js';
import { scan } from './scan.js';
import type { WatchCache } from './watch-cache.js';

export interface ControllerOptions extends Pick<Environment, 'kube' | 'now' | 'connect' | 'outside' | 'dryRun'> {
  readonly observers?: readonly Observer[];
  /** Keys in progress at once. */
  readonly concurrentKeys?: number;
  readonly maxWaitingKeys?: number;
  readonly sweepDeadlineSeconds?: number;
  readonly setTimer?: SetTimer;
  /** Serves the sweeps that come on schedule. */
  readonly cache?: WatchCache;
}

export const CONTROLLER_DEFAULTS = { concurrentKeys: 32, maxWaitingKeys: 5000, sweepDeadlineSeconds: 240 } as const;

const STOPPING = 'the process is stopping';

interface Outcome {
  readonly verdict: Verdict;
  readonly wrote: boolean;
  /** The API server was at fault, so the whole sweep is worth repeating. */
  readonly unavailable?: boolean;
  readonly awaitsBrake?: boolean;
}

interface Scanned {
  readonly keys: number;
  readonly survey: Survey;
  readonly due: readonly { readonly key: string; readonly lane: Lane }[];
}

/** One function in live operation: its queue of keys and its sweeps. */
export class Controller {
  readonly #options: ControllerOptions & Record<keyof typeof CONTROLLER_DEFAULTS, number>;
  readonly #queue: KeyQueue<Outcome>;
  readonly #scans = new Coalescer<{ readonly sweep: Promise<Sweep> }>();
  readonly #echoes: Echoes;
  readonly #fights: Fights;
  readonly #alarms: Alarms;
  readonly #sweeping = new Set<AbortController>();
  #stopped = false;
  #survey?: Survey;
  #tickedAt?: Date;
  #mustList = false;

  constructor(
    readonly fn: HubFunction,
    options: ControllerOptions,
  ) {
    this.#options = { ...CONTROLLER_DEFAULTS, ...options };
    this.#queue = new KeyQueue((key, cause) => this.#reconcile(key, cause), this.#options.concurrentKeys);
    this.#echoes = new Echoes(options.now);
    this.#fights = new Fights(fieldManagerOf(fn));
    const ring = (key: string) => void (key === BRAKE_KEY ? this.sweep(randomUUID()) : this.run(key, randomUUID()));
    // Two ticks ahead, so that no alarm falls between one sweep and a late next one.
    this.#alarms = new Alarms(ring, {
      now: options.now,
      setTimer: options.setTimer ?? realTimer,
      horizonMs: 2 * fn.tickSeconds * 1000,
    });
  }

  get scanning(): boolean {
    return this.#scans.busy;
  }

  hasRoomFor(key: string): boolean {
    return this.#queue.sizeOf('front') < this.#options.maxWaitingKeys || this.#queue.laneOf(key) !== undefined;
  }

  async run(key: string, cause: string, report?: Report): Promise<Verdict> {
    if (this.#stopped) return 'retry';
    const lane = (this.#queue.laneOf(key) ?? 'front') === 'front' ? 'front' : 'middle';
    const outcome = await this.#enqueue(key, lane, cause, report);
    return (outcome?.awaitsBrake ? await this.sweep(cause) : outcome)?.verdict ?? 'retry';
  }

  /** A tick that is early was sent because something is known to have changed, and a watch may not have told of it yet. */
  tick(cause: string): Promise<Sweep> {
    const [last, now] = [this.#tickedAt, this.#options.now()];
    this.#tickedAt = now;
    // The first has no schedule, so a pod that wakes for one sweep starts no watch.
    return this.sweep(cause, { onSchedule: last && secondsBetween(last, now) >= this.fn.tickSeconds / 2 });
  }

  /**
   * Scans, then runs the keys that showed changes. Only one scan goes at a time, but the next may begin while this
   * one's backlog is still being worked off: a long catch-up must not hide a lease that expires meanwhile.
   * Callers that arrive during a scan share the next sweep.
   */
  async sweep(cause: string, { onSchedule }: { onSchedule?: boolean } = {}): Promise<Sweep> {
    this.#mustList ||= !onSchedule;
    const work = (begin: () => void) =>
      new Promise<{ sweep: Promise<Sweep> }>((resolve) => {
        begin();
        const scanned = () => resolve({ sweep });
        const sweep = this.#timedSweep(cause, scanned).finally(scanned);
      });
    return (await this.#scans.run('', work)).sweep;
  }

  /** Lets the runs in progress finish. What still waits is given up: a retry or the next sweep brings it back. */
  async stop(): Promise<void> {
    this.#stopped = true;
    for (const sweep of this.#sweeping) sweep.abort(cutShort(STOPPING));
    this.#queue.drop();
    await this.#queue.drained();
    this.#alarms.clear();
  }

  get #observers(): readonly Observer[] {
    return this.#options.observers ?? [];
  }

  async #timedSweep(cause: string, onScanned: () => void): Promise<Sweep> {
    const started = performance.now();
    const { sweepDeadlineSeconds } = this.#options;
    const limit = new AbortController();
    const timer = setTimeout(() => {
      limit.abort(cutShort(`it passed its deadline of ${sweepDeadlineSeconds} s`));
      this.#queue.drop(['back']);
    }, sweepDeadlineSeconds * 1000);
    this.#sweeping.add(limit);

    let scanned: Scanned | undefined;
    let sweep: Sweep;
    try {
      if (this.#stopped) throw cutShort(STOPPING);
      if (this.fn.brake) await unlessAborted(limit.signal, this.#enqueue(BRAKE_KEY, 'front', cause));
      scanned = await unlessAborted(limit.signal, this.#scan(limit.signal));
      onScanned();
      sweep = await unlessAborted(limit.signal, this.#workOff(scanned, cause));
    } catch (thrown) {
      const [error, keys] = [asError(thrown), scanned?.keys ?? 0];
      sweep = { verdict: verdictOf([error]), keys, repaired: 0, failed: 0, error, survey: scanned?.survey };
    }
    clearTimeout(timer);
    this.#sweeping.delete(limit);
    const seconds = (performance.now() - started) / 1000;
    for (const observer of this.#observers) observer.swept?.(this.fn, { ...sweep, cause, seconds });
    return sweep;
  }

  async #workOff({ keys, survey, due }: Scanned, cause: string): Promise<Sweep> {
    if (this.#stopped) throw cutShort(STOPPING);
    const outcomes = await Promise.all(due.map(({ key, lane }) => this.#enqueue(key, lane, cause)));
    const count = (test: (outcome: Outcome | undefined) => unknown) => outcomes.filter(test).length;
    const dropped = count((outcome) => !outcome);
    return {
      verdict: dropped + count((outcome) => outcome?.unavailable) > 0 ? 'retry' : 'done',
      keys,
      repaired: count((outcome) => outcome?.wrote),
      failed: count((outcome) => outcome?.verdict === 'retry' || outcome?.verdict === 'failed'),
      error: dropped > 0 ? cutShort(`${dropped} keys are left for the next one`) : undefined,
      survey,
    };
  }

  async #scan(signal: AbortSignal): Promise<Scanned> {
    const { kube, now, connect, outside } = this.#options;
    const due: Scanned['due'][number][] = [];
    const cache = this.#mustList ? undefined : this.#options.cache;
    this.#mustList = false;
    let keys = 0;
    const survey = await scan(this.fn, { kube, now: now(), clock: now, connect, outside, signal, cache }, (finding) => {
      keys++;
      // A key that fails on the snapshot is run as well, so that its failure is reported like any other.
      if (finding.changes.length > 0 || finding.error || finding.withheld) {
        due.push({ key: finding.key, lane: finding.changes.some(({ urgent }) => urgent) ? 'front' : 'back' });
      } else {
        // The snapshot may be older than the key's last run, so it calls off no alarm.
        if (finding.requeueAt) this.#alarms.noLaterThan(finding.key, finding.requeueAt);
        for (const observer of this.#observers) observer.screened?.(this.fn, finding);
      }
    });
    this.#survey = survey;
    return { keys, survey, due };
  }

  #enqueue(key: string, lane: Lane, cause: string, report?: Report): Promise<Outcome | undefined> {
    this.#echoes.expect(key, report);
    return this.#queue.add(key, lane, cause);
  }

  async #reconcile(key: string, cause: string): Promise<Outcome> {
    if (this.#echoes.takeTurn(key) === 'echo') return { verdict: 'done', wrote: false };
    const started = performance.now();
    const run = await reconcile(
      this.fn,
      key,
      extended(this.#options, { fights: this.#fights, survey: this.#survey?.facts }),
    );
    // What a plan waits for may come with no event of its own, so any event is worth another look.
    if (run.errors.length === 0 && !run.messages.some(({ type }) => type === 'wait')) this.#echoes.learn(key, run.seen);
    const seconds = (performance.now() - started) / 1000;
    for (const observer of this.#observers) await observer.ran?.(this.fn, extended(run, { cause, seconds }));
    const verdict = verdictOf(run.errors);
    this.#alarms.afterRun(key, { failed: verdict === 'retry', requeueAt: run.requeueAt });
    const wrote = run.writes.some(({ outcome }) => outcome === 'made');
    return { verdict, wrote, unavailable: run.errors.some(isTransient), awaitsBrake: awaitsBrake(run) };
  }
}

// A request that hangs must not keep a sweep past its deadline.
function unlessAborted<T>(signal: AbortSignal, work: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    signal.addEventListener('abort', () => reject(asError(signal.reason)), { once: true });
    work.then(resolve, reject);
  });
}

function cutShort(why: string): Error {
  return new ApiError(0, 'CutShort', `the sweep did not finish: ${why}`);
}
