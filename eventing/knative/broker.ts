import type { Fields } from '../kube/fields.js';
import { objectOf, refTo } from '../kube/objects.js';
import type { KubeObject, ObjectRef } from '../kube/types.js';
import { Broker } from './kinds.js';

/** Where Knative sends events. */
export type Destination = { readonly ref: ObjectRef } | { readonly uri: string };

export const BROKER_NAME = 'hubfn';
export const BROKER_SINK: Destination = { ref: refTo(Broker, { name: BROKER_NAME }) };

export const EVENT_TIMEOUT_SECONDS = 60;

/** Few, short retries: what they do not deliver, the next sweep finds. Knative's default would try for 205 s. */
export function delivery(timeoutSeconds: number, deadLetterSink?: Destination): Fields {
  return {
    retry: 3,
    backoffPolicy: 'exponential',
    backoffDelay: 'PT1S',
    timeout: `PT${timeoutSeconds}S`,
    ...(deadLetterSink && { deadLetterSink }),
  };
}

/** Without a class, the cluster's default applies. */
export function broker(namespace: string, brokerClass?: string): KubeObject {
  const annotations = {
    ...(brokerClass && { 'eventing.knative.dev/broker.class': brokerClass }),
    // Otherwise the in-memory channel makes a source wait for its slowest Trigger.
    'messaging.knative.dev/async-handler': 'true',
  };
  const spec = { delivery: delivery(EVENT_TIMEOUT_SECONDS) };
  return objectOf(Broker, { namespace, name: BROKER_NAME, annotations }, { spec });
}
