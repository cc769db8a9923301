import type { HubFunction } from '../../api/function.js';
import type { MemoryHub } from '../../kube/memory/memory-hub.js';
import type { GetOptions, Kind, Kube, KubeObject, ListOptions, ObjectName, ObjectRef } from '../../kube/types.js';

/** Someone else who writes to the hub, played by the replay. */
export interface Actor {
  /** Its answers to events. It gets its turn whenever the functions are quiet. */
  readonly fn: HubFunction;
  /**
   * An object as the actor's routine, such as renewing a lease, leaves it at `now`. Routine is worked out when
   * someone looks, not played write by write, so a year of it costs no more than a minute.
   */
  upkeep(object: KubeObject, now: Date, hub: MemoryHub): KubeObject;
  /** The objects whose upkeep a change to `ref` may end. They are brought up to date before that change. */
  dependents(ref: ObjectRef): ObjectRef[];
}

/** The hub as it looks at `now()`, with the actor's routine done. */
export function withUpkeep(hub: MemoryHub, actor: Actor | undefined, now: () => Date): Kube {
  if (!actor) return hub;
  const kept = <T extends KubeObject>(object: T) => actor.upkeep(object, now(), hub) as T;
  return {
    async get<T extends KubeObject>(kind: Kind<T>, name: ObjectName, options?: GetOptions) {
      const object = await hub.get(kind, name, options);
      return object && kept(object);
    },
    list: async <T extends KubeObject>(kind: Kind<T>, options?: ListOptions) =>
      (await hub.list(kind, options)).map(kept),
    create: hub.create.bind(hub),
    patch: hub.patch.bind(hub),
    delete: hub.delete.bind(hub),
  };
}
