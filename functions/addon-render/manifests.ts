import { type KubeObject, objectOf } from 'hubfn';
import { ClusterRole, ClusterRoleBinding, Deployment, Namespace, Secret, ServiceAccount } from 'hubfn/kinds';
import type { KlusterletAddonConfig } from '../_ocm/addon-config.js';
import { ADDON_NAMESPACE } from '../_ocm/addon.js';
import { proxyFor } from '../_ocm/proxy.js';
import { clusterRoleRef } from '../_ocm/rbac.js';
import { type Addon, ADDONS, AGENT_GROUP, OPERATOR, OPERATOR_IMAGE_KEY } from './addons.js';

// Manifests are compared exactly with what the server returns, so no field in one may be `undefined`.

/** What all of one cluster's add-on pods have in common. */
export interface Pods {
  readonly images: (keys: readonly string[]) => Record<string, string>;
  readonly pullSecret?: Secret;
  readonly nodeSelector?: Record<string, string>;
}

const CustomResourceDefinition = { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition' };

const OPERATOR_ROLE = `open-cluster-management:${OPERATOR}`;
const PULL_POLICY = 'IfNotPresent';

const pluralOf = ({ kind }: Addon) => `${kind.toLowerCase()}s`;

/** The same for every cluster. */
export const CRD_MANIFESTS: readonly KubeObject[] = [
  ...ADDONS.map(crdOf),
  objectOf(
    ClusterRole,
    {
      name: 'open-cluster-management:klusterlet-addon-admin-aggregate-clusterrole',
      labels: { 'rbac.authorization.k8s.io/aggregate-to-admin': 'true' },
    },
    {
      rules: [
        {
          apiGroups: [AGENT_GROUP],
          resources: ADDONS.map(pluralOf),
          verbs: ['get', 'list', 'watch', 'create', 'update', 'patch', 'delete'],
        },
      ],
    },
  ),
];

function crdOf(addon: Addon): KubeObject {
  const { kind } = addon;
  const plural = pluralOf(addon);
  // The operator hands the spec to a Helm chart, whose values are its own business.
  const open = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
  const schema = { openAPIV3Schema: { type: 'object', properties: { spec: open, status: open } } };
  const spec = {
    group: AGENT_GROUP,
    names: { kind, listKind: `${kind}List`, plural, singular: kind.toLowerCase() },
    scope: 'Namespaced',
    versions: [{ name: 'v1', served: true, storage: true, subresources: { status: {} }, schema }],
  };
  return objectOf(CustomResourceDefinition, { name: `${plural}.${AGENT_GROUP}` }, { spec });
}

const NAMESPACE = objectOf(Namespace, {
  name: ADDON_NAMESPACE,
  annotations: { 'workload.openshift.io/allowed': 'management' },
});

const OPERATOR_RULES = [
  { apiGroups: ['*'], resources: ['*'], verbs: ['*'] },
  { nonResourceURLs: ['*'], verbs: ['*'] },
];

export function operatorManifests(cluster: string, pods: Pods, watchNamespace: string): KubeObject[] {
  const labels = { app: cluster };
  const operator = { namespace: ADDON_NAMESPACE, name: OPERATOR };
  const subjects = [{ kind: ServiceAccount.kind, ...operator }];
  return [
    NAMESPACE,
    objectOf(ClusterRole, { name: OPERATOR_ROLE, labels }, { rules: OPERATOR_RULES }),
    objectOf(ClusterRoleBinding, { name: OPERATOR_ROLE, labels }, { roleRef: clusterRoleRef(OPERATOR_ROLE), subjects }),
    objectOf(ServiceAccount, { ...operator, labels }),
    ...(pods.pullSecret ? [copyOf(pods.pullSecret)] : []),
    objectOf(Deployment, { ...operator, labels }, { spec: operatorSpec(pods, watchNamespace) }),
  ];
}

function copyOf({ metadata: { name }, type, data = {} }: Secret): KubeObject {
  return objectOf(Secret, { namespace: ADDON_NAMESPACE, name }, { type, data });
}

function operatorSpec({ images, pullSecret, nodeSelector }: Pods, watchNamespace: string): object {
  const labels = { name: OPERATOR };
  const container = {
    name: OPERATOR,
    image: images([OPERATOR_IMAGE_KEY])[OPERATOR_IMAGE_KEY],
    imagePullPolicy: PULL_POLICY,
    env: [
      { name: 'WATCH_NAMESPACE', value: watchNamespace },
      { name: 'OPERATOR_NAME', value: OPERATOR },
      { name: 'POD_NAME', valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } },
    ],
  };
  return {
    selector: { matchLabels: labels },
    template: {
      metadata: {
        labels,
        annotations: { 'target.workload.openshift.io/management': '{"effect": "PreferredDuringScheduling"}' },
      },
      spec: {
        serviceAccountName: OPERATOR,
        containers: [container],
        tolerations: [{ key: 'node-role.kubernetes.io/infra', operator: 'Exists', effect: 'NoSchedule' }],
        ...(nodeSelector && { nodeSelector }),
        ...(pullSecret && { imagePullSecrets: [{ name: pullSecret.metadata.name }] }),
      },
    },
  };
}

export function addonManifest(addon: Addon, config: KlusterletAddonConfig, pods: Pods): KubeObject {
  const { images, pullSecret, nodeSelector } = pods;
  const cluster = config.metadata.name;
  const name = `klusterlet-addon-${addon.short}`;
  const proxyConfig = addon.switch && proxyFor(config, addon.switch);
  const spec = {
    fullnameOverride: name,
    clusterName: cluster,
    clusterNamespace: cluster,
    hubKubeconfigSecret: `${addon.name}-hub-kubeconfig`,
    global: {
      imagePullPolicy: PULL_POLICY,
      imageOverrides: images(addon.imageKeys),
      ...(pullSecret && { imagePullSecret: pullSecret.metadata.name }),
      ...(nodeSelector && { nodeSelector }),
      ...(proxyConfig && { proxyConfig }),
    },
    ...addon.spec,
  };
  const type = { apiVersion: `${AGENT_GROUP}/v1`, kind: addon.kind };
  return objectOf(type, { namespace: ADDON_NAMESPACE, name, labels: { app: cluster } }, { spec });
}
