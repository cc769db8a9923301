import { isDeepStrictEqual } from 'node:util';
import { BRAKE_KEY } from '../../api/brake.js';
import type { HubFunction } from '../../api/function.js';
import type { Message } from '../../api/plan.js';
import type { HubChange } from '../../kube/memory/memory-hub.js';
import { refOf, sameKind } from '../../kube/objects.js';
import type { Kube } from '../../kube/types.js';
import { planKey, reconcile } from '../../controller/reconcile.js';
import { ownKeysOf } from '../../controller/routing.js';
import { Agenda } from './agenda.js';
import { type RunResult, type Loop, WHOLE_SWEEP } from './loop.js';
import { ReadIndex } from './read-index.js';
import { timeless, waitsIn } from './messages.js';

export interface Timeline {
  readonly start: Date;
  readonly end: Date;
  /** A recording's ticks stand for sweeps, which would also tell of a new warning. */
  readonly recorded: boolean;
  /** The hub as it will look at `time` if nothing else happens. */
  readonly hubAt: (time: Date) => Kube;
}

interface LastRun {
  readonly messages: readonly Message[];
  /** It will fail again until something that it read changes. */
  failed: boolean;
}

/** A tick sweeps in full, survey included, once this share of the keys has come due since the last full sweep. */
const SHARE_WORTH_A_SWEEP = 0.1;
/** A recorded tick also does when the last survey is this old, since a survey can warn while no key has work. */
const SURVEY_MS = 300_000;
/** A key whose inputs change again within this many ticks, as a lease's do, is asked only that far ahead at first. */
const NEAR_TICKS = 8;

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
  readonly #alarms = new Agenda();
  /** For keys that have no work up to some tick, the first tick of which nothing is known. */
  readonly #horizons = new Agenda();
  readonly #lastForecasts = new Map<string, number>();
  /** The times that plans have asked for, which need not be those of ticks. */
  readonly #requeues = new Agenda();
  /** Until the first sweep, the keys are not known. */
  #swept = false;
  #surveyedAt = 0;
  #dueSinceSweep = 0;

  constructor(fn: HubFunction, timeline: Timeline) {
    this.#fn = fn;
    this.#timeline = timeline;
  }

  changed(change: HubChange): void {
    const object = change.after ?? change.before;
    if (!this.#swept || !object || !this.#fn.access.some(({ kind }) => sameKind(kind, object))) return;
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
    this.#requeues.set(key, requeueAt?.getTime());
    // The brake names its own times, and to ask it about others would plan the whole fleet for each.
    if (key === BRAKE_KEY) return;
    if (!screened || !this.#lastRuns.has(key)) this.#toForecast.add(key);
    this.#lastRuns.set(key, { messages, failed: errors.length > 0 });
  }

  /** The first time after `now` that has work: a tick, or a time that a plan asked for. Above `limit`, it is a guess. */
  async nextDue(now: Date, limit: number): Promise<number> {
    const requeue = Math.max(this.#requeues.first, now.getTime());
    const [next, last] = [this.#tickAt(now) + 1, this.#tickAt(new Date(limit))];
    if (next > last) return requeue;
    if (this.#swept) await this.#lookAhead(next, last);
    return Math.min(requeue, this.#timeOf(this.#swept ? Math.max(this.#alarms.first, next) : next));
  }

  /** Runs the keys that asked for this time, and at a tick does what a sweep would. */
  tick(now: Date, loop: Loop): Promise<RunResult[]> {
    const tick = this.#tickAt(now);
    this.#addRequeues(now, loop);
    return this.#timeOf(tick) === now.getTime() ? this.#runDue(tick, now, loop) : loop.settle();
  }

  /** Does what a sweep would at a recording's tick, which may fall between two of the function's own. */
  async recordedTick(now: Date, loop: Loop): Promise<RunResult[]> {
    const tick = this.#tickFrom(now);
    await this.#lookAhead(tick, tick);
    this.#addRequeues(now, loop);
    return this.#runDue(tick, now, loop, now.getTime() - this.#surveyedAt >= SURVEY_MS);
  }

  #addRequeues(now: Date, loop: Loop): void {
    for (const [key] of this.#requeues.upTo(now.getTime())) loop.add(this.#fn, key);
  }

  async #runDue(tick: number, now: Date, loop: Loop, surveyIsOld = false): Promise<RunResult[]> {
    const due = this.#alarms.upTo(tick).map(([key]) => key);
    for (const key of due) {
      this.#alarms.set(key);
      this.#toForecast.add(key);
    }
    this.#dueSinceSweep += due.length;

    const sweep = () => {
      this.#surveyedAt = now.getTime();
      loop.add(this.#fn, WHOLE_SWEEP);
      return loop.settle();
    };
    const manyDue = due.length > 0 && this.#dueSinceSweep >= this.#lastRuns.size * SHARE_WORTH_A_SWEEP;
    if (!this.#swept || (this.#fn.survey && (manyDue || surveyIsOld))) return sweep();

    for (const key of due.sort()) loop.add(this.#fn, key);
    const runs = await loop.settle();
    const mayAwaitSurvey = ({ fn, messages }: RunResult) =>
      fn === this.#fn && fn.survey && waitsIn(messages).length > 0;
    return runs.some(mayAwaitSurvey) ? [...runs, ...(await sweep())] : runs;
  }

  /** The keys that wait no longer, though they have not run since: a wait can end with a change that wakes nobody. */
  async endedWaits(now: Date): Promise<RunResult[]> {
    const runs: RunResult[] = [];
    for (const [key, { messages }] of this.#lastRuns) {
      if (waitsIn(messages).length === 0) continue;
      const run = await reconcile(this.#fn, key, { kube: this.#timeline.hubAt(now), now: () => now, dryRun: true });
      if (waitsIn(run.messages).length === 0) runs.push({ fn: this.#fn, key, writes: [], messages: [], errors: [] });
    }
    return runs;
  }

  /** Sets every alarm that falls between these ticks. */
  async #lookAhead(next: number, last: number): Promise<void> {
    const end = this.#tickFrom(this.#timeline.end);
    for (const key of this.#toForecast) {
      this.#alarms.set(key);
      this.#horizons.set(key);
      const soon = await this.#hasWork(key, next);
      const restless = next - (this.#lastForecasts.get(key) ?? -Infinity) <= NEAR_TICKS && next + NEAR_TICKS > last;
      this.#lastForecasts.set(key, next);
      if (this.#lastRuns.get(key)?.failed) continue;
      if (soon) this.#alarms.set(key, next);
      else await this.#search(key, next, restless ? Math.min(next + NEAR_TICKS, end) : end);
    }
    this.#toForecast.clear();
    for (const [key, unknown] of this.#horizons.upTo(last)) await this.#search(key, unknown - 1, end);
  }

  /** Looks for the first tick with work after `idle`, as far as `far`. */
  async #search(key: string, idle: number, far: number): Promise<void> {
    if (far <= idle || !(await this.#hasWork(key, far))) {
      this.#horizons.set(key, far < this.#tickFrom(this.#timeline.end) ? far + 1 : undefined);
      return;
    }
    let [low, busy] = [idle, far];
    while (busy - low > 1) {
      const middle = Math.floor((low + busy) / 2);
      if (await this.#hasWork(key, middle)) busy = middle;
      else low = middle;
    }
    this.#horizons.set(key);
    this.#alarms.set(key, busy);
  }

  async #hasWork(key: string, tick: number): Promise<boolean> {
    const now = new Date(this.#timeOf(tick));
    const kube = this.#reads.reader(key, this.#timeline.hubAt(now));
    try {
      const { stages, messages } = await planKey(this.#fn, key, { kube, now });
      return (
        stages.length > 0 || !isDeepStrictEqual(this.#gist(messages), this.#gist(this.#lastRuns.get(key)?.messages))
      );
    } catch {
      // The run will meet the same error, and report it.
      return true;
    }
  }

  #gist(messages: readonly Message[] = []): string[] {
    const counts = ({ type }: Message) => type === 'wait' || (type === 'warning' && this.#timeline.recorded);
    return messages.filter(counts).map(({ message }) => timeless(message));
  }

  #timeOf(tick: number): number {
    return this.#timeline.start.getTime() + tick * this.#fn.tickSeconds * 1000;
  }

  /** The first tick that is not before `time`. */
  #tickFrom(time: Date): number {
    return this.#tickAt(new Date(time.getTime() - 1)) + 1;
  }

  #tickAt(time: Date): number {
    return Math.floor((time.getTime() - this.#timeline.start.getTime()) / (this.#fn.tickSeconds * 1000));
  }
}
