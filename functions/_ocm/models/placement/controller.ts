import {
  controllerReference,
  create,
  defineFunction,
  type KubeObject,
  objectOf,
  patch,
  type Plan,
  remove,
  timestamp,
  warn,
} from 'hubfn';
import { ManagedCluster } from '../../cluster.js';
import { FLEET_KINDS, fleetOf, placementOf } from './fleet.js';
import { PLACEMENT_LABEL, PlacementDecision, SCHEDULING_DISABLED } from './kinds.js';
import { type Decision, namesIn, schedule } from './schedule.js';

const CLUSTERS_PER_DECISION = 100;

/** One key decides for all, since each Placement's pick bears on the others'. */
const ALL = { name: 'placements' };

/** OCM's placement controller, as a replay plays it. */
export const PLACEMENT_CONTROLLER = defineFunction({
  name: 'placement',
  summary: 'The decisions that OCM makes for its Placements',
  // A replay skips the ticks that have no work, so this is only how exactly a toleration runs out.
  tickSeconds: 1,
  keys: [ALL],
  watches: FLEET_KINDS.map((kind) => ({ kind, key: () => ALL })),
  access: [
    { kind: PlacementDecision, verbs: ['create', 'patch/status', 'delete'] },
    { kind: ManagedCluster, verbs: ['patch'] },
  ],

  async plan(_key, { kube, now }) {
    const lists = new Map(await Promise.all(FLEET_KINDS.map(async (kind) => [kind, await kube.list(kind)] as const)));
    const fleet = fleetOf((kind) => lists.get(kind) ?? [], now);
    const existing = (lists.get(PlacementDecision) ?? []) as PlacementDecision[];
    const decisions = schedule(fleet);

    const binding = [...fleet.placements].map(([id, placement]): Plan => {
      const decision = decisions.get(id);
      if (!placement.metadata.namespace) return [warn(`Placement ${placement.metadata.name} has no namespace`)];
      if (!decision || placement.metadata.annotations?.[SCHEDULING_DISABLED] === 'true') return [];
      const names = [...namesIn(decision.chosen, fleet.held.get(id))].sort();
      const own = existing.filter((one) => placementOf(one) === id);
      return [bind(placement, names, own), warningsAbout(id, decision)];
    });
    const orphans = existing.filter((one) => one.metadata.ownerReferences && !fleet.placements.has(placementOf(one)));
    return [
      fleet.clusters.map((cluster) => dateTaints(cluster, now)),
      binding,
      orphans.map((orphan) => remove(orphan, 'its Placement is gone')),
    ];
  },
}).configure();

function bind(placement: KubeObject, names: readonly string[], existing: readonly PlacementDecision[]): Plan {
  const { namespace, name } = placement.metadata;
  const reason = `Placement ${namespace ?? ''}/${name} selects ${names.length} of the clusters`;
  const wanted = Array.from({ length: Math.max(1, Math.ceil(names.length / CLUSTERS_PER_DECISION)) }, (_, i) => ({
    name: `${name}-decision-${i + 1}`,
    clusters: names.slice(i * CLUSTERS_PER_DECISION, (i + 1) * CLUSTERS_PER_DECISION),
  }));

  const writes = wanted.map((part) => {
    const found = existing.find(({ metadata }) => metadata.name === part.name);
    const status = { decisions: part.clusters.map((clusterName) => ({ clusterName, reason: '' })) };
    if (found) return patch(found, { status }, reason, { subresource: 'status' });
    const owned = { labels: { [PLACEMENT_LABEL]: name }, ownerReferences: [controllerReference(placement)] };
    return create(objectOf(PlacementDecision, { namespace, name: part.name, ...owned }), reason);
  });
  const surplus = existing.filter(({ metadata }) => !wanted.some((part) => part.name === metadata.name));
  return [writes, surplus.map((one) => remove(one, reason))];
}

function warningsAbout(id: string, { fault, chosen }: Decision): Plan {
  const doubt = [...chosen.values()].find((verdict) => verdict !== true);
  return [
    fault === undefined ? undefined : warn(`Placement ${id} is misconfigured, and has no clusters: ${fault}`),
    doubt && warn(`a real hub may decide otherwise for Placement ${id}: ${doubt.reason}`),
  ];
}

// OCM's webhook does this, and a toleration's seconds count from it.
function dateTaints(cluster: ManagedCluster, now: Date): Plan {
  const taints = cluster.spec?.taints ?? [];
  if (taints.every(({ timeAdded }) => timeAdded)) return [];
  const dated = taints.map((taint) => ({ ...taint, timeAdded: taint.timeAdded ?? timestamp(now) }));
  return [patch(cluster, { spec: { taints: dated } }, 'a new taint gets its time')];
}
