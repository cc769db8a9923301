import {
  addFinalizers,
  byName,
  byNamespace,
  type Context,
  defineFunction,
  everyKey,
  isDeleting,
  type KeyOf,
  may,
  on,
  type Plan,
  RBAC_GROUP,
  READ,
  remove,
  removeFinalizers,
  RoleBinding,
  waitFor,
  warn,
} from '../../eventing/api/index.js';
import {
  ADDON_CLEANUP_FINALIZER,
  addonConfigRef,
  addonWorkPrefix,
  isPaused,
  KlusterletAddonConfig,
} from '../_ocm/addon-config.js';
import { byAddonNamespace, ManagedClusterAddOn } from '../_ocm/addon.js';
import { ManagedCluster } from '../_ocm/cluster.js';
import { imageManifestAccess, imageManifestCautions, imageManifestWatch } from '../_ocm/images.js';
import { named } from '../_ocm/metadata.js';
import { ManifestWork } from '../_ocm/work.js';
import { ADDONS, AGENT_GROUP } from './addons.js';
import { BINDING_SUFFIX } from './installation.js';
import { ManagedClusterImageRegistry, pullSecretAccess } from './registry.js';
import { pause, render } from './render.js';
import { type Settings, settings } from './settings.js';
import { teardown } from './teardown.js';

const byWorkName: KeyOf = ({ namespace = '', name }) =>
  name.startsWith(addonWorkPrefix(namespace)) ? namespace : undefined;

const OWN = ['list', 'create', 'patch', 'delete'] as const;
// Nothing is done to the children of a config that is gone, so a sweep needs no keys from them.
const children = { verbs: ['update', 'delete'], swept: false } as const;
const bindings = { nameSuffix: BINDING_SUFFIX };

export default defineFunction({
  name: 'addon-render',
  summary: "Renders each cluster's KlusterletAddonConfig into ManifestWorks, and tears them down in order",
  byDefault: true,
  settings,
  watches: (settings) => [
    on(KlusterletAddonConfig, byNamespace),
    on(ManagedCluster, byName),
    on(ManifestWork, byWorkName, children),
    on(ManagedClusterAddOn, byAddonNamespace(ADDONS), children),
    on(RoleBinding, byNamespace, { ...bindings, ...children }),
    on(ManagedClusterImageRegistry, everyKey, { swept: false }),
    imageManifestWatch(settings),
  ],
  access: (settings) => [
    may(KlusterletAddonConfig, [...READ, 'patch', 'delete']),
    may(ManagedCluster, [...READ, 'patch']),
    may(ManifestWork, OWN),
    may(ManagedClusterAddOn, [...OWN, 'patch/status']),
    may(RoleBinding, OWN, bindings),
    may(ManagedClusterImageRegistry, READ, { optional: true }),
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
    ...imageManifestCautions(settings),
    ...(settings.registryNamespaces
      ? []
      : ['It can get any Secret by name, as a ManagedClusterImageRegistry may be anywhere. Set registryNamespaces.']),
  ],
  subject: addonConfigRef,

  async plan(name, context) {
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
  if (!cluster) return [waitFor(`ManagedCluster ${config.metadata.name} to be created`)];
  if (isDeleting(cluster)) {
    const reason = 'its cluster is being detached';
    return [addFinalizers(config, [ADDON_CLEANUP_FINALIZER], reason), remove(config, reason)];
  }
  return isPaused(config) ? pause(cluster, config, context) : render(cluster, config, context);
}
