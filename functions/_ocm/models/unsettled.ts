import { isDeleting, type KubeObject } from 'hubfn';
import { sameKind } from '../../../eventing/kube/objects.js';
import { ManagedClusterSet } from '../cluster-set.js';
import { ManagedCluster } from '../cluster.js';

/** Where these list the whole fleet, they read only its labels and its spec. Only addon-label writes a label. */
const KNOWN_FUNCTIONS = [
  ...['hub-accept', 'cluster-lease', 'csr-approve', 'cluster-sets', 'hosted-kubeconfig'],
  ...['addon-label', 'addon-enable', 'addon-render'],
];

/** The kinds whose lists tell these functions the same whether or not every cluster has been settled. */
export function listableUnsettled(functionNames: readonly string[], objects: readonly KubeObject[]): string[] {
  const dependsOnSettling = (object: KubeObject) =>
    sameKind(object, ManagedClusterSet)
      ? JSON.stringify(object.spec ?? {}).includes('addon')
      : sameKind(object, ManagedCluster) && isDeleting(object);
  if (!functionNames.every((name) => KNOWN_FUNCTIONS.includes(name)) || objects.some(dependsOnSettling)) return [];
  return [ManagedCluster.kind, ManagedClusterSet.kind, 'CertificateSigningRequest'];
}
