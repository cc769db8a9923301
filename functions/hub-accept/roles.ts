import { objectOf } from 'hubfn';
import { ClusterRole, ClusterRoleBinding, type PolicyRule, RoleBinding, type Subject } from 'hubfn/kinds';
import { agentGroup, CLUSTER_NAME_LABEL } from '../_ocm/cluster.js';
import { clusterRoleRef, groupSubject, type RbacObject } from '../_ocm/rbac.js';
import { WORK_CLEANUP_FINALIZER } from '../_ocm/work.js';

export const ROLE_PREFIX = 'open-cluster-management:managedcluster:';

const OCM = 'open-cluster-management.io';

function rule(group: string, resource: string, verbs: string[], name?: string): PolicyRule {
  return { apiGroups: [group], resources: [resource], verbs, ...(name && { resourceNames: [name] }) };
}

/** What an accepted cluster's agent may do outside its namespace. Without a name: for any cluster. */
export function acceptedRules(cluster?: string): PolicyRule[] {
  return [
    rule('certificates.k8s.io', 'certificatesigningrequests', ['create', 'get', 'list', 'watch']),
    rule(`register.${OCM}`, 'managedclusters/clientcertificates', ['renew']),
    rule(`cluster.${OCM}`, 'managedclusters', ['get', 'list', 'update', 'watch'], cluster),
    rule(`cluster.${OCM}`, 'managedclusters/status', ['patch', 'update'], cluster),
  ];
}

/** A denied agent can still see that it is denied, and when that changes. */
export function deniedRules(cluster: string): PolicyRule[] {
  return [rule(`cluster.${OCM}`, 'managedclusters', ['get', 'list', 'watch'], cluster)];
}

/** The roles that all clusters share. Each cluster is bound to them within its own namespace. */
export const SHARED_RULES = {
  registration: [
    rule('coordination.k8s.io', 'leases', ['get', 'list', 'update', 'watch']),
    rule(`addon.${OCM}`, 'managedclusteraddons', ['get', 'list', 'watch']),
    rule(`addon.${OCM}`, 'managedclusteraddons/status', ['patch', 'update']),
    rule('events.k8s.io', 'events', ['create']),
  ],
  work: [
    { apiGroups: ['', 'events.k8s.io'], resources: ['events'], verbs: ['create', 'patch', 'update'] },
    rule(`work.${OCM}`, 'manifestworks', ['get', 'list', 'patch', 'update', 'watch']),
    rule(`work.${OCM}`, 'manifestworks/status', ['patch', 'update']),
  ],
} satisfies Record<string, PolicyRule[]>;

export type SharedRole = keyof typeof SHARED_RULES;

export function isSharedRole(name: string): name is SharedRole {
  return Object.hasOwn(SHARED_RULES, name);
}

export function sharedRole(role: SharedRole): RbacObject {
  return objectOf(ClusterRole, { name: ROLE_PREFIX + role, labels: labelsFor('') }, { rules: SHARED_RULES[role] });
}

export function clusterRole(cluster: string, rules: PolicyRule[]): RbacObject {
  return objectOf(ClusterRole, { name: ROLE_PREFIX + cluster, labels: labelsFor(cluster) }, { rules });
}

export function clusterRoleBinding(cluster: string): RbacObject {
  const name = ROLE_PREFIX + cluster;
  const body = { roleRef: clusterRoleRef(name), subjects: agentsOf(cluster) };
  return objectOf(ClusterRoleBinding, { name, labels: labelsFor(cluster) }, body);
}

export function roleBindingName(cluster: string, role: SharedRole): string {
  return `${ROLE_PREFIX}${cluster}:${role}`;
}

export function roleBinding(cluster: string, role: SharedRole): RbacObject {
  const metadata = {
    namespace: cluster,
    name: roleBindingName(cluster, role),
    labels: labelsFor(cluster),
    ...(role === 'work' && { finalizers: [WORK_CLEANUP_FINALIZER] }),
  };
  return objectOf(RoleBinding, metadata, { roleRef: clusterRoleRef(ROLE_PREFIX + role), subjects: agentsOf(cluster) });
}

export function labelsFor(cluster: string): Record<string, string> {
  return { [CLUSTER_NAME_LABEL]: cluster };
}

/** Whether an object was made for a cluster, as opposed to merely having a name of that form. */
export function wasMadeFor(cluster: string, { metadata, rules, subjects }: RbacObject): boolean {
  return (
    metadata.labels?.[CLUSTER_NAME_LABEL] !== undefined ||
    (rules ?? []).some(({ resourceNames }) => resourceNames?.includes(cluster)) ||
    (subjects ?? []).some(({ name }) => name === agentGroup(cluster))
  );
}

function agentsOf(cluster: string): Subject[] {
  return [groupSubject(agentGroup(cluster)), groupSubject(`open-cluster-management:${cluster}`)];
}
