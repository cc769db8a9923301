import * as z from 'zod';
import { conditionOf, defineKind, type LabelSelector, type ObjectOf } from 'hubfn';
import { conditions } from 'hubfn/kinds';

const taint = z.object({
  key: z.string(),
  effect: z.string(),
  value: z.string().optional(),
  timeAdded: z.string().nullish(),
});
export type Taint = z.infer<typeof taint>;

const managedNamespace = z.object({ clusterSet: z.string().optional(), name: z.string(), conditions });
export type ManagedNamespace = z.infer<typeof managedNamespace>;

const quantities = z.record(z.string(), z.union([z.string(), z.number()])).nullish();

export const ManagedCluster = defineKind({
  apiVersion: 'cluster.open-cluster-management.io/v1',
  kind: 'ManagedCluster',
  plural: 'managedclusters',
  namespaced: false,
  hasStatus: true,
  fields: {
    spec: z
      .object({
        hubAcceptsClient: z.boolean().optional(),
        leaseDurationSeconds: z.int().optional(),
        taints: z.array(taint).optional(),
        managedClusterClientConfigs: z
          .array(z.object({ url: z.string().optional(), caBundle: z.string().optional() }))
          .nullish(),
      })
      .optional(),
    status: z
      .object({
        conditions,
        version: z.object({ kubernetes: z.string().optional() }).optional(),
        capacity: quantities,
        allocatable: quantities,
        clusterClaims: z.array(z.object({ name: z.string().optional(), value: z.string().optional() })).nullish(),
        managedNamespaces: z.array(managedNamespace).nullish(),
      })
      .optional(),
  },
});
export type ManagedCluster = ObjectOf<typeof ManagedCluster>;

/** The type of a cluster's condition: the hub has accepted it. */
export const ACCEPTED = 'HubAcceptedManagedCluster';
/** The type of a cluster's condition: its agent has a certificate, and has reported in. */
export const JOINED = 'ManagedClusterJoined';
/** The type of a cluster's condition: it is up. `Unknown` once its lease has expired. */
export const AVAILABLE = 'ManagedClusterConditionAvailable';
/** While it is False, the agent writes no status at all. */
export const CLOCK_SYNCED = 'ManagedClusterConditionClockSynced';

/** On everything that is created for a cluster. */
export const CLUSTER_NAME_LABEL = 'open-cluster-management.io/cluster-name';

/** Selects all that was created for some cluster. */
export const FOR_A_CLUSTER: LabelSelector = { matchExpressions: [{ key: CLUSTER_NAME_LABEL, operator: 'Exists' }] };

/** The Lease in a cluster's namespace that its agent renews. */
export const CLUSTER_LEASE = 'managed-cluster-lease';

/** The reason of an ACCEPTED condition that is False although nobody denied the cluster. */
export const NAME_REFUSED = 'ClusterNameRefused';

/** Namespaces in which no agent should have rights. `*` stands for any ending. */
export const SYSTEM_NAMES: readonly string[] = [
  'default',
  'kube-*',
  'openshift',
  'openshift-*',
  'open-cluster-management',
  'open-cluster-management-*',
  'multicluster-engine',
  'knative-*',
  'hubfn',
];

export function isAmong(name: string, patterns: readonly string[]): boolean {
  return patterns.some((pattern) => (pattern.endsWith('*') ? name.startsWith(pattern.slice(0, -1)) : name === pattern));
}

/** Whether a cluster may be given anything. The spec shows a denial at once; the condition shows a refusal. */
export function isAccepted(cluster: ManagedCluster): boolean {
  if (!cluster.spec?.hubAcceptsClient) return false;
  const verdict = conditionOf(cluster, ACCEPTED);
  return verdict ? verdict.status === 'True' : !isAmong(cluster.metadata.name, SYSTEM_NAMES);
}

/** The fields that change what `isAccepted` says, for a watch. */
export const ACCEPTANCE_FIELDS = ['spec.hubAcceptsClient', `status.conditions[${ACCEPTED}]=False`];

/** What a function waits for meanwhile. */
export const UNACCEPTED = 'the cluster to be accepted';

export function isOnline(cluster: ManagedCluster | undefined): boolean {
  return conditionOf(cluster, AVAILABLE)?.status === 'True';
}

/** The group in the certificate of a cluster's agent. */
export function agentGroup(cluster: string): string {
  return `system:open-cluster-management:${cluster}`;
}
