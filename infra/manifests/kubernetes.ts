import { Deployment } from 'hubfn/kinds';
import { objectOf } from '../../eventing/kube/objects.js';
import type { KubeObject } from '../../eventing/kube/types.js';
import { UsageError } from '../../eventing/support/errors.js';
import type { Setup } from '../settings/settings.js';
import { PodDisruptionBudget } from './kinds.js';
import { labelsFor } from './labels.js';
import type { Platform } from './platform.js';
import { permissionToWatch } from './rbac.js';
import { LIVENESS, podTemplateOf, PORT, type Workload } from './workload.js';

const PORT_NAME = 'http';

/** A Deployment for each function, whose pods watch and tick for themselves. All replicas work: none leads. */
export function onKubernetes(
  { functions, runtime }: Setup,
  { replicas = 1 }: { readonly replicas?: number },
): Platform {
  const sender = functions.find(({ emits }) => emits.length > 0);
  if (sender && !runtime.sink) {
    throw new UsageError(
      `${sender.name} sends events, and without Knative there is no Broker for them. Set runtime.sink to a URL.`,
    );
  }
  return {
    permissionsFor: ({ watches }) => watches.map(permissionToWatch),
    run: (workload) => deploymentOf(workload, replicas),
    eventing: {},
    senders: [],
    portName: PORT_NAME,
  };
}

function deploymentOf(workload: Workload, replicas: number): KubeObject[] {
  const { fn, namespace } = workload;
  const selector = { matchLabels: labelsFor(namespace, 'function', fn.name) };
  const apart = { maxSkew: 1, topologyKey: 'kubernetes.io/hostname', whenUnsatisfiable: 'ScheduleAnyway' };
  const template = podTemplateOf(workload, {
    args: ['--standalone'],
    container: {
      ports: [{ name: PORT_NAME, containerPort: PORT }],
      readinessProbe: { httpGet: { path: '/readyz', port: PORT_NAME }, timeoutSeconds: LIVENESS.timeoutSeconds },
      livenessProbe: { httpGet: { path: '/healthz', port: PORT_NAME }, ...LIVENESS },
    },
    spec: { topologySpreadConstraints: [{ ...apart, labelSelector: selector }] },
  });
  const metadata = { namespace, name: fn.name };
  const deployment = objectOf(Deployment, metadata, { spec: { replicas, selector, template } });
  // A budget for a single pod would either do nothing or keep its node from being drained.
  const budget = objectOf(PodDisruptionBudget, metadata, { spec: { maxUnavailable: 1, selector } });
  return replicas > 1 ? [deployment, budget] : [deployment];
}
