import * as z from 'zod';
import { defineKind, type KubeObject, type LabelSelector, matchesSelector, type ObjectOf } from 'hubfn';
import { conditions } from 'hubfn/kinds';

const apiVersion = 'cluster.open-cluster-management.io/v1beta2';

/** A label selector as OCM's CRDs have it: the server lets an invalid one through. */
export const labelSelector = z.object({
  matchLabels: z.record(z.string(), z.string()).nullish(),
  matchExpressions: z
    .array(z.object({ key: z.string(), operator: z.string(), values: z.array(z.string()).nullish() }))
    .nullish(),
});

const clusterSelector = z.object({
  selectorType: z.enum(['ExclusiveClusterSetLabel', 'LabelSelector']).optional(),
  labelSelector: labelSelector.nullish(),
});
export type ClusterSelector = z.infer<typeof clusterSelector>;

export const ManagedClusterSet = defineKind({
  apiVersion,
  kind: 'ManagedClusterSet',
  plural: 'managedclustersets',
  namespaced: false,
  hasStatus: true,
  needsManagedFields: true,
  fields: {
    spec: z
      .object({
        clusterSelector: clusterSelector.nullish(),
        managedNamespaces: z.array(z.object({ name: z.string() })).nullish(),
      })
      .nullish(),
    status: z.object({ conditions }).optional(),
  },
});
export type ManagedClusterSet = ObjectOf<typeof ManagedClusterSet>;

/** Lets the Placements in its namespace choose from a set. */
export const ManagedClusterSetBinding = defineKind({
  apiVersion,
  kind: 'ManagedClusterSetBinding',
  plural: 'managedclustersetbindings',
  namespaced: true,
  hasStatus: true,
  fields: {
    spec: z.object({ clusterSet: z.string().optional() }).nullish(),
    status: z.object({ conditions }).optional(),
  },
});
export type ManagedClusterSetBinding = ObjectOf<typeof ManagedClusterSetBinding>;

export const BOUND = 'Bound';

/** Names the one exclusive set that a cluster is in. */
export const CLUSTER_SET_LABEL = 'cluster.open-cluster-management.io/clusterset';

export interface Membership<T> {
  readonly members: readonly T[];
  /** Why its selector cannot be read. The members are then unknown, which is not the same as none. */
  readonly fault?: string;
}

/** Tells which of `clusters` are in a set. They are indexed by label, so that many small sets cost one pass in all. */
export function membershipIn<T extends KubeObject>(clusters: readonly T[]): (set: ManagedClusterSet) => Membership<T> {
  const byLabel = new Map<string, T[]>();
  for (const cluster of clusters) {
    for (const [key, value] of Object.entries(cluster.metadata.labels ?? {})) {
      const bearers = byLabel.get(`${key}=${value}`);
      if (bearers) bearers.push(cluster);
      else byLabel.set(`${key}=${value}`, [cluster]);
    }
  }
  const bearing = (key: string, value: string) => byLabel.get(`${key}=${value}`) ?? [];

  return (set) => {
    const { selectorType, labelSelector } = set.spec?.clusterSelector ?? {};
    if (selectorType !== 'LabelSelector') return { members: bearing(CLUSTER_SET_LABEL, set.metadata.name) };
    if (!labelSelector) return { members: [] };
    const selector = labelSelector as LabelSelector;
    const fault = faultIn(selector, set);
    if (fault) return { members: [], fault };
    const candidates = Object.entries(selector.matchLabels ?? {})
      .map(([key, value]): readonly T[] => bearing(key, value))
      .reduce((fewest, bearers) => (bearers.length < fewest.length ? bearers : fewest), clusters);
    return { members: candidates.filter((cluster) => matchesSelector(cluster, selector)) };
  };
}

function faultIn(selector: LabelSelector, anyObject: KubeObject): string | undefined {
  try {
    matchesSelector(anyObject, selector);
    return undefined;
  } catch (error) {
    return (error as Error).message;
  }
}
