// Kinds that hubfn's own runtime does not read. They have types and no schema, so they weigh nothing in a bundle.
import type * as k8s from '@kubernetes/client-node';
import type { BodyOf } from './models.js';
import { defineKind } from './schema.js';
import type { Kind, KubeObject, ObjectOf } from './types.js';

/* @__NO_SIDE_EFFECTS__ */
function common<Model>(
  apiVersion: string,
  kind: string,
  plural: string,
  { namespaced = true, hasStatus = true } = {},
): Kind<KubeObject & BodyOf<Model>> {
  return defineKind<BodyOf<Model> & object>({ apiVersion, kind, plural, namespaced, hasStatus });
}

export const Pod = common<k8s.V1Pod>('v1', 'Pod', 'pods');
export type Pod = ObjectOf<typeof Pod>;

export const Service = common<k8s.V1Service>('v1', 'Service', 'services');
export type Service = ObjectOf<typeof Service>;

export const Node = common<k8s.V1Node>('v1', 'Node', 'nodes', { namespaced: false });
export type Node = ObjectOf<typeof Node>;

export const PersistentVolumeClaim = common<k8s.V1PersistentVolumeClaim>(
  'v1',
  'PersistentVolumeClaim',
  'persistentvolumeclaims',
);
export type PersistentVolumeClaim = ObjectOf<typeof PersistentVolumeClaim>;

export const ResourceQuota = common<k8s.V1ResourceQuota>('v1', 'ResourceQuota', 'resourcequotas');
export type ResourceQuota = ObjectOf<typeof ResourceQuota>;

export const LimitRange = common<k8s.V1LimitRange>('v1', 'LimitRange', 'limitranges', { hasStatus: false });
export type LimitRange = ObjectOf<typeof LimitRange>;

export const StatefulSet = common<k8s.V1StatefulSet>('apps/v1', 'StatefulSet', 'statefulsets');
export type StatefulSet = ObjectOf<typeof StatefulSet>;

export const DaemonSet = common<k8s.V1DaemonSet>('apps/v1', 'DaemonSet', 'daemonsets');
export type DaemonSet = ObjectOf<typeof DaemonSet>;

export const Job = common<k8s.V1Job>('batch/v1', 'Job', 'jobs');
export type Job = ObjectOf<typeof Job>;

export const CronJob = common<k8s.V1CronJob>('batch/v1', 'CronJob', 'cronjobs');
export type CronJob = ObjectOf<typeof CronJob>;

export const NetworkPolicy = common<k8s.V1NetworkPolicy>('networking.k8s.io/v1', 'NetworkPolicy', 'networkpolicies', {
  hasStatus: false,
});
export type NetworkPolicy = ObjectOf<typeof NetworkPolicy>;

export const Ingress = common<k8s.V1Ingress>('networking.k8s.io/v1', 'Ingress', 'ingresses');
export type Ingress = ObjectOf<typeof Ingress>;

export const PodDisruptionBudget = common<k8s.V1PodDisruptionBudget>(
  'policy/v1',
  'PodDisruptionBudget',
  'poddisruptionbudgets',
);
export type PodDisruptionBudget = ObjectOf<typeof PodDisruptionBudget>;
