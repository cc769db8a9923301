import { type KubeObject, objectOf } from 'hubfn';
import { ConfigMap } from 'hubfn/kinds';
import { ManagedClusterSet } from '../cluster-set.js';

const VERSION = '2.4.9';

const IMAGE_KEYS = [
  'cert_policy_controller',
  'config_policy_controller',
  'governance_policy_framework_addon',
  'governance_policy_spec_sync',
  'governance_policy_status_sync',
  'governance_policy_template_sync',
  'iam_policy_controller',
  'klusterlet_addon_operator',
  'kube_rbac_proxy',
  'multicloud_manager',
  'multicluster_operators_subscription',
  'search_collector',
];

/** All that the hub holds without `--state`: enough for a user's own cluster file to render as it is. */
export const SAMPLE_IMAGE_MANIFEST = objectOf(
  ConfigMap,
  {
    namespace: 'open-cluster-management',
    name: `sample-image-manifest-${VERSION}`,
    labels: { 'ocm-configmap-type': 'image-manifest', 'ocm-release-version': VERSION },
  },
  {
    data: Object.fromEntries(
      IMAGE_KEYS.map((key) => [key, `registry.example.com/ocm/${key.replaceAll('_', '-')}:${VERSION}`]),
    ),
  },
);

const DEFAULT_SETS = Object.entries({
  default: { selectorType: 'ExclusiveClusterSetLabel' },
  global: { selectorType: 'LabelSelector', labelSelector: {} },
} as const).map(([name, clusterSelector]) => objectOf(ManagedClusterSet, { name }, { spec: { clusterSelector } }));

/** What every hub has and few repositories hold, less what `objects` hold already. */
export function givensBeside(objects: readonly KubeObject[]): KubeObject[] {
  const hasImages = objects.some(({ metadata }) => metadata.labels?.['ocm-configmap-type'] === 'image-manifest');
  const sets = objects.filter(({ kind }) => kind === ManagedClusterSet.kind).map(({ metadata }) => metadata.name);
  return [
    ...(hasImages ? [] : [SAMPLE_IMAGE_MANIFEST]),
    ...DEFAULT_SETS.filter(({ metadata }) => !sets.includes(metadata.name)),
  ];
}
