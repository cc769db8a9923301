import { objectOf } from '../../eventing/kube/objects.js';
import type { KubeObject } from '../../eventing/kube/types.js';
import { NetworkPolicy } from './kinds.js';
import { labelsFor } from './labels.js';

/** Where Prometheus usually runs. */
export const MONITORING_NAMESPACES = ['monitoring', 'openshift-monitoring', 'openshift-user-workload-monitoring'];

/**
 * Lets only these namespaces reach the functions. It leaves their egress alone, since a policy can name neither
 * the API server nor the hosts that a function declares.
 */
export function networkPolicy(namespace: string, allowed: readonly string[]): KubeObject {
  const named = { key: 'kubernetes.io/metadata.name', operator: 'In', values: allowed };
  const spec = {
    podSelector: { matchLabels: labelsFor(namespace, 'function') },
    policyTypes: ['Ingress'],
    ingress: [{ from: [{ namespaceSelector: { matchExpressions: [named] } }] }],
  };
  return objectOf(NetworkPolicy, { namespace, name: 'hubfn' }, { spec });
}
