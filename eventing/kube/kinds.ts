import type {
  V1ConfigMap,
  V1Lease,
  V1Namespace,
  V1Secret,
  V1ServiceAccount,
} from '@kubernetes/client-node/dist/gen/models/all.js';
import * as z from 'zod';
import { stringMap } from './metadata.js';
import type { ObjectFrom } from './models.js';
import { defineKind } from './schema.js';
import type { Kind, ObjectOf } from './types.js';

const strings = z.array(z.string());

export const Namespace: Kind<Namespace> = defineKind<Namespace>({
  apiVersion: 'v1',
  kind: 'Namespace',
  plural: 'namespaces',
  namespaced: false,
  hasStatus: true,
});
export type Namespace = ObjectFrom<V1Namespace>;

export const ConfigMap: Kind<ConfigMap> = defineKind<ConfigMap>({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  plural: 'configmaps',
  namespaced: true,
  fields: { data: stringMap.optional() },
});
export type ConfigMap = ObjectFrom<V1ConfigMap>;

/** The values in `data` are base64. Write those, and not `stringData`, which is never read back. */
export const Secret: Kind<Secret> = defineKind<Secret>({
  apiVersion: 'v1',
  kind: 'Secret',
  plural: 'secrets',
  namespaced: true,
  fields: { type: z.string().optional(), data: stringMap.optional() },
});
export type Secret = ObjectFrom<V1Secret>;

export const ServiceAccount: Kind<ServiceAccount> = defineKind<ServiceAccount>({
  apiVersion: 'v1',
  kind: 'ServiceAccount',
  plural: 'serviceaccounts',
  namespaced: true,
});
export type ServiceAccount = ObjectFrom<V1ServiceAccount>;

export const KubeEvent = defineKind({ apiVersion: 'v1', kind: 'Event', plural: 'events', namespaced: true });

export const Lease: Kind<Lease> = defineKind<Lease>({
  apiVersion: 'coordination.k8s.io/v1',
  kind: 'Lease',
  plural: 'leases',
  namespaced: true,
  needsManagedFields: true,
  fields: {
    spec: z
      .object({
        holderIdentity: z.string().optional(),
        leaseDurationSeconds: z.int().optional(),
        leaseTransitions: z.int().optional(),
        acquireTime: z.iso.datetime({ offset: true }).optional(),
        renewTime: z.iso.datetime({ offset: true }).optional(),
      })
      .optional(),
  },
});
export type Lease = ObjectFrom<V1Lease>;

const policyRule = z.object({
  verbs: strings,
  apiGroups: strings.optional(),
  resources: strings.optional(),
  resourceNames: strings.optional(),
  nonResourceURLs: strings.optional(),
});
export type PolicyRule = z.infer<typeof policyRule>;

const subject = z.object({
  kind: z.string(),
  name: z.string(),
  apiGroup: z.string().optional(),
  namespace: z.string().optional(),
});
export type Subject = z.infer<typeof subject>;

/** The API group of roles and bindings, for a `roleRef`. */
export const RBAC_GROUP = 'rbac.authorization.k8s.io';

const role = { apiVersion: `${RBAC_GROUP}/v1`, fields: { rules: z.array(policyRule).nullish() } };
const binding = {
  apiVersion: `${RBAC_GROUP}/v1`,
  fields: {
    roleRef: z.object({ apiGroup: z.string().optional(), kind: z.string(), name: z.string() }),
    subjects: z.array(subject).nullish(),
  },
};

export const Role = defineKind({ ...role, kind: 'Role', plural: 'roles', namespaced: true });
export const ClusterRole = defineKind({ ...role, kind: 'ClusterRole', plural: 'clusterroles', namespaced: false });
export type Role = ObjectOf<typeof Role>;
export type ClusterRole = ObjectOf<typeof ClusterRole>;

export const RoleBinding = defineKind({ ...binding, kind: 'RoleBinding', plural: 'rolebindings', namespaced: true });
export const ClusterRoleBinding = defineKind({
  ...binding,
  kind: 'ClusterRoleBinding',
  plural: 'clusterrolebindings',
  namespaced: false,
});
export type RoleBinding = ObjectOf<typeof RoleBinding>;
export type ClusterRoleBinding = ObjectOf<typeof ClusterRoleBinding>;
