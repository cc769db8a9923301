import * as z from 'zod';
import { defineFunction, type Key, type Plan, type Reader, setConditions } from 'hubfn';
import { isDnsSubdomain } from 'hubfn/kinds';
import { BOUND, ManagedClusterSet, ManagedClusterSetBinding } from '../_ocm/cluster-set.js';
import { ManagedCluster } from '../_ocm/cluster.js';
import { BUILT_IN_SETS, keepBuiltInSet } from './built-in.js';
import { countMembers } from './counts.js';
import { giveNamespaces, namespacesFrom } from './namespaces.js';

// An event does not say which sets a cluster has left. So all are counted under one key, from one list of the fleet.
const EVERY_SET: Key = { kind: ManagedClusterSet.kind, name: '*' };

export default defineFunction({
  name: 'cluster-sets',
  summary: 'Keeps cluster sets: their counts, bindings and managed namespaces, and the sets default and global',
  settings: z.strictObject({
    defaultSets: z
      .boolean()
      .default(true)
      .describe("Keep the sets default and global, as OCM's DefaultClusterSet does."),
  }),
  for: { kind: ManagedCluster, fields: ['metadata.labels', 'status.managedNamespaces'] },
  watches: [
    { kind: ManagedCluster, fields: ['metadata.labels'], key: () => EVERY_SET },
    { kind: ManagedClusterSet, fields: ['spec', 'metadata.annotations'], key: 'all' },
    { kind: ManagedClusterSetBinding, key: (binding) => ({ ...binding, kind: ManagedClusterSetBinding.kind }) },
  ],
  keys: ({ defaultSets }) => [
    EVERY_SET,
    ...(defaultSets ? [...BUILT_IN_SETS.keys()].map((name) => ({ kind: ManagedClusterSet.kind, name })) : []),
  ],
  access: ({ defaultSets }) => [
    { kind: ManagedCluster, verbs: ['patch/status'] },
    { kind: ManagedClusterSet, verbs: ['patch/status'] },
    { kind: ManagedClusterSetBinding, verbs: ['patch/status'] },
    ...(defaultSets ? [...BUILT_IN_SETS.keys()] : []).map((name) => ({
      kind: ManagedClusterSet,
      name,
      verbs: ['create', 'patch'] as const,
    })),
  ],
  subject({ kind = ManagedCluster.kind, ...name }) {
    const subject = [ManagedCluster, ManagedClusterSet, ManagedClusterSetBinding].find((one) => one.kind === kind);
    return subject && name.name !== EVERY_SET.name ? { ...name, kind: subject } : undefined;
  },

  async survey({ kube }) {
    const [sets, clusters] = await Promise.all([kube.list(ManagedClusterSet), kube.list(ManagedCluster)]);
    return { facts: namespacesFrom(sets, clusters) };
  },

  async plan({ kind, ...name }, { kube, now, settings, survey, screening }) {
    if (kind === ManagedClusterSetBinding.kind) return judgeBinding(kube, name, now);
    if (kind === ManagedClusterSet.kind) {
      if (name.name === EVERY_SET.name) return countMembers(kube, now);
      return settings.defaultSets ? keepBuiltInSet(kube, name.name) : [];
    }
    const cluster = await kube.get(ManagedCluster, name);
    if (!cluster) return [];
    // A sweep works out the whole fleet's namespaces once. Only sets that are read afresh may justify a write.
    const wanted = screening && survey ? survey : namespacesFrom(await kube.list(ManagedClusterSet), [cluster]);
    return [giveNamespaces(cluster, wanted.get(name.name) ?? [])];
  },
});

async function judgeBinding(kube: Reader, name: Key, now: Date): Promise<Plan> {
  const binding = await kube.get(ManagedClusterSetBinding, name);
  if (!binding) return [];
  const wanted = binding.spec?.clusterSet;
  const set = wanted && isDnsSubdomain(wanted) ? await kube.get(ManagedClusterSet, { name: wanted }) : undefined;
  // The schema demands a message, and OCM's controller would write its empty one back over any other.
  const condition = set
    ? ({ type: BOUND, status: 'True', reason: 'ClusterSetBound', message: '' } as const)
    : ({ type: BOUND, status: 'False', reason: 'ClusterSetNotFound', message: '' } as const);
  return [setConditions(binding, [condition], now, set ? 'its set exists' : 'its set does not exist')];
}
