// A model of OCM's placement controller, for previews and replays. It never writes to a hub.
import { hash } from 'node:crypto';
import type { KubeObject } from 'hubfn';
import { formatPath, valueAt } from '../../../../eventing/kube/fields.js';
import { type ManagedClusterSet, membershipIn } from '../../cluster-set.js';
import type { ManagedCluster } from '../../cluster.js';
import { faultInFilter, filterOf } from './filter.js';
import { type Fleet, idOf } from './fleet.js';
import { placementSpec, SCHEDULING_DISABLED } from './kinds.js';
import { type Contest, type Prioritizer, prioritizersOf } from './scores.js';
import type { Doubt } from './verdict.js';

/** The clusters that a Placement takes, and those that it may. */
export type Choice = ReadonlyMap<string, true | Doubt>;

export interface Decision {
  readonly chosen: Choice;
  /** Before `limit` cut them down. */
  readonly candidates: Choice;
  readonly limit?: number;
  readonly prioritizers?: readonly Prioritizer[];
  /** Why the controller calls it misconfigured. It then has no clusters. */
  readonly fault?: string;
}

/** Each pick shifts the balance for the others, so picking goes round until none changes. */
const MOST_ROUNDS = 10;

/** What the controller would decide for each Placement, by `namespace/name`. */
export function schedule(fleet: Fleet): Map<string, Decision> {
  const membersOf = membershipIn(fleet.clusters);
  const decisions = new Map([...fleet.placements].map(([id, placement]) => [id, filter(placement, fleet, membersOf)]));
  const contested = [...decisions].filter(([, { candidates, limit = Infinity }]) => candidates.size > limit);
  if (contested.length === 0) return decisions;

  const held = new Map([...decisions].map(([id, { chosen }]) => [id, namesIn(chosen, fleet.held.get(id))]));
  for (const [id] of contested) held.set(id, new Set(fleet.held.get(id)));
  const load = new Map<string, number>();
  const count = (names: Iterable<string>, by: number) => {
    for (const name of names) load.set(name, (load.get(name) ?? 0) + by);
  };
  for (const names of held.values()) count(names, 1);

  for (let round = 0, moved = true; moved && round < MOST_ROUNDS; round++) {
    moved = false;
    for (const [id, decision] of contested) {
      const had = held.get(id) ?? new Set();
      count(had, -1);
      const candidates = fleet.clusters.filter(({ metadata }) => decision.candidates.has(metadata.name));
      const chosen = pick(decision, { fleet, candidates, held: had, load }, fleet.placements.get(id)?.spec);
      const has = namesIn(chosen, had);
      count(has, 1);
      held.set(id, has);
      decisions.set(id, { ...decision, chosen });
      moved ||= has.size !== had.size || [...has].some((name) => !had.has(name));
    }
  }
  return decisions;
}

/** The clusters that the decisions would list. Where nothing can be worked out, what is `held` stays. */
export function namesIn(chosen: Choice, held?: ReadonlySet<string>): Set<string> {
  const names = new Set<string>();
  for (const [name, verdict] of chosen)
    if (verdict === true || (verdict.asItStands ?? held?.has(name))) names.add(name);
  return names;
}

/** The sets that a Placement may choose from: those bound to its namespace, less any that it does not ask for. */
export function setsOf({ metadata: { namespace }, spec }: KubeObject, fleet: Fleet): ManagedClusterSet[] {
  const asked = valueAt(spec, ['clusterSets']);
  return fleet.sets
    .filter(({ metadata: { name } }) => fleet.bindings.has(idOf({ namespace, name })))
    .filter(({ metadata: { name } }) => !Array.isArray(asked) || asked.length === 0 || asked.includes(name));
}

function filter(
  placement: KubeObject,
  fleet: Fleet,
  membersOf: ReturnType<typeof membershipIn<ManagedCluster>>,
): Decision {
  const held = fleet.held.get(idOf(placement.metadata));
  const memberships = setsOf(placement, fleet).map(membersOf);
  const members = new Set(memberships.flatMap(({ members }) => members));
  const unknown = (reason: string, clusters: Iterable<ManagedCluster>): Decision => {
    const basis = JSON.stringify(placement.spec ?? {});
    const doubtOf = ({ metadata }: ManagedCluster) => ({ reason, basis: basis + JSON.stringify(metadata.labels) });
    const candidates = new Map([...clusters].map((cluster) => [cluster.metadata.name, doubtOf(cluster)]));
    return { candidates, chosen: candidates };
  };

  const { data: spec, error } = placementSpec.safeParse(placement.spec ?? {});
  if (!spec) {
    const faults = error.issues.map(({ path, message }) => `${formatPath(['spec', ...path])}: ${message}`);
    return unknown(faults.join('; '), members);
  }
  if (placement.metadata.annotations?.[SCHEDULING_DISABLED] === 'true') {
    return unknown('another scheduler decides for it', members);
  }
  const setFault = memberships.find(({ fault }) => fault)?.fault;
  if (setFault) return unknown(`one of its sets cannot be read. ${setFault}`, fleet.clusters);

  const candidates = new Map<string, true | Doubt>();
  const prioritizers = faultInFilter(spec) ?? prioritizersOf(spec);
  if (typeof prioritizers === 'string') return { candidates, chosen: candidates, fault: prioritizers };

  const passes = filterOf(spec, fleet.now);
  for (const cluster of members) {
    const verdict = passes(cluster, held?.has(cluster.metadata.name) ?? false);
    if (verdict) candidates.set(cluster.metadata.name, verdict);
  }
  return { candidates, chosen: candidates, limit: spec.numberOfClusters ?? undefined, prioritizers };
}

/** The best `limit` of the candidates; of equals, the first by name. One doubt puts the whole ranking in doubt. */
function pick({ candidates, limit, prioritizers = [] }: Decision, contest: Contest, spec: unknown): Choice {
  if (limit === 0) return new Map();
  const standing = namesIn(candidates, contest.held);
  const entrants = contest.candidates.filter(({ metadata }) => standing.has(metadata.name));
  const scorers = prioritizers.map(({ scoring, weight }) => ({
    weight,
    of: scoring({ ...contest, candidates: entrants }),
  }));
  const best = entrants
    .map((cluster) => ({
      name: cluster.metadata.name,
      score: scorers.reduce((sum, { weight, of }) => sum + weight * of(cluster), 0),
    }))
    .sort((a, b) => b.score - a.score || (a.name < b.name ? -1 : 1))
    .slice(0, limit)
    .map(({ name }) => name);

  const lacking = prioritizers.map(({ lacks }) => lacks?.(contest)).find(Boolean);
  const reason =
    [...candidates.values()].find((verdict) => verdict !== true)?.reason ??
    (lacking && `it ranks clusters by ${lacking}, which the input lacks`);
  if (!reason) return new Map(best.map((name) => [name, true]));
  const basis = hash('sha256', JSON.stringify([spec, [...candidates].sort(([a], [b]) => (a < b ? -1 : 1))]));
  const winners = new Set(best);
  return new Map([...candidates.keys()].map((name) => [name, { reason, basis, asItStands: winners.has(name) }]));
}
