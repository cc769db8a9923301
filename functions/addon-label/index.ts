import {
  conditionOf,
  defineFunction,
  ifInstalled,
  isDeleting,
  note,
  type Plan,
  type Reader,
  setLabels,
  waitFor,
  warn,
} from 'hubfn';
import { isLabelKey } from 'hubfn/kinds';
import { ADDON_SWITCHES, addonWorkPrefix, isEnabled, isPaused, KlusterletAddonConfig } from '../_ocm/addon-config.js';
import { ADDON_AVAILABLE, ManagedClusterAddOn } from '../_ocm/addon.js';
import { AVAILABLE, ManagedCluster } from '../_ocm/cluster.js';
import { ManifestWork } from '../_ocm/work.js';

const HEALTH_PREFIX = 'feature.open-cluster-management.io/addon-';
const HEALTH = { True: 'available', False: 'unhealthy', Unknown: 'unreachable' } as const;

export default defineFunction({
  name: 'addon-label',
  summary: 'Labels each cluster with the add-ons it has switched on, GRC among them, and with their health',
  for: { kind: ManagedCluster, fields: ['metadata.labels', `status.conditions[${AVAILABLE}]`] },
  watches: [
    { kind: KlusterletAddonConfig, fields: ['spec', 'metadata.annotations'] },
    { kind: ManagedClusterAddOn, fields: [`status.conditions[${ADDON_AVAILABLE}]`] },
  ],
  access: [
    { kind: ManagedCluster, verbs: ['patch'] },
    { kind: KlusterletAddonConfig, optional: true },
    { kind: ManagedClusterAddOn, verbs: ['list'], optional: true },
    { kind: ManifestWork, verbs: ['list'], optional: true, metadataOnly: true },
  ],

  async plan({ name }, { kube }) {
    const cluster = await kube.get(ManagedCluster, { name });
    if (!cluster) return [];
    // Without a kind's CRD, the labels that derive from it are left as they are.
    return Promise.all([ifInstalled(labelIntent(kube, cluster), []), ifInstalled(labelHealth(kube, cluster), [])]);
  },
});

/** What is wanted: one label per add-on that the cluster's config switches on. */
async function labelIntent(kube: Reader, cluster: ManagedCluster): Promise<Plan> {
  const { name } = cluster.metadata;
  const config = await kube.get(KlusterletAddonConfig, { namespace: name, name });
  if (!config) return [setLabels(cluster, intentLabels(), 'it has no KlusterletAddonConfig')];

  if (isDeleting(config)) {
    const works = await ifInstalled(kube.list(ManifestWork, { namespace: name }), []);
    const remain = works.some(({ metadata }) => metadata.name.startsWith(addonWorkPrefix(name)));
    return [
      remain ? waitFor('the add-ons to be torn down') : setLabels(cluster, intentLabels(), 'its add-ons are torn down'),
    ];
  }
  if (isPaused(config)) return [note('its KlusterletAddonConfig is paused, so its add-on labels stay as they are')];
  return [setLabels(cluster, intentLabels(config), 'the add-on switches in its KlusterletAddonConfig')];
}

function intentLabels(config?: KlusterletAddonConfig): Record<string, string | null> {
  const label = (addon: string, on: boolean | undefined) =>
    [`${addon.toLowerCase()}.addon.open-cluster-management.io`, on ? 'true' : null] as const;
  return Object.fromEntries([
    ...ADDON_SWITCHES.map((addon) => label(addon, config && isEnabled(config, addon))),
    label('workManager', config !== undefined),
  ]);
}

/** What is so: one label per ManagedClusterAddOn. The whole prefix is ours, so labels without an add-on go. */
async function labelHealth(kube: Reader, cluster: ManagedCluster): Promise<Plan> {
  if (isDeleting(cluster) || !conditionOf(cluster, AVAILABLE)) return [];
  const { name: namespace, labels: present = {} } = cluster.metadata;
  const addons = (await kube.list(ManagedClusterAddOn, { namespace })).filter((addon) => !isDeleting(addon));
  const fits = (addon: ManagedClusterAddOn) => isLabelKey(HEALTH_PREFIX + addon.metadata.name);

  const labels: Record<string, string | null> = {};
  for (const key of Object.keys(present)) if (key.startsWith(HEALTH_PREFIX)) labels[key] = null;
  for (const addon of addons.filter(fits)) {
    labels[HEALTH_PREFIX + addon.metadata.name] = HEALTH[conditionOf(addon, ADDON_AVAILABLE)?.status ?? 'Unknown'];
  }
  return [
    setLabels(cluster, labels, 'the health of its ManagedClusterAddOns'),
    addons
      .filter((addon) => !fits(addon))
      .map(({ metadata }) =>
        warn(
          `ManagedClusterAddOn ${namespace}/${metadata.name} gets no health label: shorten its name to 57 characters.`,
        ),
      ),
  ];
}
