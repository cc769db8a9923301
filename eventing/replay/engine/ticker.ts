import { isDeepStrictEqual } from 'node:util';
import { BRAKE_KEY } from '../../api/brake.js';
import type { HubFunction } from '../../api/function.js';
import type { HubChange } from '../../kube/memory/memory-hub.js';
import { refOf } from '../../kube/objects.js';
import type { Kube } from '../../kube/types.js';
import { planKey, reconcile } from '../../controller/reconcile.js';
import { ownKeysOf } from '../../controller/routing.js';
import { type RunResult, type Loop, WHOLE_SWEEP } from './loop.js';
import { ReadIndex } from './read-index.js';
import { waitsIn } from './messages.js';

export interface Timeline {
  readonly start: Date;
  readonly end: Date;
  /** The hub as it will look at `time` if nothing else happens. */
  readonly hubAt: (time: Date) => Kube;
}

interface LastRun {
  readonly waits: readonly string[];
  /** It will fail again until something that it read changes. */
  failed: boolean;
}

/** A tick sweeps in full, survey included, once this share of the keys has come due since the last full sweep. */
const SHARE_WORTH_A_SWEEP = 0.1;

/**
 * One function's ticks, without a sweep at each. A plan depends only on what it reads and on the time. So whenever
 * a key's inputs change, its plan is asked about the future, and an alarm is set for the first tick that has work.
 */
export class Ticker {
  readonly #fn: HubFunction;
  readonly #timeline: Timeline;
  readonly #reads = new ReadIndex();
  readonly #lastRuns = new Map<string, LastRun>();
  readonly #toForecast = new Set<string>();
  /** Ticks are numbered from the start. */
  readonly #alarms = new Map<string, number>();
  /** The times that plans have asked for, which need not be those of ticks. */
  readonly #requeues = new Map<string, number>();
  /** Until the first sweep, the keys are not known. */
  #swept = false;
  #dueSinceSweep = 0;

  constructor(fn: HubFunction, timeline: Timeline) {
    this.#fn = fn;
    this.#timeline = timeline;
  }

  changed(change: HubChange): void {
    if (!this.#swept) return;
    for (const key of this.#reads.take(change)) {
      this.#toForecast.add(key);
      const last = this.#lastRuns.get(key);
      if (last) last.failed = false;
    }
    if (change.before ?? !change.after) return;
    for (const watch of this.#fn.watches.filter(({ swept }) => swept)) {
      for (const key of ownKeysOf(watch, refOf(change.after))) this.#toForecast.add(key);
    }
  }

  ran({ fn, key, messages, requeueAt, errors, screened }: RunResult): void {
    if (fn !== this.#fn) return;
    if (key === WHOLE_SWEEP) {
      this.#swept = true;
      this.#dueSinceSweep = 0;
      return;
    }
    if (requeueAt) this.#requeues.set(key, requeueAt.getTime());
    else this.#requeues.delete(key);
    // The brake names its own times, and to ask it about others would plan the whole fleet for each.
    if (key === BRAKE_KEY) return;
    if (!screened || !this.#lastRuns.has(key)) this.#toForecast.add(key);
    this.#lastRuns.set(key, { waits: waitsIn(messages), failed: errors.length > 0 });
  }

  /** The first time after `now` that has work: a tick, or a time that a plan asked for. Above `limit`, it is a guess. */
  async nextDue(now: Date, limit: number): Promise<number> {
    let first = await this.#nextTick(now, limit);
    for (const time of this.#requeues.values()) first = Math.min(first, Math.max(time, now.getTime()));
    return first;
  }

  async #nextTick(now: Date, limit: number): Promise<number> {
    const next = this.#tickAt(now) + 1;
    if (this.#timeOf(next) > limit) return Infinity;
    if (!this.#swept) return this.#timeOf(next);

    for (const key of this.#toForecast) await this.#forecast(key, next);
    this.#toForecast.clear();
    let first = Infinity;
    for (const tick of this.#alarms.values()) first = Math.min(first, tick);
    return this.#timeOf(Math.max(first, next));
  }

  /** Runs the keys that asked for this time, and at a tick does what a sweep would. */
  async tick(now: Date, loop: Loop): Promise<RunResult[]> {
    for (const [key, time] of this.#requeues) if (time <= now.getTime()) loop.add(this.#fn, key);
    if (this.#timeOf(this.#tickAt(now)) !== now.getTime()) return loop.settle();

    const due = [...this.#alarms].filter(([, tick]) => tick <= this.#tickAt(now)).map(([key]) => key);
    for (const key of due) {
      this.#alarms.delete(key);
      this.#toForecast.add(key);
    }
    this.#dueSinceSweep += due.length;

    const sweep = () => (loop.add(this.#fn, WHOLE_SWEEP), loop.settle());
    const worthIt = this.#fn.survey && this.#dueSinceSweep >= this.#lastRuns.size * SHARE_WORTH_A_SWEEP;
    if (!this.#swept || worthIt) return sweep();

    for (const key of due.sort()) loop.add(this.#fn, key);
    const runs = await loop.settle();
    const mayAwaitSurvey = ({ fn, messages }: RunResult) =>
      fn === this.#fn && fn.survey && waitsIn(messages).length > 0;
    return runs.some(mayAwaitSurvey) ? [...runs, ...(await sweep())] : runs;
  }

  /** The keys that wait no longer, though they have not run since: a wait can end with a change that wakes nobody. */
  async endedWaits(now: Date): Promise<RunResult[]> {
    const runs: RunResult[] = [];
    for (const [key, { waits }] of this.#lastRuns) {
      if (waits.length === 0) continue;
      const run = await reconcile(this.#fn, key, { kube: this.#timeline.hubAt(now), now: () => now, dryRun: true });
      if (waitsIn(run.messages).length === 0) runs.push({ fn: this.#fn, key, writes: [], messages: [], errors: [] });
    }
    return runs;
  }

  // An alarm is never put off: one that rings early costs a run, and is then set anew.
  async #forecast(key: string, next: number): Promise<void> {
    let [idle, busy] = [next, Math.min(this.#alarms.get(key) ?? Infinity, this.#tickAt(this.#timeline.end))];
    const soon = await this.#hasWork(key, next);
    if (this.#lastRuns.get(key)?.failed) return;
    if (soon) busy = next;
    else if (busy <= next || !(await this.#hasWork(key, busy))) return;

    while (busy - idle > 1) {
      const middle = Math.floor((idle + busy) / 2);
      if (await this.#hasWork(key, middle)) busy = middle;
      else idle = middle;
    }
    this.#alarms.set(key, busy);
  }

  async #hasWork(key: string, tick: number): Promise<boolean> {
    const now = new Date(this.#timeOf(tick));
    const kube = this.#reads.reader(key, this.#timeline.hubAt(now));
    try {
      const { stages, messages } = await planKey(this.#fn, key, { kube, now });
      return stages.length > 0 || !isDeepStrictEqual(waitsIn(messages), this.#lastRuns.get(key)?.waits ?? []);
    } catch {
      // The run will meet the same error, and report it.
      return true;
    }
  }

  #timeOf(tick: number): number {
    return this.#timeline.start.getTime() + tick * this.#fn.tickSeconds * 1000;
  }

  #tickAt(time: Date): number {
    return Math.floor((time.getTime() - this.#timeline.start.getTime()) / (this.#fn.tickSeconds * 1000));
  }
}
