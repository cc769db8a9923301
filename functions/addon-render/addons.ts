import { type AddonSwitch, isEnabled, type KlusterletAddonConfig } from '../_ocm/addon-config.js';
import type { ImageKey } from '../_ocm/images.js';

export interface Addon {
  /** The name of its ManagedClusterAddOn. */
  readonly name: string;
  /** How the names of its work and its object end. */
  readonly short: string;
  /** The kind that the add-on operator installs it from. */
  readonly kind: string;
  /** Without a switch it is always on. */
  readonly switch?: AddonSwitch;
  readonly imageKeys: readonly ImageKey[];
  readonly displayName: string;
  readonly description: string;
  /** Fields that only this add-on's object has. */
  readonly spec?: object;
}

export const AGENT_GROUP = 'agent.open-cluster-management.io';
export const OPERATOR = 'klusterlet-addon-operator';
export const OPERATOR_IMAGE_KEY = 'klusterlet_addon_operator';

export const ADDONS: readonly Addon[] = [
  {
    name: 'application-manager',
    short: 'appmgr',
    kind: 'ApplicationManager',
    switch: 'applicationManager',
    imageKeys: ['multicluster_operators_subscription'],
    displayName: 'Application Manager',
    description: 'Deploys the applications that the cluster subscribes to.',
  },
  {
    name: 'cert-policy-controller',
    short: 'certpolicyctrl',
    kind: 'CertPolicyController',
    switch: 'certPolicyController',
    imageKeys: ['cert_policy_controller'],
    displayName: 'Cert Policy Controller',
    description: "Checks the cluster's certificates against certificate policies.",
  },
  {
    name: 'iam-policy-controller',
    short: 'iampolicyctrl',
    kind: 'IAMPolicyController',
    switch: 'iamPolicyController',
    imageKeys: ['iam_policy_controller'],
    displayName: 'IAM Policy Controller',
    description: "Checks the cluster's role bindings against IAM policies.",
  },
  {
    name: 'policy-controller',
    short: 'policyctrl',
    kind: 'PolicyController',
    switch: 'policyController',
    imageKeys: [
      'config_policy_controller',
      'governance_policy_spec_sync',
      'governance_policy_status_sync',
      'governance_policy_template_sync',
    ],
    displayName: 'Policy Controller',
    description: "Brings the hub's policies to the cluster and reports its compliance.",
    spec: { postDeleteJobServiceAccount: OPERATOR },
  },
  {
    name: 'search-collector',
    short: 'search',
    kind: 'SearchCollector',
    switch: 'searchCollector',
    imageKeys: ['search_collector'],
    displayName: 'Search Collector',
    description: "Sends the cluster's resources to the hub's search index.",
  },
  {
    name: 'work-manager',
    short: 'workmgr',
    kind: 'WorkManager',
    imageKeys: ['multicloud_manager'],
    displayName: 'Work Manager',
    description: "Carries out the hub's actions and views on the cluster, and reports its details.",
    spec: { clusterLabels: {} },
  },
];

export function isWanted(addon: Addon, config: KlusterletAddonConfig): boolean {
  return !addon.switch || isEnabled(config, addon.switch);
}
