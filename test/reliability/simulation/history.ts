// What people do to a hub. A step does nothing where it does not apply, so any order of steps is a history.
import { hasFinalizer, isDeleting } from 'hubfn';
import { ClusterRole, Namespace, RoleBinding, Secret } from 'hubfn/kinds';
import { refOf } from '../../../eventing/kube/objects.js';
import {
  ADDON_CLEANUP_FINALIZER,
  ADDON_SWITCHES,
  KlusterletAddonConfig,
  PAUSE_ANNOTATION,
} from '../../../functions/_ocm/addon-config.js';
import { ManagedClusterAddOn } from '../../../functions/_ocm/addon.js';
import { ManagedCluster } from '../../../functions/_ocm/cluster.js';
import { ManifestWork } from '../../../functions/_ocm/work.js';
import { SECRET_NAME } from '../../../functions/hosted-kubeconfig/repair.js';
import { addonConfig, cluster, condition, namespace, work } from '../../support/fixtures.js';
import { CLUSTERS, THEIRS, viewOf } from './view.js';

const edit = (hub, kind, object, patch, options) => object && hub.patch(kind, object.metadata, patch, options);
const remove = (hub, kind, object) => object && hub.delete(kind, object.metadata);

const join =
  (hubAcceptsClient) =>
  ({ hub }, view) =>
    view.cluster ?? hub.create(ManagedCluster, cluster(view.name, { spec: { hubAcceptsClient } }));
const decide =
  (hubAcceptsClient) =>
  ({ hub }, { cluster }) =>
    edit(hub, ManagedCluster, cluster, { spec: { hubAcceptsClient } });
const pause =
  (value) =>
  ({ hub }, { config }) =>
    edit(hub, KlusterletAddonConfig, config, { metadata: { annotations: { [PAUSE_ANNOTATION]: value } } });

async function place(hub, kind, object) {
  const name = object.metadata.namespace;
  if (!(await hub.get(Namespace, { name }))) await hub.create(Namespace, namespace(name));
  if (!hub.peek(refOf(object))) await hub.create(kind, object);
}

const switchOf = (n) => ADDON_SWITCHES[n % ADDON_SWITCHES.length];
const configure = ({ hub }, { name }, n) => place(hub, KlusterletAddonConfig, addonConfig(name, [switchOf(n)]));

async function setFinalizers({ hub }, { cluster, config }, change) {
  for (const [kind, object] of [
    [ManagedCluster, cluster],
    [KlusterletAddonConfig, config],
  ]) {
    const finalizers = object && change(object.metadata.finalizers ?? [], object);
    if (finalizers) await edit(hub, kind, object, { metadata: { finalizers } });
  }
}

/**
 * addon-render holds no cluster that it has given nothing, so it may be too late to delete that one's config.
 * A hasty history is compared with no other, and is left that race.
 */
async function detach({ hub, functions, hasty }, { cluster, config, accepted }) {
  const isUnheld = cluster && !accepted && !hasFinalizer(cluster, ADDON_CLEANUP_FINALIZER);
  if (!hasty && isUnheld && functions.some(({ name }) => name === 'addon-render'))
    await remove(hub, KlusterletAddonConfig, config);
  await remove(hub, ManagedCluster, cluster);
}

/** Steps whose outcome depends on what the functions had already done: denying a cluster that was never let in leaves less. */
const DECISIVE = {
  import: async (world, view, n) => (await join(true)(world, view), configure(world, view, n)),
  join: join(false),
  accept: decide(true),
  deny: decide(false),
  configure,
  unconfigure: ({ hub }, { config }) => remove(hub, KlusterletAddonConfig, config),
  pause: pause('true'),
  resume: pause(null),
  deploy: ({ hub }, { name, responsive }) => responsive && place(hub, ManifestWork, work(name, 'app')),
  detach,
  vanish: ({ hub }, { cluster }) => cluster && hub.drop(refOf(cluster)),
  replace: (world, view, n) => (DECISIVE.vanish(world, view), join(n % 2 === 0)(world, { name: view.name })),
  silence: (world, { name }) => world.silent.add(name),
  recover: (world, { name }) => (world.silent.delete(name), world.wakeOutsiders()),
  loseKubeconfig: ({ hub }, { name }) => hub.drop({ ...Secret, namespace: `klusterlet-${name}`, name: SECRET_NAME }),
  hold: (world, view) =>
    setFinalizers(world, view, (present, object) => !isDeleting(object) && [...new Set([...present, `${THEIRS}a`])]),
  release: (world, view) => setFinalizers(world, view, (present) => present.filter((f) => !f.startsWith(THEIRS))),
};

/** Steps that come to the same end, on a responsive cluster, whether or not anyone saw the state between them. */
const PASSING = {
  toggle: ({ hub }, { config }, n) =>
    edit(hub, KlusterletAddonConfig, config, {
      spec: { [switchOf(n)]: { enabled: !config?.spec[switchOf(n)]?.enabled } },
    }),
  deleteRole: ({ hub }, { role }) => remove(hub, ClusterRole, role),
  deleteBinding: ({ hub }, { registration }) => remove(hub, RoleBinding, registration),
  widenRole: ({ hub }, { role }) =>
    edit(hub, ClusterRole, role, { rules: [{ apiGroups: ['*'], resources: ['*'], verbs: ['*'] }] }),
  deleteAddon: async ({ hub }, { name }) =>
    remove(hub, ManagedClusterAddOn, await hub.get(ManagedClusterAddOn, { namespace: name, name: 'search-collector' })),
  editWork: async ({ hub }, { name }) => {
    const live = await hub.get(ManifestWork, { namespace: name, name: `${name}-klusterlet-addon-workmgr` });
    await edit(hub, ManifestWork, live, { spec: { workload: { manifests: [{ kind: 'Edited' }] } } });
  },
  label: ({ hub }, { cluster }, n) =>
    edit(hub, ManagedCluster, cluster, { metadata: { labels: { [THEIRS + n]: 'x' } } }),
  taint: ({ hub }, { cluster }, n) =>
    edit(hub, ManagedCluster, cluster, {
      spec: { taints: [...(cluster?.spec.taints ?? []), { key: THEIRS + n, effect: 'NoSelect' }] },
    }),
  report: ({ hub }, { cluster }, n) => {
    const conditions = [...(cluster?.status?.conditions ?? []), condition(THEIRS + n, 'True')];
    return edit(hub, ManagedCluster, cluster, { status: { conditions } }, { subresource: 'status' });
  },
};

const STEPS = { ...DECISIVE, ...PASSING };
const OPENERS = [...Object.keys(DECISIVE), 'import', 'import', 'import', 'accept', 'detach', 'recover', 'toggle'];
const FOLLOWERS = [...Object.keys(PASSING), 'toggle', 'toggle', 'toggle'];

/** Rounds of steps. Some minutes pass, each cluster gets one step of any sort, and passing steps follow. */
export function historyOf(random, rounds = 6) {
  let count = 0;
  const step = (cluster, name) => ({ cluster, name, n: 100 * ++count + random.below(10) });
  return Array.from({ length: rounds }, (_, round) => ({
    minutes: random.pick([2, 2, 6]),
    openers: CLUSTERS.map((cluster) =>
      step(cluster, round === 0 && random.chance(0.7) ? 'import' : random.pick(OPENERS)),
    ),
    followers: Array.from({ length: random.below(6) }, () => step(random.pick(CLUSTERS), random.pick(FOLLOWERS))),
  }));
}

/** Lets every deletion finish: the agents come back, third parties let go, and all grace periods run out. */
export const EPILOGUE = ['recover', 'release', 'release'].map((name) => ({
  minutes: 6,
  openers: CLUSTERS.map((cluster) => ({ cluster, name })),
  followers: [],
}));

export async function perform(world, { cluster, name, n }) {
  await STEPS[name](world, viewOf(world, cluster), n);
}
