import * as z from 'zod';
import {
  conditionOf,
  defineKind,
  type KubeObject,
  objectOf,
  type ObjectOf,
  patch,
  type Plan,
  setLabels,
  withConditions,
} from 'hubfn';
import { conditions } from 'hubfn/kinds';
import { CLUSTER_SET_LABEL } from '../_ocm/cluster-set.js';
import { AVAILABLE, CLUSTER_NAME_LABEL, JOINED, type ManagedCluster } from '../_ocm/cluster.js';

/** Shows a cluster to tools that know nothing of OCM. */
export const ClusterProfile = defineKind({
  apiVersion: 'multicluster.x-k8s.io/v1alpha1',
  kind: 'ClusterProfile',
  plural: 'clusterprofiles',
  namespaced: true,
  hasStatus: true,
  fields: {
    spec: z.object({ displayName: z.string().optional(), clusterManager: z.object({ name: z.string() }) }),
    status: z
      .object({
        conditions,
        version: z.object({ kubernetes: z.string().optional() }).optional(),
        properties: z.array(z.object({ name: z.string(), value: z.string() })).nullish(),
      })
      .optional(),
  },
});
export type ClusterProfile = ObjectOf<typeof ClusterProfile>;

const MANAGER = 'open-cluster-management';

/** Each condition of a profile, and the cluster's that it repeats. */
export const CONDITION_SOURCES = { ControlPlaneHealthy: AVAILABLE, Joined: JOINED };

/** By the one field that the API server lets nobody edit. */
export function isOurs({ spec }: ClusterProfile): boolean {
  return spec.clusterManager.name === MANAGER;
}

export function clusterNameOf({ metadata }: ClusterProfile): string {
  return metadata.labels?.[CLUSTER_NAME_LABEL] || metadata.name;
}

export function newProfile(namespace: string, cluster: ManagedCluster): KubeObject {
  const { name } = cluster.metadata;
  const spec = { displayName: name, clusterManager: { name: MANAGER } };
  return objectOf(ClusterProfile, { namespace, name, labels: labelsFor(cluster) }, { spec });
}

/** Add-ons write to a profile too, so all but these fields are left as they are. */
export function describeCluster(profile: ClusterProfile, cluster: ManagedCluster, now: Date): Plan {
  const repeated = Object.entries(CONDITION_SOURCES).flatMap(([type, source]) => {
    const found = conditionOf(cluster, source);
    return found ? { type, status: found.status, reason: found.reason, message: found.message ?? '' } : [];
  });
  // One claim without a name or a value would make the API server refuse the whole status.
  const claims = (cluster.status?.clusterClaims ?? []).flatMap(({ name, value }) =>
    name && value ? { name, value } : [],
  );
  const status = {
    version: { kubernetes: cluster.status?.version?.kubernetes || null },
    properties: claims,
    conditions: withConditions(profile.status?.conditions, repeated, now),
  };
  return [
    setLabels(profile, labelsFor(cluster), 'the labels of its cluster'),
    patch(profile, { status }, 'the status of its cluster', { subresource: 'status' }),
  ];
}

function labelsFor({ metadata }: ManagedCluster): Record<string, string> {
  return {
    'x-k8s.io/cluster-manager': MANAGER,
    'multicluster.x-k8s.io/clusterset': metadata.labels?.[CLUSTER_SET_LABEL] ?? '',
    [CLUSTER_NAME_LABEL]: metadata.name,
  };
}
