import {
  addFinalizers,
  type Context,
  defineFunction,
  hasFinalizer,
  isDeleting,
  type KeyMapper,
  type Plan,
  remove,
  removeFinalizers,
  waitFor,
  warn,
} from 'hubfn';
import { RBAC_GROUP, RoleBinding } from 'hubfn/kinds';
import {
  ADDON_CLEANUP_FINALIZER,
  addonConfigOf,
  addonWorkPrefix,
  isPaused,
  KlusterletAddonConfig,
} from '../_ocm/addon-config.js';
import { byAddonNamespace, ClusterManagementAddOn, ManagedClusterAddOn } from '../_ocm/addon.js';
import { ACCEPTANCE_FIELDS, isAccepted, ManagedCluster, UNACCEPTED } from '../_ocm/cluster.js';
import { imageManifestAccess, imageCautions, imageManifestWatch } from '../_ocm/images.js';
import { named } from '../_ocm/metadata.js';
import { ManifestWork } from '../_ocm/work.js';
import { ADDONS, AGENT_GROUP } from './addons.js';
import { objectionToHub } from './current-hub.js';
import { BINDING_SUFFIX, readInstallation } from './installation.js';
import { revoke } from './registration.js';
import { ManagedClusterImageRegistry, pullSecretAccess, REGISTRY_LABEL } from './registry.js';
import { pause, render } from './render.js';
import { type Settings, settings } from './settings.js';
import { teardown } from './teardown.js';

const byWorkName: KeyMapper = ({ namespace, name }) =>
  name.startsWith(addonWorkPrefix(namespace)) ? { name: namespace } : undefined;

const OWN = ['list', 'create', 'patch', 'delete'] as const;
// Not `owns`: nothing is done to the children of a config that is gone, so a sweep need not look for orphans.
const DRIFT = ['update', 'delete'] as const;
// A hub's other works may be many times as large. These have no label to select by, so each page is screened by name.
const works = { kind: ManifestWork, nameContains: addonWorkPrefix('') };
const bindings = { kind: RoleBinding, nameSuffix: BINDING_SUFFIX };

export default defineFunction({
  name: 'addon-render',
  summary: "Renders each cluster's KlusterletAddonConfig into ManifestWorks, and tears them down in order",
  settings,
  for: {
    kind: ManagedCluster,
    fields: [
      ...ACCEPTANCE_FIELDS,
      'metadata.annotations',
      `metadata.labels[${REGISTRY_LABEL}]`,
      `metadata.finalizers[${ADDON_CLEANUP_FINALIZER}]`,
      'status.version',
    ],
  },
  watches: (settings) => [
    {
      kind: KlusterletAddonConfig,
      fields: ['spec', 'metadata.annotations', 'metadata.finalizers', 'status.ocpGlobalProxy'],
    },
    { ...works, events: DRIFT, key: byWorkName },
    { kind: ManagedClusterAddOn, events: DRIFT, key: byAddonNamespace(ADDONS) },
    { ...bindings, events: DRIFT },
    { kind: ManagedClusterImageRegistry, key: 'all' },
    imageManifestWatch(settings),
  ],
  access: (settings) => [
    { kind: KlusterletAddonConfig, verbs: ['patch', 'delete'] },
    { kind: ManagedCluster, verbs: ['patch'] },
    { ...works, verbs: OWN },
    { kind: ManagedClusterAddOn, verbs: [...OWN, 'patch/status'] },
    { ...bindings, verbs: OWN },
    { kind: ManagedClusterImageRegistry, optional: true },
    { kind: ClusterManagementAddOn, verbs: ['list'], optional: true },
    imageManifestAccess(settings),
    ...pullSecretAccess(settings),
  ],
  grants: ({ clusterRolePrefix }) => [
    {
      apiGroups: [RBAC_GROUP],
      resources: ['clusterroles'],
      resourceNames: ADDONS.map(({ name }) => clusterRolePrefix + name),
      verbs: ['bind'],
    },
    // What an owner reference with blockOwnerDeletion takes, where the API server enforces it as OpenShift's does.
    { apiGroups: [AGENT_GROUP], resources: [`${KlusterletAddonConfig.plural}/finalizers`], verbs: ['update'] },
  ],
  cautions: (settings) => [
    ...imageCautions(settings),
    "No function approves its add-ons' certificate requests. An administrator must, with kubectl certificate approve.",
    ...(settings.registryNamespaces
      ? []
      : ['It can get any Secret by name, as a ManagedClusterImageRegistry may be anywhere. Set registryNamespaces.']),
  ],
  subject: addonConfigOf,

  async plan({ name }, context) {
    const [cluster, configs] = await Promise.all([
      context.kube.get(ManagedCluster, { name }),
      context.kube.list(KlusterletAddonConfig, { namespace: name }),
    ]);
    const config = named(configs, name);
    const ignored = configs
      .filter((other) => other !== config)
      .map(({ metadata }) =>
        warn(`KlusterletAddonConfig ${name}/${metadata.name} is ignored. Name it ${name}, after its namespace.`),
      );
    return [ignored, await planCluster(cluster, config, context)];
  },
});

async function planCluster(
  cluster: ManagedCluster | undefined,
  config: KlusterletAddonConfig | undefined,
  context: Context<Settings>,
): Promise<Plan> {
  if (!config) return [removeFinalizers(cluster, [ADDON_CLEANUP_FINALIZER], 'it has no KlusterletAddonConfig')];
  if (isDeleting(config)) return teardown(cluster, config, context);
  const { name } = config.metadata;
  if (!cluster) return [waitFor(`ManagedCluster ${name} to be created`)];
  if (isDeleting(cluster)) return detach(cluster, config, context);
  if (!isAccepted(cluster)) {
    // Its works stay as they are, so that its agent, which can still read them, learns no newer pull secret.
    return [revoke((await readInstallation(context.kube, name)).addons), waitFor(UNACCEPTED)];
  }

  const objection = await objectionToHub(context);
  if (objection) return [warn(objection)];
  return isPaused(config) ? pause(cluster, config, context) : render(cluster, config, context);
}

async function detach(
  cluster: ManagedCluster,
  config: KlusterletAddonConfig,
  context: Context<Settings>,
): Promise<Plan> {
  if (!hasFinalizer(config, ADDON_CLEANUP_FINALIZER) && (await objectionToHub(context))) {
    return [removeFinalizers(cluster, [ADDON_CLEANUP_FINALIZER], 'nothing was rendered for it')];
  }
  const reason = 'its cluster is being detached';
  return [addFinalizers(config, [ADDON_CLEANUP_FINALIZER], reason), remove(config, reason)];
}
