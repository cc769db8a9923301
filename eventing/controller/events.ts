import { hash, randomUUID } from 'node:crypto';
import { CloudEvent } from 'cloudevents';
import type { EventVerb } from '../api/declaration.js';
import type { Kind, KubeObject, ObjectRef } from '../kube/types.js';

export const TICK_TYPE = 'dev.knative.sources.ping';

export function objectEventType(mode: 'ref' | 'resource', verb: EventVerb): string {
  return `dev.knative.apiserver.${mode}.${verb}`;
}

/** Marks an event that a function's Trigger is to pass over. An attribute's name holds up to 20 letters and digits. */
export function skipAttributeOf(functionName: string): string {
  return `skip${hash('sha256', functionName).slice(0, 8)}`;
}

interface EventBase {
  readonly id: string;
  /** Absent if the sender gave none. */
  readonly time?: Date;
}

export interface ObjectEvent extends EventBase {
  readonly type: 'object';
  readonly verb: EventVerb;
  readonly ref: ObjectRef;
  /** The object's resourceVersion after the change. hubfn's watcher gives it, and ApiServerSource does not. */
  readonly version?: number;
  /** The functions that watch this object, but that this change does not concern. hubfn's watcher gives them. */
  readonly skip?: readonly string[];
}

/** All that the runtime takes from a CloudEvent. Its data is not here, so nothing can come to trust it. */
export type HubEvent = ObjectEvent | (EventBase & { readonly type: 'tick' | 'other' });

/** The event that Knative's ApiServerSource sends: in `Resource` mode if `object` is given, else in `Reference` mode. */
export function toCloudEvent(event: ObjectEvent, kind: Kind, source: string, object?: KubeObject): CloudEvent<unknown> {
  const { apiVersion, namespace, name } = event.ref;
  return new CloudEvent<unknown>({
    id: event.id,
    time: event.time?.toISOString(),
    type: objectEventType(object ? 'resource' : 'ref', event.verb),
    source,
    subject: `/apis/${apiVersion}/namespaces/${namespace ?? ''}/${kind.plural}/${name}`,
    datacontenttype: 'application/json',
    apiversion: apiVersion,
    kind: kind.kind,
    namespace: namespace ?? '',
    name,
    ...(event.version && { resourceversion: String(event.version) }),
    ...Object.fromEntries(event.skip?.map((name) => [skipAttributeOf(name), 'true']) ?? []),
    data: object ?? event.ref,
  });
}

export function tickCloudEvent(source: string, time = new Date()): CloudEvent<unknown> {
  return new CloudEvent<unknown>({ id: randomUUID(), type: TICK_TYPE, source, time: time.toISOString() });
}
