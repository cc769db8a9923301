import type { Watch } from '../../api/declaration.js';
import type { HubFunction } from '../../api/function.js';
import { deservesRetry, type Dispatcher } from '../../controller/dispatcher.js';
import { describeEmit } from '../../controller/emitter.js';
import type { HubEvent } from '../../controller/events.js';
import type { Answer } from '../../controller/observer.js';
import { type Run, verdictOf } from '../../controller/reconcile.js';
import { type HubChange, MemoryHub } from '../../kube/memory/memory-hub.js';
import { describe, refOf, sameKind, versionOf } from '../../kube/objects.js';
import { formatDuration, secondsAfter } from '../../kube/time.js';
import { ChangeFilter } from '../../source/change-filter.js';
import { type Answers, TestWire } from '../wire.js';
import { type Chances, type Fault, Faults, type Strike } from './faults.js';
import { Random } from './random.js';
import { type Platform, Replica } from './replica.js';
import { Scheduler } from './scheduler.js';
import { seenIn, Watches } from './watches.js';

export interface WorldOptions extends Pick<Platform, 'tamper'> {
  readonly functions: readonly HubFunction[];
  readonly seed: number | string;
  readonly now: Date;
  /** Fills the hub. */
  readonly load: (hub: MemoryHub) => void;
  readonly implyNamespaces?: boolean;
  readonly answers?: Answers;
  /** Of each function: two by default. */
  readonly replicas?: number;
  /** What strikes while `faults.on` is set. */
  readonly faults?: Chances | readonly Strike[];
  /** The watcher's events carry versions and leave out what cannot matter. ApiServerSource's do neither. */
  readonly source?: 'watcher' | 'apiserver';
}

interface Service {
  readonly fn: HubFunction;
  readonly replicas: Replica[];
  /** One for each watch. */
  readonly filters: readonly { readonly watch: Watch; readonly filter: ChangeFilter }[];
}

type Delivery = (dispatcher: Dispatcher) => Promise<Answer | undefined>;

const WATCH_STORIES: Partial<Record<Fault, string>> = { stale: 'lags', stall: 'stalls', expire: 'expires' };

/** A hub, replicas of each function, and the events between them. One seed always plays out the same way. */
export class World {
  now: Date;
  readonly hub: MemoryHub;
  readonly wire: TestWire;
  readonly random: Random;
  readonly faults: Faults;
  readonly scheduler: Scheduler;
  /** What has happened, for the report of a failure. */
  readonly trace: string[] = [];
  /** The changes that functions have made. */
  writes = 0;
  /** The latest error of a run or a sweep, for whoever clears it first. */
  failure?: string;

  readonly #services: readonly Service[];
  readonly #platform: Platform;
  readonly #versioned: boolean;
  readonly #listeners: ((change: HubChange, actor?: string) => void)[] = [];
  #actor?: string;

  constructor(options: WorldOptions) {
    const { functions, seed, replicas = 2, implyNamespaces, tamper } = options;
    const now = () => this.now;
    this.now = options.now;
    this.hub = new MemoryHub([], { now, implyNamespaces });
    this.wire = new TestWire(options.answers);
    // Apart, so that taking one fault away leaves the other choices as they were.
    this.random = new Random(seed);
    this.faults = new Faults(options.faults ?? [], new Random(`faults ${seed}`));
    const busy = () => this.#services.some(({ replicas }) => replicas.some(({ open, dead }) => open > 0 && !dead));
    this.scheduler = new Scheduler(this.random, this.faults, busy);
    this.#versioned = options.source === 'watcher';

    const { hub, wire, scheduler } = this;
    const watches = new Watches(scheduler, (fault, { plural }) =>
      this.#strikes(fault, () => `a watch of ${plural} ${WATCH_STORIES[fault] ?? ''}`),
    );
    const [ran, strikes, as] = [this.#ran.bind(this), this.#strikes.bind(this), this.#as.bind(this)];
    this.#platform = { hub, wire, watches, scheduler, ran, now, strikes, as, tamper };
    this.#services = functions.map((fn) => ({
      fn,
      replicas: Array.from({ length: replicas }, () => new Replica(fn, this.#platform)),
      filters: fn.watches.map((watch) => ({ watch, filter: new ChangeFilter([{ name: fn.name, watch }]) })),
    }));
    options.load(hub);
    hub.onChange((change) => this.#changed(change));
  }

  /** `actor` is the function that made the change, if one did. */
  onChange(listener: (change: HubChange, actor?: string) => void): void {
    this.#listeners.push(listener);
  }

  pass(seconds: number): void {
    this.trace.push(`${formatDuration(seconds)} pass`);
    this.now = secondsAfter(this.now, seconds);
    this.#platform.watches.bookmark();
  }

  /** As in live operation, a tick that comes on schedule sweeps from its replica's cache. */
  tick(): void {
    for (const service of this.#services) this.#sendEvent(service, { type: 'tick', id: 'tick' });
  }

  /** A sweep that lists, by every function or by the one named. */
  sweep(only?: string): void {
    const sweep: Delivery = async ({ controllers }) => (await controllers[0]?.sweep('sweep'))?.verdict;
    const services = this.#services.filter(({ fn }) => fn.name === (only ?? fn.name));
    for (const service of services) this.#send(service, () => 'a sweep', sweep);
  }

  close(): void {
    for (const { replicas } of this.#services) for (const replica of replicas) replica.kill();
  }

  #strikes(fault: Fault, story: () => string): boolean {
    const struck = this.faults.strikes(fault);
    if (struck) this.trace.push(`! ${story()}`);
    return struck;
  }

  #as<T>({ name }: HubFunction, write: () => T): T {
    this.#actor = name;
    const result = write();
    this.#actor = undefined;
    return result;
  }

  #ran({ name }: HubFunction, { key, errors, emitted = [] }: Pick<Run, 'key' | 'errors' | 'emitted'>): void {
    for (const emit of emitted) if (emit.outcome === 'sent') this.trace.push(`${name}: emit ${describeEmit(emit)}`);
    for (const error of errors) {
      this.failure = `${name} fails on ${key}: ${error.message}`;
      if (verdictOf([error]) !== 'retry') this.scheduler.fail(this.failure);
    }
  }

  #changed(change: HubChange): void {
    const [{ before, after }, actor] = [change, this.#actor];
    const object = after ?? before;
    if (!object) return;
    this.trace.push(`${actor ?? 'someone'}: ${before ? (after ? 'update' : 'delete') : 'add'} ${describe(object)}`);
    if (actor) this.writes++;
    for (const listener of this.#listeners) listener(change, actor);
    this.#platform.watches.changed(object, change);

    for (const service of this.#services) {
      for (const { watch, filter } of service.filters) {
        const [verb, seen] = (sameKind(watch.kind, object) && seenIn(watch.scope, change)) || [];
        if (!verb || !seen || !(this.#versioned ? filter.concerned(verb, seen).length : watch.verbs.includes(verb)))
          continue;
        // The hub keeps no managedFields, by which the filter would tell.
        const versioned = this.#versioned && verb !== 'delete';
        if (versioned && watch.skipsOwnWrites && actor === service.fn.name) continue;
        const version = versioned ? versionOf(seen.metadata.resourceVersion) : undefined;
        this.#sendEvent(service, { type: 'object', id: 'event', verb, ref: refOf(seen), version });
      }
    }
  }

  #sendEvent(service: Service, event: HubEvent): void {
    const what = () => (event.type === 'object' ? `the ${event.verb} event of ${describe(event.ref)}` : 'a tick');
    this.#send(service, what, (dispatcher) => dispatcher.dispatch(event));
  }

  #send(service: Service, what: () => string, delivery: Delivery): void {
    const { fn, replicas } = service;
    if (this.#strikes('drop', () => `${fn.name} never gets ${what()}`)) return;
    if (this.#strikes('repeat', () => `${fn.name} gets ${what()} twice`)) this.#send(service, what, delivery);
    this.scheduler.add(() => {
      const place = this.random.below(replicas.length);
      const present = replicas[place];
      const replica = (replicas[place] = present?.dead === false ? present : new Replica(fn, this.#platform));
      replica.open++;
      void delivery(replica.dispatcher).then((answer) => {
        replica.open--;
        // The Broker's retries may run out.
        const again = answer && deservesRetry(answer) && !replica.dead && this.random.chance(0.5);
        if (again) this.#send(service, what, delivery);
      });
    });
  }
}
