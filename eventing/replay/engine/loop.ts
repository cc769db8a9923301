import { EVERY_KEY, type Watch } from '../../api/declaration.js';
import { asError } from '../../support/errors.js';
import type { HubFunction } from '../../api/function.js';
import { extended } from '../../kube/fields.js';
import type { HubChange } from '../../kube/memory/memory-hub.js';
import { describe, refOf, sameKind } from '../../kube/objects.js';
import { inScope } from '../../kube/scope.js';
import type { Kube, KubeObject } from '../../kube/types.js';
import { warn } from '../../api/plan.js';
import type { Write } from '../../controller/apply.js';
import type { HubEvent } from '../../controller/events.js';
import { reconcile, type Run } from '../../controller/reconcile.js';
import { route } from '../../controller/routing.js';
import { scan } from '../../controller/scan.js';

/** Stands for the key in what a sweep has to say of itself. No real key is empty. */
export const WHOLE_SWEEP = '';

/** What one function did about one key. */
export interface Act extends Run {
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
  /** No other key is run, and a sweep is a run of this one. */
  readonly onlyKey?: string;
}

interface Job {
  readonly fn: HubFunction;
  readonly key: string | typeof EVERY_KEY;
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
      this.#addRouted(
        fn,
        routed === EVERY_KEY ? route({ ...fn, watches: fn.watches.filter(selected) }, event) : routed,
      );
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
        this.#addRouted(fn, route({ ...fn, watches: [watch] }, { type: 'object', id: '', verb, ref: refOf(object) }));
      }
    }
  }

  add(fn: HubFunction, wanted: Job['key']): void {
    const key = this.#options.onlyKey ?? wanted;
    if (wanted !== key && wanted !== EVERY_KEY) return;
    // A run plans again after its own writes, so it need not hear of them.
    if (fn === this.#running?.fn && key === this.#running.key) return;
    const jobs = this.#queueOf(fn);
    const job: Job = { fn, key, depth: (this.#running?.depth ?? 0) + 1 };
    if (!jobs.has(idOf(job))) jobs.set(idOf(job), job);
  }

  /** Works until all is quiet. Throws if the writes never end. */
  async settle(): Promise<Act[]> {
    const acts: Act[] = [];
    while ((this.#running = this.#next())) {
      const { fn, key, depth } = this.#running;
      if (depth > MAX_DEPTH) throw neverSettles(acts);
      if (key === EVERY_KEY) await this.#sweep(fn, acts);
      else acts.push({ fn, ...(await reconcile(fn, key, extended(this.#options, { survey: this.#facts.get(fn) }))) });
    }
    return acts;
  }

  async #sweep(fn: HubFunction, acts: Act[]): Promise<void> {
    const { kube, now } = this.#options;
    const quiet = { fn, key: WHOLE_SWEEP, writes: [], remarks: [], errors: [], screened: true };
    try {
      const survey = await scan(fn, { kube, now: now(), thorough: true }, ({ key, changes, remarks, error }) => {
        if (changes.length > 0 || error) this.add(fn, key);
        else acts.push({ ...quiet, key, remarks });
      });
      this.#facts.set(fn, survey.facts);
      acts.push({ ...quiet, remarks: (survey.warnings ?? []).map((warning) => warn(warning)) });
    } catch (error) {
      acts.push({ ...quiet, errors: [asError(error)] });
    }
  }

  #addRouted(fn: HubFunction, routed: ReturnType<typeof route>): void {
    if (routed === EVERY_KEY) this.add(fn, EVERY_KEY);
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

export function idOf({ fn, key }: Pick<Job, 'fn' | 'key'>): string {
  return `${fn.name} ${key === EVERY_KEY ? WHOLE_SWEEP : key}`;
}

export function madeIn({ writes }: Act): Write[] {
  return writes.filter(({ outcome }) => outcome === 'made');
}

/** Each key's last word, with all the errors that it met on the way. */
export function lastActs(acts: readonly Act[]): Act[] {
  const last = new Map<string, Act>();
  for (const act of acts) {
    const earlier = last.get(idOf(act))?.errors ?? [];
    last.set(idOf(act), earlier.length > 0 ? { ...act, errors: [...earlier, ...act.errors] } : act);
  }
  return [...last.values()];
}

function neverSettles(acts: readonly Act[]): Error {
  const writes = acts.flatMap(({ fn, writes }) =>
    writes.map(({ change }) => `  ${fn.name}: ${change.type} ${describe(change.object)} (${change.reason})`),
  );
  return new Error(
    `The writes never settle: after ${MAX_DEPTH} rounds, each still leads to another. The last were:\n` +
      `${[...new Set(writes.slice(-6))].join('\n')}\nLeave one of these functions out with --only.`,
  );
}
