import { objectOf } from 'hubfn';
import { ConfigMap } from 'hubfn/kinds';

export const IMAGE_KEYS = [
  'klusterlet_addon_operator',
  'multicluster_operators_subscription',
  'cert_policy_controller',
  'iam_policy_controller',
  'config_policy_controller',
  'governance_policy_spec_sync',
  'governance_policy_status_sync',
  'governance_policy_template_sync',
  'governance_policy_framework_addon',
  'kube_rbac_proxy',
  'search_collector',
  'multicloud_manager',
];

/** Holds `registry.example/acm/<key>:<version>` for each key. */
export const imageManifest = (version = '2.4.9', { keys = IMAGE_KEYS, namespace = 'ocm' } = {}) =>
  objectOf(
    ConfigMap,
    {
      namespace,
      name: `images-${version}`,
      labels: { 'ocm-configmap-type': 'image-manifest', 'ocm-release-version': version },
    },
    { data: Object.fromEntries(keys.map((key) => [key, `registry.example/acm/${key}:${version}`])) },
  );

export const PAUSED = { annotations: { 'klusterletaddonconfig-pause': 'True' } };

export const inEast = (name) => ({ namespace: 'east', name });

export const namesOf = async (kube, kind) =>
  (await kube.list(kind, { namespace: 'east' })).map(({ metadata }) => metadata.name);

/** A view of `kube` that notes each read, such as `get Secret east/token`, and fails those of the `broken` kind. */
export function spyOn(kube, broken = undefined) {
  const reads = [];
  const noting = (verb) => (kind, where, options) => {
    reads.push([verb, kind.kind, [where?.namespace, where?.name].filter(Boolean).join('/')].join(' ').trim());
    return kind === broken ? Promise.reject(new Error('unreadable')) : kube[verb](kind, where, options);
  };
  const writer = Object.fromEntries(['create', 'patch', 'delete'].map((verb) => [verb, kube[verb].bind(kube)]));
  return { ...writer, get: noting('get'), list: noting('list'), reads };
}
