import pLimit from 'p-limit';
import { objectOf } from 'hubfn';
import { ClusterRole, ClusterRoleBinding, Lease, Namespace, RoleBinding } from 'hubfn/kinds';
import { ManagedClusterAddOn } from '../../functions/_ocm/addon.js';
import { ACCEPTED, CLUSTER_LEASE, ManagedCluster } from '../../functions/_ocm/cluster.js';
import * as roles from '../../functions/hub-accept/roles.js';
import { ALL, ALL_ADDONS } from '../functions/addon-enable/support.js';
import { addon, condition } from '../support/fixtures.js';

export const clusterNames = (size) => Array.from({ length: size }, (_, i) => `cluster-${String(i).padStart(5, '0')}`);

/** Each cluster has these switches on, which makes these add-ons. */
export { ALL as SWITCHES, ALL_ADDONS as ADDONS };

/** Does `work` for each name, 16 at a time. */
export const forEach = (names, work) => pLimit(16).map(names, async (name) => void (await work(name)));

/** An account can bind only roles that exist. */
export const SHARED_ROLES = Object.keys(roles.SHARED_RULES).map(roles.sharedRole);

/** The floor: the 13 writes that no controller can spare a cluster, with no reads and no logic. */
export async function writeDirectly(kube, name) {
  await kube.patch(ManagedCluster, { name }, { metadata: { finalizers: ['example.com/cleanup'] } });
  await kube.patch(Namespace, { name }, { metadata: { labels: roles.labelsFor(name) } });
  await kube.create(ClusterRole, roles.clusterRole(name, roles.acceptedRules(name)));
  await kube.create(ClusterRoleBinding, roles.clusterRoleBinding(name));
  await kube.create(RoleBinding, roles.roleBinding(name, 'registration'));
  await kube.create(RoleBinding, roles.roleBinding(name, 'work'));
  await kube.create(
    Lease,
    objectOf(Lease, { namespace: name, name: CLUSTER_LEASE }, { spec: { holderIdentity: CLUSTER_LEASE } }),
  );
  await kube.patch(
    ManagedCluster,
    { name },
    { status: { conditions: [condition(ACCEPTED, 'True')] } },
    { subresource: 'status' },
  );
  for (const addonName of ALL_ADDONS) await kube.create(ManagedClusterAddOn, addon(name, addonName));
}
