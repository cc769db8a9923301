import {
  type Context,
  create,
  describe,
  isDeleting,
  type KubeObject,
  note,
  objectOf,
  type Plan,
  remove,
  setAnnotations,
  TerminalError,
  waitFor,
  warn,
} from 'hubfn';
import { type AddonSwitch, isEnabled, KlusterletAddonConfig } from '../_ocm/addon-config.js';
import { ADDON_NAMESPACE, ClusterManagementAddOn, ManagedClusterAddOn } from '../_ocm/addon.js';
import { isAccepted, type ManagedCluster, UNACCEPTED } from '../_ocm/cluster.js';
import { type ImageKey, type ImageSettings, readImages, sameRelease } from '../_ocm/images.js';
import { isTrue, named } from '../_ocm/metadata.js';
import { LOCAL_CLUSTER, nodeSelectionOf } from '../_ocm/node-selector.js';
import { proxyFor } from '../_ocm/proxy.js';
import { hostingClusterOf } from './hosting.js';
import { mirrorOf } from './mirror.js';
import { mergeValues, ownValues, type Values, VALUES_ANNOTATION } from './values.js';

interface Addon {
  readonly name: string;
  readonly switch: AddonSwitch;
  /** It can run on a hosting cluster. */
  readonly hostable: boolean;
  readonly imageKeys: readonly ImageKey[];
}

const ADDONS: readonly Addon[] = [
  {
    name: 'application-manager',
    switch: 'applicationManager',
    hostable: false,
    imageKeys: ['multicluster_operators_subscription'],
  },
  {
    name: 'cert-policy-controller',
    switch: 'certPolicyController',
    hostable: true,
    imageKeys: ['cert_policy_controller'],
  },
  {
    name: 'config-policy-controller',
    switch: 'policyController',
    hostable: true,
    imageKeys: ['config_policy_controller', 'kube_rbac_proxy'],
  },
  {
    name: 'governance-policy-framework',
    switch: 'policyController',
    hostable: true,
    imageKeys: ['governance_policy_framework_addon', 'kube_rbac_proxy'],
  },
  { name: 'search-collector', switch: 'searchCollector', hostable: false, imageKeys: ['search_collector'] },
];

const RETIRED = { name: 'iam-policy-controller' };

/** Every add-on that this function touches. */
export const KNOWN_ADDONS: readonly { readonly name: string }[] = [...ADDONS, RETIRED];

const HOSTING_ANNOTATION = 'addon.open-cluster-management.io/hosting-cluster-name';

export interface AddonInputs {
  readonly cluster: ManagedCluster;
  readonly config: KlusterletAddonConfig;
  readonly present: readonly KubeObject[];
  readonly managers: readonly ClusterManagementAddOn[];
}

export async function planAddons(inputs: AddonInputs, { kube, settings }: Context<ImageSettings>): Promise<Plan> {
  const { cluster, config, present, managers } = inputs;
  const keeperOf = ({ name }: { name: string }) =>
    named(managers, name)?.spec?.installStrategy?.type === 'Placements'
      ? 'Placements install it'
      : otherControllerOf(named(present, name));
  const ours = ADDONS.filter((addon) => !keeperOf(addon));
  const enabled = ours.filter((addon) => isEnabled(config, addon.switch));

  // An add-on's manager answers it with works and bindings, and its values may hold a proxy's password.
  const accepted = isAccepted(cluster);

  const nodeSelector = nodeSelectorOf(cluster);
  const mirror = enabled.length > 0 ? mirrorOf(cluster) : undefined;
  const keysOf = (addon: Addon) => (mirror ? addon.imageKeys : []);
  const images = await readImages(kube, settings, enabled.flatMap(keysOf), sameRelease);

  function switchOn(addon: Addon): Plan {
    if (!accepted) return [];
    // Without its override it would pull from a registry that the cluster may have no way to reach.
    const lacking = images.lacking(keysOf(addon));
    if (lacking) return [waitFor(`${addon.name}'s ${lacking}`)];
    const imageOverrides = mirror && images.pick(addon.imageKeys, mirror);
    const values = { imageOverrides, nodeSelector, proxyConfig: proxyFor(config, addon.switch) };
    const live = named(present, addon.name);
    return live ? update(live, values) : [create(newAddon(addon, cluster, values), `${addon.switch} is switched on`)];
  }

  return [
    accepted || enabled.length === 0 ? undefined : waitFor(UNACCEPTED),
    ours.map((addon) =>
      enabled.includes(addon) ? switchOn(addon) : remove(named(present, addon.name), `${addon.switch} is switched off`),
    ),
    keeperOf(RETIRED) ? undefined : remove(named(present, RETIRED.name), 'this add-on is retired'),
    KNOWN_ADDONS.filter(keeperOf).map((addon) => note(`${addon.name} is left alone, since ${keeperOf(addon) ?? ''}`)),
  ];
}

/** The Go controller marks nothing, so the switch rules an add-on unless an owner reference gives it to another. */
function otherControllerOf(addon: KubeObject | undefined): string | undefined {
  // OCM's add-on manager makes the ClusterManagementAddOn the owner of every add-on, whoever created it.
  const expected = [KlusterletAddonConfig.kind, ClusterManagementAddOn.kind];
  const owner = addon?.metadata.ownerReferences?.find(({ kind, controller }) => controller && !expected.includes(kind));
  return owner && `${owner.kind} ${owner.name} controls it`;
}

function nodeSelectorOf(cluster: ManagedCluster): Values['nodeSelector'] {
  const { nodeSelector, fault } = isTrue(cluster.metadata.labels?.[LOCAL_CLUSTER]) ? nodeSelectionOf(cluster) : {};
  if (fault) throw new TerminalError(fault);
  return nodeSelector;
}

function newAddon({ name, hostable }: Addon, cluster: ManagedCluster, values: Values): KubeObject {
  const namespace = cluster.metadata.name;
  const host = hostable ? hostingClusterOf(cluster) : undefined;
  const annotations = { ...ownValues(values), ...(host && { [HOSTING_ANNOTATION]: host }) };
  return objectOf(
    ManagedClusterAddOn,
    { namespace, name, ...(Object.keys(annotations).length > 0 && { annotations }) },
    { spec: { installNamespace: host ? `klusterlet-${namespace}` : ADDON_NAMESPACE } },
  );
}

/** Only its values change. To move an add-on into or out of hosted mode, delete it. */
function update(live: KubeObject, values: Values): Plan {
  if (isDeleting(live)) return [waitFor(`the old ${describe(live)} to go`)];
  const annotations = mergeValues(live.metadata.annotations ?? {}, values);
  if (annotations) return [setAnnotations(live, annotations, "the cluster's proxy, image mirrors and node selector")];
  return [
    warn(
      `${describe(live)}: annotation ${VALUES_ANNOTATION} is not a JSON object of Helm values, ` +
        'so its proxy, images and node selector cannot be kept up to date. Correct the annotation or remove it.',
    ),
  ];
}
