// Kinds that hubfn's own runtime does not read. They have types and no schema, so they weigh nothing in a bundle.
import type {
  V1CronJob,
  V1DaemonSet,
  V1Ingress,
  V1Job,
  V1LimitRange,
  V1NetworkPolicy,
  V1Node,
  V1PersistentVolumeClaim,
  V1Pod,
  V1PodDisruptionBudget,
  V1ResourceQuota,
  V1Service,
  V1StatefulSet,
} from '@kubernetes/client-node/dist/gen/models/all.js';
import type { ObjectFrom } from './models.js';
import { defineKind } from './schema.js';
import type { Kind, KubeObject } from './types.js';

/* @__NO_SIDE_EFFECTS__ */
function common<T extends KubeObject>(
  apiVersion: string,
  kind: string,
  plural: string,
  { namespaced = true, hasStatus = true } = {},
): Kind<T> {
  return defineKind<T>({ apiVersion, kind, plural, namespaced, hasStatus });
}

export type Pod = ObjectFrom<V1Pod>;
export const Pod: Kind<Pod> = common('v1', 'Pod', 'pods');

export type Service = ObjectFrom<V1Service>;
export const Service: Kind<Service> = common('v1', 'Service', 'services');

export type Node = ObjectFrom<V1Node>;
export const Node: Kind<Node> = common('v1', 'Node', 'nodes', { namespaced: false });

export type PersistentVolumeClaim = ObjectFrom<V1PersistentVolumeClaim>;
export const PersistentVolumeClaim: Kind<PersistentVolumeClaim> = common(
  'v1',
  'PersistentVolumeClaim',
  'persistentvolumeclaims',
);

export type ResourceQuota = ObjectFrom<V1ResourceQuota>;
export const ResourceQuota: Kind<ResourceQuota> = common('v1', 'ResourceQuota', 'resourcequotas');

export type LimitRange = ObjectFrom<V1LimitRange>;
export const LimitRange: Kind<LimitRange> = common('v1', 'LimitRange', 'limitranges', { hasStatus: false });

export type StatefulSet = ObjectFrom<V1StatefulSet>;
export const StatefulSet: Kind<StatefulSet> = common('apps/v1', 'StatefulSet', 'statefulsets');

export type DaemonSet = ObjectFrom<V1DaemonSet>;
export const DaemonSet: Kind<DaemonSet> = common('apps/v1', 'DaemonSet', 'daemonsets');

export type Job = ObjectFrom<V1Job>;
export const Job: Kind<Job> = common('batch/v1', 'Job', 'jobs');

export type CronJob = ObjectFrom<V1CronJob>;
export const CronJob: Kind<CronJob> = common('batch/v1', 'CronJob', 'cronjobs');

export type NetworkPolicy = ObjectFrom<V1NetworkPolicy>;
export const NetworkPolicy: Kind<NetworkPolicy> = common('networking.k8s.io/v1', 'NetworkPolicy', 'networkpolicies', {
  hasStatus: false,
});

export type Ingress = ObjectFrom<V1Ingress>;
export const Ingress: Kind<Ingress> = common('networking.k8s.io/v1', 'Ingress', 'ingresses');

export type PodDisruptionBudget = ObjectFrom<V1PodDisruptionBudget>;
export const PodDisruptionBudget: Kind<PodDisruptionBudget> = common(
  'policy/v1',
  'PodDisruptionBudget',
  'poddisruptionbudgets',
);
