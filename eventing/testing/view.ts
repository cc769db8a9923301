import type { ListOptions } from '../api/context.js';
import type { HttpRequest } from '../controller/calls.js';
import type { SentEvent } from '../controller/outside.js';
import type { MemoryHub } from '../kube/memory/memory-hub.js';
import { namespaceFor, refTo, sameKind } from '../kube/objects.js';
import { inScope } from '../kube/scope.js';
import type { Kind, KubeObject, ObjectName } from '../kube/types.js';
import type { TestWire } from './wire.js';

/** A hub, and what has left it, for a test to look at. */
export interface HubView {
  readonly now: Date;
  /** Every CloudEvent that has been sent, repeats included. */
  readonly events: readonly SentEvent[];
  /** Every call that has been made. */
  readonly requests: readonly HttpRequest[];
  get<T extends KubeObject>(kind: Kind<T>, name: ObjectName): T | undefined;
  list<T extends KubeObject>(kind: Kind<T>, options?: ListOptions): T[];
}

export function viewOf(hub: MemoryHub, { events, requests }: TestWire, now: () => Date): HubView {
  return {
    get now() {
      return now();
    },
    events,
    requests,
    get: <T extends KubeObject>(kind: Kind<T>, name: ObjectName) =>
      hub.peek(refTo(kind, { namespace: namespaceFor(kind, name), name: name.name })) as T | undefined,
    list: <T extends KubeObject>(kind: Kind<T>, options: ListOptions = {}) =>
      hub.objects().filter((object) => sameKind(kind, object) && inScope(options, object)) as T[],
  };
}
