import { broker, type Destination } from '../../eventing/knative/broker.js';
import { Service } from '../../eventing/knative/kinds.js';
import { sinkBinding } from '../../eventing/knative/sources.js';
import { pingSource } from '../../eventing/knative/ticks.js';
import { triggersOf } from '../../eventing/knative/triggers.js';
import { objectOf } from '../../eventing/kube/objects.js';
import type { KubeObject } from '../../eventing/kube/types.js';
import { UsageError } from '../../eventing/support/errors.js';
import type { Setup } from '../settings/settings.js';
import { labelled, labelsFor, perFunction } from './labels.js';
import type { Platform } from './platform.js';
import type { PodOptions } from './pod.js';
import { apiServerSourcesFor, watcherFor } from './sources.js';
import { LIVENESS, podTemplateOf, type Workload } from './workload.js';

export interface KnativeOptions extends PodOptions {
  readonly namespace: string;
  readonly source: 'apiserver' | 'watcher';
  readonly brokerClass?: string;
  readonly deadLetterSink?: Destination;
}

// A sweep that passes its deadline still finishes the keys in progress. The Broker gives up before the Service does.
const [TICK_MARGIN_SECONDS, SERVICE_MARGIN_SECONDS] = [45, 60];
const LONGEST_KNATIVE_REQUEST_SECONDS = 600;

// Knative scales to zero after about this long without a request.
const IDLE_SECONDS = 90;

/** Knative's own, and those of Kourier, Istio, Contour and OpenShift Serverless. */
const KNATIVE_NAMESPACES = [
  'knative-serving',
  'knative-eventing',
  'knative-serving-ingress',
  'kourier-system',
  'istio-system',
  'contour-internal',
];

/** A Service for each function, which a Broker feeds through its Triggers. */
export function onKnative(setup: Setup, options: KnativeOptions): Platform {
  const { functions } = setup;
  const { namespace, source, brokerClass, deadLetterSink } = options;
  const deadline = sweepDeadlineOf(setup);
  const routes = perFunction(functions, namespace, (fn) => [
    ...triggersOf(fn, { namespace, deadLetterSink, tickTimeoutSeconds: deadline + TICK_MARGIN_SECONDS }),
    pingSource(fn, namespace),
    ...(fn.emits.length > 0 && !setup.runtime.sink ? [sinkBinding({ namespace, name: fn.name })] : []),
  ]);
  return {
    permissionsFor: () => [],
    run: (workload) => [serviceOf(workload, deadline + SERVICE_MARGIN_SECONDS)],
    eventing: {
      broker: labelled(labelsFor(namespace, 'shared'), [broker(namespace, brokerClass)]),
      ...routes,
      sources:
        source === 'watcher' ? watcherFor(functions, namespace, options) : apiServerSourcesFor(functions, namespace),
    },
    senders: KNATIVE_NAMESPACES,
    portName: 'user-port',
  };
}

function serviceOf(workload: Workload, timeoutSeconds: number): KubeObject {
  const { fn, namespace } = workload;
  const template = podTemplateOf(workload, {
    // Port 0 and the threshold are what the webhook would fill in. kubectl replaces the list of containers whole, so
    // without them each apply would say "configured".
    container: {
      // Without a period, Knative probes as fast as it can, which shortens a cold start.
      readinessProbe: { httpGet: { path: '/readyz', port: 0 }, successThreshold: 1 },
      livenessProbe: { httpGet: { path: '/healthz', port: 0 }, ...LIVENESS },
    },
    annotations: {
      // A new pod knows none of its hosts' answers, and would call them for every key.
      'autoscaling.knative.dev/min-scale': fn.tickSeconds < IDLE_SECONDS || fn.hosts.length > 0 ? '1' : '0',
      // A second pod would be safe, but events collapse and fights are noticed only within one process.
      'autoscaling.knative.dev/max-scale': '1',
    },
    spec: { timeoutSeconds, responseStartTimeoutSeconds: timeoutSeconds },
  });
  const labels = { 'networking.knative.dev/visibility': 'cluster-local' };
  return objectOf(Service, { namespace, name: fn.name, labels }, { spec: { template } });
}

function sweepDeadlineOf({ runtime: { sweepDeadlineSeconds } }: Setup): number {
  const longest = LONGEST_KNATIVE_REQUEST_SECONDS - SERVICE_MARGIN_SECONDS;
  if (sweepDeadlineSeconds <= longest) return Math.ceil(sweepDeadlineSeconds);
  throw new UsageError(
    `runtime.sweepDeadlineSeconds is ${sweepDeadlineSeconds}, but Knative ends a request after ` +
      `${LONGEST_KNATIVE_REQUEST_SECONDS} s. Set it to ${longest} or less: a retry continues a sweep that was cut short.`,
  );
}
