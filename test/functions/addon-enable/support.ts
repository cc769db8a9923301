import { objectOf } from 'hubfn';
import { Secret } from 'hubfn/kinds';
import { ClusterManagementAddOn, ManagedClusterAddOn } from '../../../functions/_ocm/addon.js';
import { imageManifest, inEast } from '../../support/addons.js';
import { addonConfig, cluster, namespace } from '../../support/fixtures.js';
import { memoryHub } from '../../support/memory.js';

export const VALUES = 'addon.open-cluster-management.io/values';
export const ALL = ['applicationManager', 'certPolicyController', 'policyController', 'searchCollector'];
export const ALL_ADDONS = [
  'application-manager',
  'cert-policy-controller',
  'config-policy-controller',
  'governance-policy-framework',
  'search-collector',
];

export const HOSTED = {
  'import.open-cluster-management.io/klusterlet-deploy-mode': 'Hosted',
  'import.open-cluster-management.io/hosting-cluster-name': 'host',
  'addon.open-cluster-management.io/enable-hosted-mode-addons': 'TRUE',
};

export const mirrors = (...pairs) => ({
  'open-cluster-management.io/image-registries': JSON.stringify({
    registries: pairs.map(([source, mirror]) => ({ source, mirror })),
  }),
});

export const manager = (name, type) =>
  objectOf(ClusterManagementAddOn, { name }, { spec: { installStrategy: { type } } });

export const installConfig = (text, key = 'install-config.yaml') =>
  objectOf(Secret, inEast('east-install-config'), { data: { [key]: btoa(text) } });

/** `metadata` is the cluster's. A `config` of null leaves it without one. */
export const hubWith = ({ metadata = {}, config = addonConfig('east', ALL), others = [] } = {}) =>
  memoryHub([namespace('east'), cluster('east', { metadata }), imageManifest('2.15.0'), config ?? [], others].flat());

export const valuesOf = async (kube, name = 'search-collector') =>
  (await kube.get(ManagedClusterAddOn, inEast(name))).metadata.annotations?.[VALUES];
