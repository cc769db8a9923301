import {
  type Context,
  create,
  defineFunction,
  describe,
  isDeleting,
  type Plan,
  type Reader,
  remove,
  waitFor,
  warn,
} from 'hubfn';
import { isLabelValue, Namespace } from 'hubfn/kinds';
import { BOUND, ManagedClusterSet, ManagedClusterSetBinding } from '../_ocm/cluster-set.js';
import { ManagedCluster } from '../_ocm/cluster.js';
import { named } from '../_ocm/metadata.js';
import { clusterNameOf, ClusterProfile, CONDITION_SOURCES, describeCluster, isOurs, newProfile } from './profile.js';
import { type Reach, reachOf } from './reach.js';

/** What a sweep works out once for the whole fleet, so that no key has to search it. */
interface Fleet {
  readonly reach: Reach;
  readonly profilesByName: ReadonlyMap<string, readonly ClusterProfile[]>;
}

export default defineFunction({
  name: 'cluster-profiles',
  summary: 'Keeps a ClusterProfile of each cluster in every namespace that binds one of its sets',
  for: {
    kind: ManagedCluster,
    fields: [
      'metadata.labels',
      'status.version',
      'status.clusterClaims',
      ...Object.values(CONDITION_SOURCES).map((type) => `status.conditions[${type}]`),
    ],
  },
  owns: [{ kind: ClusterProfile, key: ({ name }) => ({ name }) }],
  watches: [
    { kind: ManagedClusterSet, fields: ['spec.clusterSelector'], key: 'all' },
    { kind: ManagedClusterSetBinding, fields: ['spec', `status.conditions[${BOUND}]`], key: 'all' },
  ],
  access: [
    { kind: ClusterProfile, verbs: ['patch/status'] },
    { kind: Namespace, verbs: ['get', 'list'], metadataOnly: true },
  ],

  async survey({ kube }): Promise<{ facts: Fleet }> {
    const [clusters, profiles] = await Promise.all([kube.list(ManagedCluster), kube.list(ClusterProfile)]);
    const profilesByName = new Map(profiles.map(({ metadata }) => [metadata.name, [] as ClusterProfile[]]));
    for (const profile of profiles) profilesByName.get(profile.metadata.name)?.push(profile);
    return { facts: { reach: await reachOf(kube, clusters), profilesByName } };
  },

  async plan({ name }, context) {
    const { kube, survey, screening } = context;
    // Only what is read afresh may justify a write.
    const fleet = screening ? survey : undefined;
    const profiles = fleet ? (fleet.profilesByName.get(name) ?? []) : await kube.list(ClusterProfile, { name });
    const names = new Set([name, ...profiles.filter(isOurs).map(clusterNameOf)]);
    const found = await Promise.all([...names].map((name) => kube.get(ManagedCluster, { name })));
    const clusters = found.filter((cluster) => cluster !== undefined);
    const reach = fleet?.reach ?? (await reachOf(kube, clusters));

    const cluster = named(clusters, name);
    const lacking = new Set(reach.namespaces.get(name));
    for (const { metadata } of profiles) lacking.delete(metadata.namespace ?? '');
    return Promise.all([
      ...profiles.map((profile) => keep(profile, named(clusters, clusterNameOf(profile)), reach, context)),
      ...(cluster ? [...lacking].map((namespace) => introduce(cluster, namespace, kube)) : []),
    ]);
  },
});

async function introduce(cluster: ManagedCluster, namespace: string, kube: Reader): Promise<Plan> {
  if (!isLabelValue(cluster.metadata.name))
    return [warn(`${describe(cluster)} gets no profile: its name is too long for a label.`)];
  if (!(await isOpen(kube, namespace))) return [];
  return [create(newProfile(namespace, cluster), 'its cluster is in a set that is bound there')];
}

async function keep(
  profile: ClusterProfile,
  cluster: ManagedCluster | undefined,
  reach: Reach,
  { kube, now }: Context,
): Promise<Plan> {
  const { namespace = '', name } = profile.metadata;
  if (!isOurs(profile)) {
    const advice = `is managed by ${profile.spec.clusterManager.name}, so cluster ${name} gets no profile there. Remove one of the two.`;
    return reach.namespaces.get(name)?.has(namespace) ? [warn(`${describe(profile)} ${advice}`)] : [];
  }
  if (isDeleting(profile)) return [];

  const description = cluster ? describeCluster(profile, cluster, now) : [];
  if (reach.namespaces.get(clusterNameOf(profile))?.has(namespace)) return description;
  const unreadable = reach.unreadable.get(namespace);
  if (unreadable)
    return [
      description,
      waitFor(`a valid selector in ManagedClusterSet ${unreadable}, before any profile in ${namespace} is deleted`),
    ];
  return (await isOpen(kube, namespace))
    ? [remove(profile, 'no set that is bound there holds its cluster')]
    : description;
}

async function isOpen(kube: Reader, name: string): Promise<boolean> {
  const namespace = await kube.get(Namespace, { name });
  return namespace !== undefined && !isDeleting(namespace);
}
