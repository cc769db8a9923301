import type { HubFunction } from '../../api/function.js';
import { describeRequest } from '../../controller/calls.js';
import type { ControllerOptions } from '../../controller/controller.js';
import { Dispatcher } from '../../controller/dispatcher.js';
import type { Observer } from '../../controller/observer.js';
import { Outside, type Wire } from '../../controller/outside.js';
import type { Run } from '../../controller/reconcile.js';
import { type WatchableHub, WatchCache } from '../../controller/watch-cache.js';
import { ApiError } from '../../kube/errors.js';
import { describe, refTo } from '../../kube/objects.js';
import type { Kind, Kube, KubeObject, ListOptions } from '../../kube/types.js';
import type { Fault } from './faults.js';
import type { Scheduler } from './scheduler.js';
import type { Watches } from './watches.js';

/** What a replica runs in. */
export interface Platform {
  readonly hub: Kube;
  readonly wire: Wire;
  readonly watches: Watches;
  readonly scheduler: Scheduler;
  readonly ran: (fn: HubFunction, run: Pick<Run, 'key' | 'errors' | 'emitted'>) => void;
  readonly now: () => Date;
  /** Decides on a fault, and puts `story` in the trace if it strikes. */
  readonly strikes: (fault: Fault, story: () => string) => boolean;
  /** Has the changes that `write` makes put down to this function. */
  readonly as: <T>(fn: HubFunction, write: () => T) => T;
  /** Alters what the runtime is given, such as to break one of its rules on purpose. */
  readonly tamper?: (options: ControllerOptions) => ControllerOptions;
}

const INJECTED = new ApiError(500, 'Injected', 'an injected fault');

/** One process of one function, on the real runtime. Each of its requests is a move, and may be its last. */
export class Replica {
  readonly dispatcher: Dispatcher;
  /** Deliveries that it has yet to answer. */
  open = 0;
  dead = false;
  /** The way to fail each request that is on its way. */
  readonly #pending = new Set<(error: Error) => void>();

  constructor(
    private readonly fn: HubFunction,
    private readonly platform: Platform,
  ) {
    const { now, ran, tamper } = platform;
    const heard = (run: Parameters<typeof ran>[1]) => {
      if (!this.dead) ran(fn, run);
    };
    const observer: Observer = {
      ran: (_fn, run) => heard(run),
      swept: (_fn, { error }) => heard({ key: 'its sweep', errors: error ? [error] : [] }),
    };
    const [cache, outside] = [new WatchCache(this.#watchable(), now), new Outside(this.#wire())];
    // No timer ever rings, as in a pod that has scaled to zero.
    const setTimer = () => () => undefined;
    const options = { kube: this.#kube(), now, cache, outside, setTimer, observers: [observer] };
    this.dispatcher = new Dispatcher([fn], tamper?.(options) ?? options);
  }

  /** Its plans fail from here on, unheard, so that none is left waiting with a timer. */
  kill(): void {
    this.dead = true;
    for (const reject of this.#pending) reject(INJECTED);
    void this.dispatcher.stop();
  }

  #kube(): Kube {
    const { hub } = this.platform;
    const read = <T>(kind: Kind, work: () => Promise<T>) => this.#request(false, () => `read of ${kind.plural}`, work);
    const write = <T>(verb: string, target: Parameters<typeof refTo>, work: () => Promise<T>) =>
      this.#request(true, () => `${verb} of ${describe(refTo(...target))}`, work);
    return {
      get: (kind, name, options) => read(kind, () => hub.get(kind, name, options)),
      list: (kind, options) => read(kind, () => hub.list(kind, options)),
      create: (kind, object) => write('create', [kind, object.metadata], () => hub.create(kind, object)),
      patch: (kind, name, patch, options) => write('patch', [kind, name], () => hub.patch(kind, name, patch, options)),
      delete: (kind, name, options) => write('delete', [kind, name], () => hub.delete(kind, name, options)),
    };
  }

  #watchable(): WatchableHub {
    const { hub, watches } = this.platform;
    return {
      watch: (kind, options) => watches.watch(kind, options),
      listWithVersion: <T extends KubeObject>(kind: Kind<T>, options?: ListOptions) => {
        const list = async () => ({ resourceVersion: watches.versionOf(kind), objects: await hub.list(kind, options) });
        return this.#request(false, () => `read of ${kind.plural}`, list);
      },
    };
  }

  #wire(): Wire {
    const { wire } = this.platform;
    return {
      send: (event) =>
        this.#request(
          true,
          () => `sending of ${event.type}`,
          () => wire.send(event),
        ),
      fetch: (request, hosts) => {
        const isWrite = request.method !== 'GET';
        return this.#request(
          isWrite,
          () => describeRequest(request),
          () => wire.fetch(request, hosts),
        );
      },
    };
  }

  /** A dead replica hears no answer, but what it had sent by then still arrives. */
  #request<T>(isWrite: boolean, what: () => string, work: () => Promise<T>): Promise<T> {
    const [{ scheduler, strikes, as }, { name }] = [this.platform, this.fn];
    return new Promise((resolve, reject) => {
      const struck = (when: 'before' | 'after') => {
        if (this.dead) return false;
        const crashes = isWrite && strikes('crash', () => `${name} crashes ${when} its ${what()}`);
        const fails = !crashes && strikes('error', () => `${name} gets an error ${when} its ${what()}`);
        if (crashes) this.kill();
        if (crashes || fails) reject(INJECTED);
        return crashes || fails;
      };
      const serve = async () => {
        this.#pending.delete(reject);
        if (struck('before')) return;
        const answer = as(this.fn, work);
        await answer.catch(() => undefined);
        if (!struck('after')) resolve(answer);
      };
      if (this.dead) throw INJECTED;
      this.#pending.add(reject);
      scheduler.add(serve);
    });
  }
}
