import { isDeleting } from 'hubfn';
import { ClusterRole, ClusterRoleBinding, Lease, RoleBinding } from 'hubfn/kinds';
import { refTo } from '../../../eventing/kube/objects.js';
import { KlusterletAddonConfig } from '../../../functions/_ocm/addon-config.js';
import { CLUSTER_LEASE, ManagedCluster } from '../../../functions/_ocm/cluster.js';

export const CLUSTERS = ['east', 'west'];

/** Whatever bears this in its name is a third party's. */
export const THEIRS = 'example.com/';

/** The objects of one cluster as they are now. `responsive`: it is accepted, staying, and its agent is running. */
export function viewOf({ hub, silent }, name) {
  const peek = (kind, name, namespace) => hub.peek(refTo(kind, { namespace, name }));
  const role = `open-cluster-management:managedcluster:${name}`;
  const cluster = peek(ManagedCluster, name);
  const accepted = cluster?.spec.hubAcceptsClient === true && !isDeleting(cluster);
  return {
    name,
    cluster,
    accepted,
    responsive: accepted && !silent.has(name),
    config: peek(KlusterletAddonConfig, name, name),
    lease: peek(Lease, CLUSTER_LEASE, name),
    role: peek(ClusterRole, role),
    binding: peek(ClusterRoleBinding, role),
    registration: peek(RoleBinding, `${role}:registration`, name),
    workBinding: peek(RoleBinding, `${role}:work`, name),
  };
}
