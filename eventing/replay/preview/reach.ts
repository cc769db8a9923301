import { isRead } from '../../api/declaration.js';
import type { HubFunction } from '../../api/function.js';
import { ownKeysOf } from '../../controller/routing.js';
import { describe, kindId, objectId, refTo, sameKind } from '../../kube/objects.js';
import { nameInScope } from '../../kube/scope.js';
import type { Kube, ObjectRef } from '../../kube/types.js';
import { idOf, madeIn, type RunResult } from '../engine/loop.js';
import type { Job } from './world.js';

/**
 * The keys that a change can reach. Settling a fleet takes many times as long as reading it, and most changes concern
 * a few of its clusters. It grows by all that those keys' plans read, and where that has no bound, to everything.
 */
export class Reach {
  #everything = false;
  readonly #functions: readonly HubFunction[];
  /** The kinds that settling can change. */
  readonly #written: ReadonlySet<string>;
  readonly #jobs = new Map<string, Job>();
  readonly #seen = new Set<string>();

  constructor(functions: readonly HubFunction[]) {
    this.#functions = functions;
    const writes = functions.flatMap(({ access }) => access).filter(({ verbs }) => !verbs.every(isRead));
    this.#written = new Set(writes.map(({ kind }) => kindId(kind)));
    for (const fn of functions) for (const key of fn.keys) this.#add({ fn, key });
  }

  get everything(): boolean {
    return this.#everything;
  }

  /** In the order in which they were found. */
  get jobs(): Job[] {
    return [...this.#jobs.values()];
  }

  /** Adds the keys that an object stands for or belongs to. */
  addObject(ref: ObjectRef): void {
    if (this.#seen.has(objectId(ref, ref))) return;
    this.#seen.add(objectId(ref, ref));
    for (const job of this.#jobsOf(ref)) this.#add(job);
  }

  addEdited(refs: readonly ObjectRef[]): void {
    for (const ref of refs) this.addObject(ref);
    const keys = new Set<string | undefined>(this.jobs.map(({ key }) => key));
    // Any key may read an object that names none. One in a reached key's own namespace is taken to be that key's.
    const isShared = (ref: ObjectRef) =>
      !keys.has(ref.namespace) &&
      this.#jobsOf(ref).length === 0 &&
      this.#functions.some(({ access }) => access.some((a) => sameKind(a.kind, ref) && nameInScope(a.scope, ref)));
    if (refs.some(isShared)) this.#everything = true;
  }

  addRuns(runs: readonly RunResult[]): void {
    for (const { fn, key } of runs) if (key) this.#add({ fn, key });
    // What is not named after its key is shared, and another key might have made it long ago.
    const sharesWrite = (run: RunResult) =>
      madeIn(run).some(({ change }) => change.type === 'create' && !describe(change.object).includes(run.key));
    if (runs.some(sharesWrite)) this.#everything = true;
  }

  /** `kube`, with the keys of all that is read through it added, but for lists of the `exempt` kinds. */
  watching(kube: Kube, exempt: readonly string[] = []): Kube {
    const note = (ref?: ObjectRef) => (ref ? this.addObject(ref) : (this.#everything = true));
    return {
      get: (kind, name, options) => {
        if (this.#written.has(kindId(kind))) note(refTo(kind, name));
        return kube.get(kind, name, options);
      },
      list: (kind, options) => {
        const namespace = options?.namespace;
        if (this.#written.has(kindId(kind)) && !exempt.includes(kind.kind)) {
          note(namespace ? refTo(kind, { namespace, name: namespace }) : undefined);
        }
        return kube.list(kind, options);
      },
      create: kube.create.bind(kube),
      patch: kube.patch.bind(kube),
      delete: kube.delete.bind(kube),
    };
  }

  #jobsOf(ref: ObjectRef): Job[] {
    return this.#functions.flatMap((fn) =>
      fn.watches.flatMap((watch) => ownKeysOf(watch, ref)).map((key) => ({ fn, key })),
    );
  }

  #add(job: Job): void {
    this.#jobs.set(idOf(job), job);
  }
}
