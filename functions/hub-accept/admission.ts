import {
  addFinalizers,
  andThen,
  type Change,
  conditionOf,
  ensure,
  hasFinalizer,
  isDeleting,
  objectOf,
  patch,
  type Plan,
  type Reader,
  remove,
  setConditions,
  timestamp,
  urgently,
  waitFor,
  warn,
  withEvent,
} from 'hubfn';
import { ClusterRole, isDnsLabel, Namespace } from 'hubfn/kinds';
import { ACCEPTED, ManagedCluster } from '../_ocm/cluster.js';
import { ensureRbac } from '../_ocm/rbac.js';
import { type AgentAccess, readAccess, releaseWorkBinding } from './access.js';
import { ACCESS_FINALIZER, RESOURCE_FINALIZER } from './detach.js';
import * as roles from './roles.js';

const AUTO_ACCEPTED_ON = 'open-cluster-management.io/automatically-accepted-on';

export async function accept(kube: Reader, cluster: ManagedCluster, now: Date): Promise<Plan> {
  const { name } = cluster.metadata;
  const [namespace, sharedRoles, found] = await Promise.all([
    kube.get(Namespace, { name }),
    Promise.all([ensureSharedRole(kube, 'registration'), ensureSharedRole(kube, 'work')]),
    isNewcomer(cluster) ? undefined : readAccess(kube, name),
  ]);
  const terminating = namespace !== undefined && isDeleting(namespace);
  const access: AgentAccess = found ?? (terminating ? await readAccess(kube, name) : {});
  const release = await releaseWorkBinding(kube, access);
  const finalizers = addFinalizers(cluster, [RESOURCE_FINALIZER, ACCESS_FINALIZER], 'detaching must clean up first');
  const reason = 'the cluster is accepted';
  const role = ensureRbac(access.role, roles.clusterRole(name, roles.acceptedRules(name)), reason);
  const binding = ensureRbac(access.binding, roles.clusterRoleBinding(name), reason);
  if (terminating) {
    // A namespace can take days to go. Meanwhile nothing is granted, but what stands is kept from growing.
    const repairs = [access.role && role, access.binding && binding];
    return [finalizers, repairs, release, waitFor(`namespace ${name} to finish terminating`)];
  }

  const condition = {
    status: 'True',
    reason: 'HubClusterAdminAccepted',
    message: 'Accepted by hub cluster admin',
  } as const;
  return [
    // The finalizers go first, so that no access can exist which a deletion would overlook.
    finalizers,
    andThen,
    ensure(namespace, objectOf(Namespace, { name, labels: roles.labelsFor(name) }), reason),
    sharedRoles,
    role,
    // Without the bind verb, an account may bind only a role that exists.
    namespace && access.role ? undefined : andThen,
    binding,
    ensureRbac(access.registration, roles.roleBinding(name, 'registration'), reason),
    ensureRbac(access.work, roles.roleBinding(name, 'work'), reason),
    release,
    andThen,
    withEvent(
      setConditions(cluster, [{ type: ACCEPTED, ...condition }], now, 'its namespace and access are in place'),
      {
        type: 'Normal',
        reason: 'ManagedClusterAccepted',
      },
    ),
  ];
}

/** A newcomer has no access to look for. What a namesake left makes a create fail, and the next pass finds it. */
function isNewcomer(cluster: ManagedCluster): boolean {
  return !hasFinalizer(cluster, ACCESS_FINALIZER) && !conditionOf(cluster, ACCEPTED);
}

export function deny(cluster: ManagedCluster, access: AgentAccess, now: Date): Plan {
  const { name } = cluster.metadata;
  const reason = 'the cluster is denied';
  const condition = {
    status: 'False',
    reason: 'HubClusterAdminDenied',
    message: 'Denied by hub cluster admin',
  } as const;
  return [
    urgently(remove(access.registration, reason), remove(access.work, reason)),
    ensureRbac(access.role, roles.clusterRole(name, roles.deniedRules(name)), `${reason}, and may only read itself`),
    ensureRbac(access.binding, roles.clusterRoleBinding(name), `${reason}, and may only read itself`),
    andThen,
    withEvent(setConditions(cluster, [{ type: ACCEPTED, ...condition }], now, 'its access is revoked'), {
      type: 'Normal',
      reason: 'ManagedClusterDenied',
    }),
  ];
}

/** Why no cluster can have this name, if that is so. */
export function objectionTo(name: string): string | undefined {
  if (roles.isSharedRole(name)) return `its role would overwrite the shared ClusterRole ${roles.ROLE_PREFIX}${name}`;
  return isDnsLabel(name) ? undefined : 'that is not a valid name for its namespace';
}

export function refuse(cluster: ManagedCluster, objection: string, now: Date): Plan {
  const message = `A cluster cannot be named ${cluster.metadata.name}: ${objection}. Register it under another name.`;
  const condition = { type: ACCEPTED, status: 'False', reason: 'ClusterNameRefused', message } as const;
  return [
    withEvent(setConditions(cluster, [condition], now, objection), { type: 'Warning', reason: condition.reason }),
    warn(message),
  ];
}

/** Accepts a cluster once in its life. The annotation is the record of that, so a later denial stands. */
export function autoAccept(cluster: ManagedCluster, now: Date): Change | undefined {
  const denied = !cluster.spec?.hubAcceptsClient && conditionOf(cluster, ACCEPTED);
  if (denied || cluster.metadata.annotations?.[AUTO_ACCEPTED_ON] !== undefined) return undefined;
  const wanted = {
    metadata: { annotations: { [AUTO_ACCEPTED_ON]: timestamp(now) } },
    spec: { hubAcceptsClient: true },
  };
  return patch(cluster, wanted, 'the autoAccept setting is on');
}

/** For an event about a shared role. One that is missing is made only if a cluster needs it, as a sweep would find. */
export async function repairSharedRole(kube: Reader, role: roles.SharedRole): Promise<Plan> {
  const needsIt = (cluster: ManagedCluster) =>
    cluster.spec?.hubAcceptsClient && !isDeleting(cluster) && !objectionTo(cluster.metadata.name);
  const exists = await kube.get(ClusterRole, roles.sharedRole(role).metadata);
  return exists || (await kube.list(ManagedCluster)).some(needsIt) ? ensureSharedRole(kube, role) : [];
}

async function ensureSharedRole(kube: Reader, role: roles.SharedRole): Promise<Plan> {
  const wanted = roles.sharedRole(role);
  return ensureRbac(await kube.get(ClusterRole, wanted.metadata), wanted, 'all accepted clusters share it');
}
