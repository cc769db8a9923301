import { Coalescer } from '../coalescer.js';
import { asError } from '../errors.js';
import type { HubFunction, Survey } from '../function.js';
import { ApiError } from '../kube/errors.js';
import { fieldManagerOf } from './apply.js';
import { Fights } from './fights.js';
import { KeyQueue, type Lane } from './key-queue.js';
import type { Observer, Sweep } from './observer.js';
import { reconcile, type Surroundings, type Verdict, verdictOf } from './reconcile.js';
import { scan } from './scan.js';

export interface RunnerOptions extends Pick<Surroundings, 'kube' | 'now' | 'online' | 'dryRun'> {
  readonly observers?: readonly Observer[];
  /** Keys in progress at once. */
  readonly concurrentKeys?: number;
  readonly maxWaitingKeys?: number;
  readonly sweepDeadlineSeconds?: number;
}

export const RUNNER_DEFAULTS = { concurrentKeys: 8, maxWaitingKeys: 5000, sweepDeadlineSeconds: 240 } as const;

interface Outcome {
  readonly verdict: Verdict;
  readonly wrote: boolean;
}

interface Scanned {
  readonly keys: number;
  readonly survey: Survey;
  readonly due: readonly { readonly key: string; readonly lane: Lane }[];
}

/** One function in live operation: its queue of keys and its sweeps. */
export class Runner {
  readonly #options: RunnerOptions & Record<keyof typeof RUNNER_DEFAULTS, number>;
  readonly #queue: KeyQueue<Outcome>;
  readonly #scans = new Coalescer<Scanned>();
  readonly #fights: Fights;
  readonly #stopping = new AbortController();
  #survey?: Survey;

  constructor(
    readonly fn: HubFunction,
    options: RunnerOptions,
  ) {
    this.#options = { ...RUNNER_DEFAULTS, ...options };
    this.#queue = new KeyQueue((key, cause) => this.#reconcile(key, cause), this.#options.concurrentKeys);
    this.#fights = new Fights(fieldManagerOf(fn));
  }

  get scanning(): boolean {
    return this.#scans.busy;
  }

  hasRoomFor(key: string): boolean {
    const waiting = this.#queue.waiting('front');
    return waiting.size < this.#options.maxWaitingKeys || waiting.has(key);
  }

  async run(key: string, cause: string): Promise<Verdict> {
    return (await this.#queue.add(key, 'front', cause))?.verdict ?? 'retry';
  }

  /**
   * Scans, then runs the keys that showed changes. Only one scan goes at a time, but the next may begin while this
   * one's backlog is still being worked off: a long catch-up must not hide a lease that expires meanwhile.
   */
  async sweep(cause: string): Promise<Sweep> {
    const started = performance.now();
    const deadline = new AbortController();
    const timer = setTimeout(() => {
      deadline.abort(cutShort(`it passed its deadline of ${this.#options.sweepDeadlineSeconds} s`));
      this.#queue.dropBacklog();
    }, this.#options.sweepDeadlineSeconds * 1000);

    const sweep = await this.#sweep(cause, deadline.signal).catch((thrown: unknown): Sweep => {
      const error = asError(thrown);
      return { verdict: verdictOf([error]), keys: 0, mended: 0, failed: 0, error };
    });
    clearTimeout(timer);
    const seconds = (performance.now() - started) / 1000;
    for (const observer of this.#observers) observer.swept?.(this.fn, { ...sweep, cause, seconds });
    return sweep;
  }

  /** Gives up the backlog, which the next sweep will find again, and lets every other run finish. */
  async stop(): Promise<void> {
    this.#stopping.abort(cutShort('the process is stopping'));
    this.#queue.dropBacklog();
    await this.#queue.drained();
  }

  get #observers(): readonly Observer[] {
    return this.#options.observers ?? [];
  }

  async #sweep(cause: string, deadline: AbortSignal): Promise<Sweep> {
    const { keys, survey, due } = await this.#scans.run('', () => this.#scan(deadline));
    deadline.throwIfAborted();
    this.#stopping.signal.throwIfAborted();

    const outcomes = await Promise.all(due.map(({ key, lane }) => this.#queue.add(key, lane, cause)));
    const count = (test: (outcome: Outcome | undefined) => unknown) => outcomes.filter(test).length;
    const dropped = count((outcome) => !outcome);
    const passing = count((outcome) => outcome?.verdict === 'retry');
    return {
      verdict: dropped + passing > 0 ? 'retry' : 'done',
      keys,
      mended: count((outcome) => outcome?.wrote),
      failed: passing + count((outcome) => outcome?.verdict === 'failed'),
      error: dropped > 0 ? cutShort(`${dropped} keys are left for the next one`) : undefined,
      survey,
    };
  }

  async #scan(signal: AbortSignal): Promise<Scanned> {
    const { kube, now, online } = this.#options;
    const due: Scanned['due'][number][] = [];
    let keys = 0;
    const survey = await scan(this.fn, { kube, now: now(), online, signal }, (finding) => {
      keys++;
      // A key that fails on the snapshot is run as well, so that its failure is reported like any other.
      if (finding.changes.length > 0 || finding.error) {
        due.push({ key: finding.key, lane: finding.changes.some(({ urgent }) => urgent) ? 'front' : 'back' });
      } else {
        for (const observer of this.#observers) observer.screened?.(this.fn, finding);
      }
    });
    this.#survey = survey;
    return { keys, survey, due };
  }

  async #reconcile(key: string, cause: string): Promise<Outcome> {
    const started = performance.now();
    const run = await reconcile(this.fn, key, { ...this.#options, fights: this.#fights, survey: this.#survey?.facts });
    const seconds = (performance.now() - started) / 1000;
    for (const observer of this.#observers) await observer.ran?.(this.fn, { ...run, cause, seconds });
    return { verdict: verdictOf(run.errors), wrote: run.writes.some(({ outcome }) => outcome === 'made') };
  }
}

function cutShort(why: string): Error {
  return new ApiError(0, 'CutShort', `the sweep did not finish: ${why}`);
}
