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
  remove,
  setConditions,
  timestamp,
  urgently,
  waitFor,
  withEvent,
} from 'hubfn';
import { ClusterRole, Namespace } from 'hubfn/kinds';
import { ACCEPTED, isAccepted, ManagedCluster } from '../_ocm/cluster.js';
import { ensureRbac, type RbacObject } from '../_ocm/rbac.js';
import { type AgentAccess, readAccess, releaseWorkBinding, revokeAll } from './access.js';
import { ACCESS_FINALIZER, RESOURCE_FINALIZER } from './detach.js';
import { collisionOf, objectionTo, refuse } from './refusal.js';
import * as roles from './roles.js';
import type { AcceptContext } from './settings.js';

const AUTO_ACCEPTED_ON = 'open-cluster-management.io/automatically-accepted-on';

export async function accept(
  cluster: ManagedCluster,
  namespace: Namespace | undefined,
  context: AcceptContext,
): Promise<Plan> {
  const { kube, settings, now } = context;
  const { name } = cluster.metadata;
  const [sharedRoles, found] = await Promise.all([
    Promise.all([ensureSharedRole('registration', context), ensureSharedRole('work', context)]),
    isNewcomer(cluster) ? undefined : readAccess(kube, name),
  ]);
  const collision = found && collisionOf(cluster, found);
  if (collision) return [revokeAll(name, found, 'its name is refused'), refuse(cluster, collision, now)];

  const terminating = namespace !== undefined && isDeleting(namespace);
  const access: AgentAccess = found ?? (terminating ? await readAccess(kube, name) : {});
  const release = await releaseWorkBinding(kube, access);
  const finalizers = addFinalizers(cluster, [RESOURCE_FINALIZER, ACCESS_FINALIZER], 'detaching must clean up first');
  const reason = 'the cluster is accepted';
  const role = keep(access.role, roles.clusterRole(name, roles.acceptedRules(name)), reason, context);
  const binding = keep(access.binding, roles.clusterRoleBinding(name), reason, context);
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
    ensure(namespace, objectOf(Namespace, { name, labels: { ...settings.labels, ...roles.labelsFor(name) } }), reason),
    sharedRoles,
    role,
    // Without the bind verb, an account may bind only a role that exists.
    namespace && access.role ? undefined : andThen,
    binding,
    keep(access.registration, roles.roleBinding(name, 'registration'), reason, context),
    keep(access.work, roles.roleBinding(name, 'work'), reason, context),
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

export function deny(cluster: ManagedCluster, access: AgentAccess, context: AcceptContext): Plan {
  const { name } = cluster.metadata;
  const reason = 'the cluster is denied';
  const condition = {
    status: 'False',
    reason: 'HubClusterAdminDenied',
    message: 'Denied by hub cluster admin',
  } as const;
  return [
    urgently(remove(access.registration, reason), remove(access.work, reason)),
    keep(access.role, roles.clusterRole(name, roles.deniedRules(name)), `${reason}, and may only read itself`, context),
    keep(access.binding, roles.clusterRoleBinding(name), `${reason}, and may only read itself`, context),
    andThen,
    withEvent(setConditions(cluster, [{ type: ACCEPTED, ...condition }], context.now, 'its access is revoked'), {
      type: 'Normal',
      reason: 'ManagedClusterDenied',
    }),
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
export async function repairSharedRole(role: roles.SharedRole, context: AcceptContext): Promise<Plan> {
  const { kube } = context;
  const needsIt = (cluster: ManagedCluster) =>
    isAccepted(cluster) && !isDeleting(cluster) && !objectionTo(cluster.metadata.name);
  const exists = await kube.get(ClusterRole, roles.sharedRole(role).metadata);
  return exists || (await kube.list(ManagedCluster)).some(needsIt) ? ensureSharedRole(role, context) : [];
}

async function ensureSharedRole(role: roles.SharedRole, context: AcceptContext): Promise<Plan> {
  const wanted = roles.sharedRole(role);
  return keep(await context.kube.get(ClusterRole, wanted.metadata), wanted, 'all accepted clusters share it', context);
}

/** `ensureRbac`, with the labels that the settings add. */
function keep(live: RbacObject | undefined, wanted: RbacObject, reason: string, { settings }: AcceptContext): Plan {
  const labels = { ...settings.labels, ...wanted.metadata.labels };
  return ensureRbac(live, { ...wanted, metadata: { ...wanted.metadata, labels } }, reason);
}
