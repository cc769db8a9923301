import { awaitsBrake, BRAKE_KEY } from '../../api/brake.js';
import type { Watch } from '../../api/declaration.js';
import { asError } from '../../support/errors.js';
import type { HubFunction } from '../../api/function.js';
import { stateOfFields } from '../../kube/field-path.js';
import { extended } from '../../kube/fields.js';
import type { HubChange } from '../../kube/memory/memory-hub.js';
import { describe, refOf, sameKind } from '../../kube/objects.js';
import { inScope } from '../../kube/scope.js';
import type { Kube, KubeObject } from '../../kube/types.js';
import { warn } from '../../api/plan.js';
import type { Write } from '../../controller/apply.js';
import type { HubEvent } from '../../controller/events.js';
import type { Outside } from '../../controller/outside.js';
import { reconcile, type Run } from '../../controller/reconcile.js';
import { route } from '../../controller/routing.js';
import { scan } from '../../controller/scan.js';
import { withoutBookkeeping } from './brake.js';
import { Overwrites } from './overwrites.js';

/** Stands for a key where a sweep is meant. No real key is empty. */
export const WHOLE_SWEEP = '';

/** What one function did about one key. */
export interface RunResult extends Run {
  readonly fn: HubFunction;
  /** A sweep looked, and found nothing to run. */
  readonly screened?: boolean;
}

export interface LoopOptions {
  readonly kube: Kube;
  readonly now: () => Date;
  readonly functions: readonly HubFunction[];
  /** Run only while the functions have nothing to do. */
  readonly actors?: readonly HubFunction[];
  /** For a test that supplies answers. */
  readonly outside?: Outside;
  /** No other key is run, and a sweep is a run of this one. */
  readonly onlyKey?: string;
}

interface Job {
  readonly fn: HubFunction;
  readonly key: string;
  /** The length of the chain of writes that led to it. */
  readonly depth: number;
}

const MAX_DEPTH = 100;

/** Stands in for the sources, the Broker and the Triggers: it runs what events ask for, one job at a time. */
export class Loop {
  readonly #options: LoopOptions;
  readonly #listeners: readonly HubFunction[];
  readonly #jobs = new Map<string, Job>();
  readonly #actorJobs = new Map<string, Job>();
  readonly #facts = new Map<HubFunction, unknown>();
  readonly #overwrites = new Overwrites();
  /** Jobs that were found in a fight, and are left out until all is quiet. */
  readonly #stoodDown = new Set<string>();
  #running?: Job;

  constructor(options: LoopOptions) {
    this.#options = options;
    this.#listeners = [...options.functions, ...(options.actors ?? [])];
  }

  /** Routes an event as the Triggers would, by name. But an object known to lack a watch's labels starts no sweep. */
  deliver(event: HubEvent, object?: KubeObject): void {
    for (const fn of this.#listeners) {
      const routed = route(fn, event);
      const selected = (watch: Watch) => !object || inScope(watch.scope, object);
      this.#addRouted(fn, routed === 'all' ? route({ ...fn, watches: fn.watches.filter(selected) }, event) : routed);
    }
  }

  /** Raises the events that sources would. To one with a label selector, an object comes and goes with its label. */
  raise({ before, after }: HubChange): void {
    const object = after ?? before;
    if (!object) return;
    for (const fn of this.#listeners) {
      for (const watch of fn.watches.filter(({ kind }) => sameKind(kind, object))) {
        const [was, is] = [before, after].map((version) => version && inScope(watch.scope, version));
        if (!was && !is) continue;
        const verb = was ? (is ? 'update' : 'delete') : 'add';
        const routed = route({ ...fn, watches: [watch] }, { type: 'object', id: '', verb, ref: refOf(object) });
        // A run that finds nothing to do is cheap here, and a sweep is not.
        if (routed !== 'all' || verb !== 'update' || differ(before, after, watch)) this.#addRouted(fn, routed);
      }
    }
  }

  add(fn: HubFunction, wanted: string): void {
    const key = this.#options.onlyKey ?? wanted;
    if (wanted !== key && wanted !== WHOLE_SWEEP) return;
    // A run plans again after its own writes, so it need not hear of them.
    if (fn === this.#running?.fn && key === this.#running.key) return;
    const jobs = this.#queueOf(fn);
    const job: Job = { fn, key, depth: (this.#running?.depth ?? 0) + 1 };
    if (!jobs.has(idOf(job)) && !this.#stoodDown.has(idOf(job))) jobs.set(idOf(job), job);
  }

  /** Works until all is quiet. Throws if the writes never end. */
  async settle(): Promise<RunResult[]> {
    const runs: RunResult[] = [];
    while ((this.#running = this.#next())) {
      const { fn, key, depth } = this.#running;
      if (depth > MAX_DEPTH) throw neverSettles(runs);
      if (key === WHOLE_SWEEP) await this.#sweep(fn, runs);
      else runs.push(await this.#run(fn, key));
    }
    this.#stoodDown.clear();
    this.#overwrites.nextRound();
    return runs;
  }

  async #run(fn: HubFunction, key: string): Promise<RunResult> {
    const run = withoutBookkeeping(await reconcile(fn, key, extended(this.#options, { survey: this.#facts.get(fn) })));
    // It takes a sweep to carry out a step of the brake's, too.
    if (awaitsBrake(run) || (key === BRAKE_KEY && run.writes.length > 0)) this.add(fn, WHOLE_SWEEP);

    const { overwritten, fights } = this.#overwrites.learn({ fn, key }, run.writes);
    for (const rival of overwritten) this.add(rival.fn, rival.key);
    if (fights.length === 0) return { fn, ...run };
    this.#stoodDown.add(idOf({ fn, key }));
    return { fn, ...run, errors: [...run.errors, ...fights] };
  }

  async #sweep(fn: HubFunction, runs: RunResult[]): Promise<void> {
    if (fn.brake) runs.push(await this.#run(fn, BRAKE_KEY));
    const { kube, now, outside } = this.#options;
    const quiet = { fn, key: WHOLE_SWEEP, writes: [], messages: [], errors: [], screened: true };
    try {
      const survey = await scan(
        fn,
        { kube, now: now(), outside, thorough: true },
        ({ key, changes, messages, requeueAt, error, withheld }) => {
          if (changes.length > 0 || error || withheld) this.add(fn, key);
          else runs.push({ ...quiet, key, messages, requeueAt });
        },
      );
      this.#facts.set(fn, survey.facts);
      runs.push({ ...quiet, messages: (survey.warnings ?? []).map((warning) => warn(warning)) });
    } catch (error) {
      runs.push({ ...quiet, errors: [asError(error)] });
    }
  }

  #addRouted(fn: HubFunction, routed: ReturnType<typeof route>): void {
    if (routed === 'all') this.add(fn, WHOLE_SWEEP);
    else for (const key of routed) this.add(fn, key);
  }

  #queueOf(fn: HubFunction): Map<string, Job> {
    return this.#options.actors?.includes(fn) ? this.#actorJobs : this.#jobs;
  }

  #next(): Job | undefined {
    const [job] = (this.#jobs.size > 0 ? this.#jobs : this.#actorJobs).values();
    if (job) this.#queueOf(job.fn).delete(idOf(job));
    return job;
  }
}

function differ(before: KubeObject | undefined, after: KubeObject | undefined, { fields }: Watch): boolean {
  return !before || !after || !fields || stateOfFields(before, fields) !== stateOfFields(after, fields);
}

export function idOf({ fn, key }: Pick<Job, 'fn' | 'key'>): string {
  return `${fn.name} ${key}`;
}

export function madeIn({ writes }: RunResult): Write[] {
  return writes.filter(({ outcome }) => outcome === 'made');
}

/** Each key's last word, with all the errors that it met and the events that it sent on the way. */
export function lastRunsOf(runs: readonly RunResult[]): RunResult[] {
  const last = new Map<string, RunResult>();
  for (const run of runs) {
    const { errors = [], emitted = [] } = last.get(idOf(run)) ?? {};
    const both = () => ({ ...run, errors: [...errors, ...run.errors], emitted: [...emitted, ...(run.emitted ?? [])] });
    last.set(idOf(run), errors.length + emitted.length > 0 ? both() : run);
  }
  return [...last.values()];
}

function neverSettles(runs: readonly RunResult[]): Error {
  const writes = runs.flatMap(({ fn, writes }) =>
    writes.map(({ change }) => `  ${fn.name}: ${change.type} ${describe(change.object)} (${change.reason})`),
  );
  return new Error(
    `The writes never settle: after ${MAX_DEPTH} rounds, each still leads to another. The last were:\n` +
      `${[...new Set(writes.slice(-6))].join('\n')}\nLeave one of these functions out with --only.`,
  );
}
