import {
  addFinalizers,
  conditionOf,
  defineFunction,
  isDeleting,
  type KubeObject,
  patch,
  type Plan,
  removeFinalizers,
  setConditions,
  timestamp,
  type WantedCondition,
  withConditions,
} from 'hubfn';
import { Lease, Namespace, microTimestamp } from 'hubfn/kinds';
import { groupOf, refTo, sameKind } from '../../../eventing/kube/objects.js';
import { valueAt } from '../../../eventing/kube/fields.js';
import type { Actor } from '../../../eventing/replay/engine/actor.js';
import { ADDON_AVAILABLE, ManagedClusterAddOn } from '../addon.js';
import {
  ACCEPTED,
  AVAILABLE,
  CLOCK_SYNCED,
  CLUSTER_LEASE,
  FOR_A_CLUSTER,
  isOnline,
  JOINED,
  ManagedCluster,
} from '../cluster.js';
import { ManifestWork, WORK_CLEANUP_FINALIZER } from '../work.js';

/** On a ManagedCluster, with the value `silent`, this stops its played agent. Only a replay reads it. */
export const AGENT_ANNOTATION = 'hubfn/replay-agent';

const KUBERNETES_VERSION = 'v1.34.0';

const holds = (type: string, reason: string, message: string): WantedCondition => ({
  type,
  status: 'True',
  reason,
  message,
});

const CLUSTER_CONDITIONS = [
  holds(JOINED, 'ManagedClusterJoined', 'The agent has joined'),
  holds(AVAILABLE, 'ManagedClusterAvailable', 'The cluster is available'),
];
const WORK_CONDITIONS = [
  holds('Applied', 'AppliedManifestWorkComplete', 'All manifests are applied'),
  holds('Available', 'ResourcesAvailable', 'All resources are available'),
];
const MANIFEST_CONDITIONS = [
  holds('Applied', 'AppliedManifestComplete', 'The manifest is applied'),
  holds('Available', 'ResourceAvailable', 'The resource is available'),
];
const ADDON_CONDITION = holds(ADDON_AVAILABLE, 'ManagedClusterAddOnLeaseUpdated', 'The add-on is available');

const agent = defineFunction({
  name: 'agent',
  summary: 'What a healthy klusterlet writes to its hub',
  for: ManagedCluster,
  watches: [ManifestWork, ManagedClusterAddOn, { kind: Namespace, selector: FOR_A_CLUSTER, events: ['add'] }],
  access: [
    { kind: ManagedCluster, verbs: ['patch/status'] },
    { kind: ManifestWork, verbs: ['patch', 'patch/status'] },
    { kind: ManagedClusterAddOn, verbs: ['patch/status'] },
  ],

  async plan({ name }, { kube, now }) {
    const cluster = await kube.get(ManagedCluster, { name });
    if (!cluster || !hasAgent(cluster)) return [];
    const works = await kube.list(ManifestWork, { namespace: name });
    const addons = await kube.list(ManagedClusterAddOn, { namespace: name });
    // Detaching takes away all of an agent's access but that to its works.
    if (isDeleting(cluster)) return works.map((work) => serve(work, now));

    return [
      isHeard(cluster, await kube.get(Namespace, { name })) ? join(cluster, now) : [],
      works.map((work) => serve(work, now)),
      addons
        .filter(isUnreported)
        .map((addon) => setConditions(addon, [ADDON_CONDITION], now, 'reports add-ons available')),
    ];
  },
});

/** A healthy agent on every accepted cluster. */
export const AGENTS: Actor = {
  fn: agent.configure(),

  upkeep(object, now, hub) {
    const { namespace = '', name } = object.metadata;
    if (name !== CLUSTER_LEASE || !sameKind(object, Lease)) return object;
    const cluster = hub.peek(refTo(ManagedCluster, { name: namespace }));
    return cluster && hasAgent(cluster) && !isDeleting(cluster) ? renewed(object, now) : object;
  },

  dependents: (ref) =>
    sameKind(ref, ManagedCluster) ? [refTo(Lease, { namespace: ref.name, name: CLUSTER_LEASE })] : [],
};

/** For a hub whose real agents report for themselves: all that is played is their part in a deletion. */
export const RELEASING_AGENT = defineFunction({
  name: 'agent',
  summary: 'Releases the deleted works of a cluster that is online',
  for: ManagedCluster,
  watches: [ManifestWork],
  access: [{ kind: ManifestWork, verbs: ['patch'], optional: true }],

  async plan({ name }, { kube, now }) {
    const cluster = await kube.get(ManagedCluster, { name });
    if (!cluster || !hasAgent(cluster) || !isOnline(cluster)) return [];
    return (await kube.list(ManifestWork, { namespace: name })).filter(isDeleting).map((work) => serve(work, now));
  },
}).configure();

function hasAgent(cluster: ManagedCluster): boolean {
  const accepted = cluster.spec?.hubAcceptsClient === true && conditionOf(cluster, ACCEPTED)?.status === 'True';
  return accepted && cluster.metadata.annotations?.[AGENT_ANNOTATION] !== 'silent';
}

// An agent writes no status while its clock is out of sync, and cannot come back without a namespace for its lease.
function isHeard(cluster: ManagedCluster, namespace: Namespace | undefined): boolean {
  if (conditionOf(cluster, CLOCK_SYNCED)?.status === 'False') return false;
  return conditionOf(cluster, AVAILABLE)?.status !== 'Unknown' || (namespace !== undefined && !isDeleting(namespace));
}

// An add-on that is still being installed has nothing to report, and one that a file calls unhealthy stays so.
function isUnreported(addon: ManagedClusterAddOn): boolean {
  const available = conditionOf(addon, ADDON_AVAILABLE)?.status ?? 'Unknown';
  return available === 'Unknown' && conditionOf(addon, 'Progressing')?.status !== 'True';
}

function join(cluster: ManagedCluster, now: Date): Plan {
  const news = CLUSTER_CONDITIONS.filter(({ type }) => conditionOf(cluster, type)?.status !== 'True');
  if (news.length === 0) return [];
  const status = {
    conditions: withConditions(cluster.status?.conditions, news, now),
    version: { kubernetes: cluster.status?.version?.kubernetes ?? KUBERNETES_VERSION },
  };
  const reason = conditionOf(cluster, JOINED)
    ? 'reports its cluster available'
    : 'joins, and starts renewing its lease';
  return [patch(cluster, { status }, reason, { subresource: 'status' })];
}

function serve(work: ManifestWork, now: Date): Plan {
  if (isDeleting(work)) return [removeFinalizers(work, [WORK_CLEANUP_FINALIZER], 'cleans up, and releases works')];

  const reason = 'applies works, and reports them available';
  const finalizer = addFinalizers(work, [WORK_CLEANUP_FINALIZER], reason);
  const observedGeneration = work.metadata.generation;
  const manifests = work.spec?.workload?.manifests ?? [];
  const reported = work.status?.resourceStatus?.manifests ?? [];
  const isCurrent = ({ type }: WantedCondition) => {
    const condition = conditionOf(work, type);
    return condition?.status === 'True' && (condition.observedGeneration ?? observedGeneration) === observedGeneration;
  };
  if (WORK_CONDITIONS.every(isCurrent) && reported.length === manifests.length) return [finalizer];

  const conditions = WORK_CONDITIONS.map((condition) => ({ ...condition, observedGeneration }));
  const status = {
    conditions: withConditions(work.status?.conditions, conditions, now),
    resourceStatus: {
      manifests: manifests.map((manifest, ordinal) => ({
        resourceMeta: { ordinal, ...resourceMetaOf(manifest) },
        conditions: withConditions(reported[ordinal]?.conditions, MANIFEST_CONDITIONS, now),
      })),
    },
  };
  return [finalizer, patch(work, { status }, reason, { subresource: 'status' })];
}

function resourceMetaOf(manifest: unknown): Record<string, string> {
  const text = (...path: string[]) => {
    const value = valueAt(manifest, path);
    return typeof value === 'string' ? value : '';
  };
  const apiVersion = text('apiVersion');
  return {
    group: groupOf({ apiVersion }),
    version: apiVersion.slice(apiVersion.indexOf('/') + 1),
    kind: text('kind'),
    name: text('metadata', 'name'),
    namespace: text('metadata', 'namespace'),
  };
}

// With the stamp that the API server would add, which is what cluster-lease goes by.
function renewed(lease: Lease, now: Date): KubeObject {
  const stamp = {
    manager: 'agent',
    operation: 'Update',
    apiVersion: Lease.apiVersion,
    time: timestamp(now),
    fieldsType: 'FieldsV1',
    fieldsV1: { 'f:spec': { 'f:renewTime': {} } },
  };
  return {
    ...lease,
    metadata: { ...lease.metadata, managedFields: [stamp] },
    spec: { ...lease.spec, renewTime: microTimestamp(now) },
  };
}
