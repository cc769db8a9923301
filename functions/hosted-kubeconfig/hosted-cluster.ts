import * as z from 'zod';
import { conditionOf, defineKind, type ObjectOf } from 'hubfn';
import { conditions } from 'hubfn/kinds';

export const HostedCluster = defineKind({
  apiVersion: 'hypershift.openshift.io/v1beta1',
  kind: 'HostedCluster',
  plural: 'hostedclusters',
  namespaced: true,
  hasStatus: true,
  fields: { status: z.object({ conditions }).optional() },
});
export type HostedCluster = ObjectOf<typeof HostedCluster>;

export const NAMESPACE_PREFIX = 'klusterlet-';
export const MANAGED_CLUSTER_NAME = 'cluster.open-cluster-management.io/managedcluster-name';

export const discoverySettings = z
  .strictObject({ hostingCluster: z.string().min(1).optional(), prefix: z.string().optional() })
  .refine(({ hostingCluster, prefix }) => (prefix ?? hostingCluster) !== undefined, {
    error: "Set hostingCluster to the add-on's --cluster-name, or prefix to its discoveryPrefix.",
  });
export type Discovery = z.infer<typeof discoverySettings> | undefined;

/** Where the HyperShift add-on writes this cluster's secret. Names cannot be parsed back, so compute and compare. */
export function targetNamespace({ metadata }: HostedCluster, discovery: Discovery): string {
  const annotated = metadata.annotations?.[MANAGED_CLUSTER_NAME] ?? '';
  if (!discovery) return NAMESPACE_PREFIX + (annotated || metadata.name);
  const prefix = discovery.prefix ?? discovery.hostingCluster;
  return NAMESPACE_PREFIX + (prefix ? `${prefix}-` : '') + metadata.name;
}

export function byTarget(clusters: readonly HostedCluster[], discovery: Discovery): Map<string, HostedCluster[]> {
  const groups = new Map<string, HostedCluster[]>();
  for (const cluster of clusters) {
    const target = targetNamespace(cluster, discovery);
    const group = groups.get(target) ?? [];
    groups.set(target, group);
    group.push(cluster);
  }
  return groups;
}

/** The add-on writes no secret before this holds. */
export function isAvailable(cluster: HostedCluster): boolean {
  const available = conditionOf(cluster, 'Available');
  return available?.status === 'True' && available.reason === 'AsExpected';
}
