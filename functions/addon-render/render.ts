import isEqual from 'fast-deep-equal';
import {
  addFinalizers,
  andThen,
  conditionOf,
  type Context,
  controllerReference,
  describe,
  ensure,
  isDeleting,
  type KubeObject,
  type Message,
  note,
  objectOf,
  type Plan,
  remove,
  TerminalError,
  waitFor,
  warn,
} from 'hubfn';
import {
  ADDON_CLEANUP_FINALIZER,
  addonWorkPrefix,
  type KlusterletAddonConfig,
  PAUSED_NOTE,
} from '../_ocm/addon-config.js';
import { isAccepted, ManagedCluster, UNACCEPTED } from '../_ocm/cluster.js';
import { compatibleRelease, inRegistry, readImages } from '../_ocm/images.js';
import { LOCAL_CLUSTER, nodeSelectionOf } from '../_ocm/node-selector.js';
import { ManifestWork } from '../_ocm/work.js';
import { ADDONS, isWanted, OPERATOR_IMAGE_KEY } from './addons.js';
import { DELETE_LATER, type Installation, type InstalledAddon, readInstallation } from './installation.js';
import { addonManifest, CRD_MANIFESTS, operatorManifests, type Pods } from './manifests.js';
import { register, report, unregister } from './registration.js';
import { readRegistry } from './registry.js';
import type { Settings } from './settings.js';

const SWITCHED_OFF = 'the add-on is switched off';
const REMOVAL = 'the agent to remove its ManifestWork';
const GATE = 'the agent to report the add-on CRDs as available';

/** Leaves everything as it is, hand edits included. The finalizers and the add-ons' status go on. */
export async function pause(cluster: ManagedCluster, config: KlusterletAddonConfig, context: Context): Promise<Plan> {
  const { name } = cluster.metadata;
  const installation = await readInstallation(context.kube, name);
  const removalOf = ({ work }: InstalledAddon) => (work && isDeleting(work) ? REMOVAL : undefined);
  return [
    hold(cluster, config),
    installation.addons.map((installed) => report(installed, name, context.now, removalOf(installed))),
    note(PAUSED_NOTE),
  ];
}

export async function render(
  cluster: ManagedCluster,
  config: KlusterletAddonConfig,
  context: Context<Settings>,
): Promise<Plan> {
  const { kube, settings } = context;
  const { name } = cluster.metadata;
  const tooOld = objectionToVersion(cluster);
  if (tooOld) return [warn(tooOld)];

  const wanted = ADDONS.filter((addon) => isWanted(addon, config));
  const imageKeys = [OPERATOR_IMAGE_KEY, ...wanted.flatMap((addon) => addon.imageKeys)];
  const [installation, images, registry] = await Promise.all([
    readInstallation(kube, name),
    readImages(kube, settings, imageKeys, compatibleRelease),
    readRegistry(kube, cluster, settings),
  ]);
  if (installation.foreign) return [warnOf(installation.foreign, 'no add-on is')];
  const lacking = images.lacking(imageKeys);
  if (lacking) return [waitFor(lacking)];
  if ('awaited' in registry) return [waitFor(registry.awaited)];

  const { address, pullSecret, warning } = registry;
  // A secret that was rotated because of a denial is newer than that denial, so only a read after it is sure to show it.
  const current = pullSecret ? await kube.get(ManagedCluster, { name }) : cluster;
  if (!current || current.metadata.uid !== cluster.metadata.uid || !isAccepted(current)) return [waitFor(UNACCEPTED)];

  const { nodeSelector, fault } = name === LOCAL_CLUSTER ? nodeSelectionOf(cluster) : {};
  const relocate = (image: string) => (address ? inRegistry(address, image) : image);
  const pods: Pods = { images: (keys) => images.pick(keys, relocate), pullSecret, nodeSelector };
  return [
    [warning, fault].filter((message) => message !== undefined).map(warn),
    hold(cluster, config),
    install(config, installation, pods, context),
  ];
}

/** Nothing is made until both finalizers stand, so that it can always be torn down. */
function hold(cluster: ManagedCluster, config: KlusterletAddonConfig): Plan {
  return [cluster, config].map((object) => [
    addFinalizers(object, [ADDON_CLEANUP_FINALIZER], 'the add-ons must be torn down before it goes'),
    andThen,
  ]);
}

function install(
  config: KlusterletAddonConfig,
  { crds, operator, addons }: Installation,
  pods: Pods,
  { settings, now }: Context<Settings>,
): Plan {
  const { name: cluster } = config.metadata;
  // An add-on's object can be neither applied nor removed on a cluster that lacks its CRD.
  const gateOpen = crds !== undefined && !isDeleting(crds) && conditionOf(crds, 'Available')?.status === 'True';

  function ensureWork(live: ManifestWork | undefined, part: string, manifests: readonly KubeObject[], why: string) {
    if (live && isDeleting(live)) return waitFor(`the old ${describe(live)} to go`);
    const name = addonWorkPrefix(cluster) + part;
    const metadata = { namespace: cluster, name, ownerReferences: [controllerReference(config)] };
    const ensureWith = (annotations?: Record<string, string>) => {
      const wanted = objectOf(ManifestWork, { ...metadata, annotations }, { spec: { workload: { manifests } } });
      return ensure(live, wanted, why, { lists: { manifests: sameManifests } });
    };
    // The order alone is no reason to write, or an upgrade would touch every cluster's works.
    return ensureWith() && ensureWith(part === 'operator' || part === 'crds' ? DELETE_LATER[part] : undefined);
  }

  function switchOn(installed: InstalledAddon): Plan {
    const { addon, work, foreign } = installed;
    if (foreign) return [warnOf(foreign, `${addon.name} is not`)];
    const manifests = [addonManifest(addon, config, pods)];
    return [
      gateOpen ? ensureWork(work, addon.short, manifests, 'the add-on is on, and its CRD is available') : undefined,
      register(installed, config, settings.clusterRolePrefix),
      report(installed, cluster, now),
    ];
  }

  function switchOff(installed: InstalledAddon): Plan {
    const { addon, work } = installed;
    if (!work) return unregister(installed, SWITCHED_OFF);
    if (!gateOpen) return [report(installed, cluster, now, GATE)];
    return [
      remove(work, SWITCHED_OFF),
      isDeleting(work) ? report(installed, cluster, now, REMOVAL) : undefined,
      waitFor(`the agent to remove ${addon.name}`),
    ];
  }

  return [
    ensureWork(crds, 'crds', CRD_MANIFESTS, 'the add-ons need their CRDs'),
    ensureWork(
      operator,
      'operator',
      operatorManifests(cluster, pods, settings.watchNamespace),
      'the operator installs the add-ons',
    ),
    addons.map((installed) => (isWanted(installed.addon, config) ? switchOn(installed) : switchOff(installed))),
    gateOpen ? undefined : waitFor(GATE),
  ];
}

function warnOf(foreign: KubeObject, what: string): Message {
  return warn(
    `${describe(foreign)} is not owned by this cluster's KlusterletAddonConfig, so it is left alone and ${what} rendered. ` +
      'Delete it to have it made anew.',
  );
}

/** Exact, so that a field that is no longer wanted leaves the work, but in any order. */
function sameManifests(live: unknown[], wanted: unknown[]): boolean {
  const isLive = (manifest: unknown, i: number) =>
    isEqual(live[i], manifest) || live.some((other) => isEqual(other, manifest));
  return live.length === wanted.length && wanted.every(isLive);
}

/** A cluster that has not yet reported its version is taken for a current one. */
function objectionToVersion(cluster: ManagedCluster): string | undefined {
  const version = cluster.status?.version?.kubernetes;
  if (!version) return undefined;
  const [, major, minor] = /^v?(\d+)\.(\d+)/.exec(version)?.map(Number) ?? [];
  if (major === undefined || minor === undefined) {
    throw new TerminalError(
      `${describe(cluster)}: status.version.kubernetes is "${version}", not a version such as v1.30.2. Check its agent.`,
    );
  }
  if (major > 1 || (major === 1 && minor >= 16)) return undefined;
  return `${describe(cluster)} runs Kubernetes ${version}, which cannot take the add-ons' v1 CRDs. Upgrade it to 1.16 or later.`;
}
