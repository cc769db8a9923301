import * as z from 'zod';
import {
  andThen,
  defineFunction,
  hasFinalizer,
  isDeleting,
  type KeyMapper,
  note,
  removeFinalizers,
  TerminalError,
  waitFor,
} from 'hubfn';
import { Namespace, Secret } from 'hubfn/kinds';
import {
  ADDON_CLEANUP_FINALIZER,
  addonConfigOf,
  isPaused,
  KlusterletAddonConfig,
  PAUSED_NOTE,
} from '../_ocm/addon-config.js';
import { byAddonNamespace, ClusterManagementAddOn, ManagedClusterAddOn } from '../_ocm/addon.js';
import { ACCEPTANCE_FIELDS, ManagedCluster } from '../_ocm/cluster.js';
import { imageManifestAccess, imageCautions, imageManifestWatch, imageSettings } from '../_ocm/images.js';
import { KNOWN_ADDONS, planAddons } from './addons.js';
import { createDefaultConfig } from './default-config.js';
import { detectProxy, INSTALL_CONFIG_SUFFIX, recordProxy } from './global-proxy.js';

/** The key of an object that is named after its namespace. */
const byOwnNamespace =
  (suffix = ''): KeyMapper =>
  ({ namespace, name }) =>
    name === namespace + suffix ? { name: namespace } : undefined;

const allIfKnown: KeyMapper = ({ name }) => (KNOWN_ADDONS.some((addon) => addon.name === name) ? 'all' : undefined);

const installConfigs = { kind: Secret, nameSuffix: INSTALL_CONFIG_SUFFIX };

export default defineFunction({
  name: 'addon-enable',
  summary: "Keeps each cluster's ManagedClusterAddOns in step with its KlusterletAddonConfig",
  settings: z.strictObject({
    ...imageSettings,
    watchInstallConfig: z
      .boolean()
      .default(false)
      .describe("Notice a changed install-config Secret at once, rather than at its cluster's next event."),
  }),
  for: { kind: ManagedCluster, fields: ['metadata.labels', 'metadata.annotations', ...ACCEPTANCE_FIELDS] },
  watches: (settings) => [
    { kind: KlusterletAddonConfig, key: byOwnNamespace() },
    { kind: ManagedClusterAddOn, key: byAddonNamespace(KNOWN_ADDONS) },
    { kind: ClusterManagementAddOn, key: allIfKnown },
    imageManifestWatch(settings),
    ...(settings.watchInstallConfig ? [{ ...installConfigs, key: byOwnNamespace(INSTALL_CONFIG_SUFFIX) }] : []),
  ],
  access: (settings) => [
    { kind: ManagedCluster, verbs: ['patch'] },
    { kind: KlusterletAddonConfig, verbs: ['create', 'patch', 'patch/status'] },
    { kind: ManagedClusterAddOn, verbs: ['list', 'create', 'patch', 'delete'], metadataOnly: true },
    { kind: ClusterManagementAddOn, verbs: ['list'] },
    { kind: Namespace, verbs: ['get', 'list'], metadataOnly: true },
    { ...installConfigs, verbs: ['get'] },
    imageManifestAccess(settings),
  ],
  cautions: (settings) => [
    'It can get any Secret by name, since RBAC cannot narrow that to names that end in -install-config.',
    ...imageCautions(settings),
    ...(settings.watchInstallConfig
      ? ["watchInstallConfig is on: its source watches every Secret's metadata, and RBAC then lets it read them all."]
      : []),
  ],
  subject: addonConfigOf,

  async plan({ name }, context) {
    const { kube, now } = context;
    const readingConfig = kube.get(KlusterletAddonConfig, { namespace: name, name });
    const [cluster, found, present, managers, detection] = await Promise.all([
      kube.get(ManagedCluster, { name }),
      readingConfig,
      kube.list(ManagedClusterAddOn, { namespace: name }),
      kube.list(ClusterManagementAddOn),
      detectProxy(name, readingConfig, context),
    ]);
    // Nobody else would ever remove what addon-render left. Only a deletion is hindered by it, so it goes only then.
    const held = [found, cluster].filter((object) => hasFinalizer(object, ADDON_CLEANUP_FINALIZER));
    if (held.length > 0 && [found, cluster].some((object) => object && isDeleting(object))) {
      const reason = 'addon-render left it, and is no longer there to remove it';
      return held.map((object) => [removeFinalizers(object, [ADDON_CLEANUP_FINALIZER], reason), andThen]);
    }

    // Only a config that exists can switch an add-on off. The absence of one, or of its cluster, removes nothing.
    if (!found) return cluster && !isDeleting(cluster) ? createDefaultConfig(cluster, context) : [];

    const { changes, config } = recordProxy(found, detection, now);
    if (!cluster) return [changes, waitFor(`ManagedCluster ${name} to be created`)];
    if (isDeleting(cluster)) return changes;
    if (isPaused(config)) return [changes, note(PAUSED_NOTE)];
    try {
      return [changes, await planAddons({ cluster, config, present, managers }, context)];
    } catch (error) {
      // A bad annotation on the cluster must not hold up the proxy status. It fails the next pass instead.
      if (error instanceof TerminalError && changes.length > 0) return changes;
      throw error;
    }
  },
});
