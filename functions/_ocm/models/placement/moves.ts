import { isDeepStrictEqual } from 'node:util';
import type { KubeObject } from 'hubfn';
import { valueAt } from '../../../../eventing/kube/fields.js';
import type { ManagedCluster } from '../../cluster.js';
import { mightSelect } from './filter.js';
import type { Fleet } from './fleet.js';
import { placementSpec } from './kinds.js';
import { type Choice, type Decision, namesIn, schedule, setsOf } from './schedule.js';

/** How a change bears on one Placement. */
export interface Move {
  readonly namespace: string;
  readonly name: string;
  readonly added: readonly string[];
  readonly removed: readonly string[];
  /** The clusters of which the model cannot tell. */
  readonly unknown?: {
    readonly reason: string;
    readonly mayEnter: readonly string[];
    readonly mayLeave: readonly string[];
  };
}

export interface Sides {
  readonly before: Fleet;
  readonly after: Fleet;
}

export interface Comparison {
  readonly moves: readonly Move[];
  readonly warnings: readonly string[];
}

/** Whether a change shifts a contest for places, in which any cluster may move. */
export function shiftsAContest(sides: Sides): boolean {
  const { before, after } = sides;
  if (!isDeepStrictEqual(before.scores, after.scores)) return true;
  // A contest that is deleted lets go of all that it held.
  if ([...before.placements].some(([id, placement]) => !after.placements.has(id) && isContest(placement))) return true;

  const [old, now] = decide(sides);
  const shifted = new Set([...now].flatMap(([id, { candidates }]) => differing(old.get(id)?.candidates, candidates)));
  const resources = ({ clusters }: Fleet) =>
    clusters.map(({ status }) => valueAt(status, ['allocatable']) ?? []).flat();
  const rescored = !isDeepStrictEqual(resources(before), resources(after));
  return [...now].some(([id, { candidates, limit, prioritizers }]) => {
    if (limit === undefined && old.get(id)?.limit === undefined) return false;
    if (isEdited(sides, id)) return true;
    if (rescored || differing(old.get(id)?.candidates, candidates).length > 0) return true;
    return prioritizers?.some(({ name }) => name === 'Balance') && [...candidates.keys()].some((c) => shifted.has(c));
  });
}

/** The clusters that a Placement which the change edits could select, before or after. */
export function clustersOfEdited(sides: Sides, { byLabels }: { byLabels: boolean }): string[] {
  const tests = [...sides.before.placements, ...sides.after.placements]
    .filter(([id]) => isEdited(sides, id))
    .map(([, { spec }]) => mightSelect((byLabels && placementSpec.safeParse(spec).data) || {}));
  return [...sides.before.clusters, ...sides.after.clusters]
    .filter((cluster) => tests.some((test) => test(cluster)))
    .map(({ metadata }) => metadata.name);
}

export function isContest({ spec }: KubeObject): boolean {
  return typeof valueAt(spec, ['numberOfClusters']) === 'number';
}

function isEdited({ before, after }: Sides, id: string): boolean {
  const rulesOf = (fleet: Fleet) => {
    const placement = fleet.placements.get(id);
    const sets =
      placement && setsOf(placement, fleet).map(({ metadata, spec }) => [metadata.name, spec?.clusterSelector]);
    return [placement?.spec, placement?.metadata.annotations, sets];
  };
  return !isDeepStrictEqual(rulesOf(before), rulesOf(after));
}

/** Which clusters enter and leave each Placement. */
export function compare(sides: Sides): Comparison {
  const [old, now] = decide(sides);
  const warnings: string[] = [];
  const moves = idsIn(sides).flatMap((id) => {
    const [was, is, recorded] = [old.get(id), now.get(id), sides.before.held.get(id)];
    if (is?.fault && !was?.fault) warnings.push(`Placement ${id} is misconfigured, and has no clusters: ${is.fault}`);
    if (was && !recorded && dependsOnItsPast(was) && losesCandidates(was, is)) {
      warnings.push(
        `Placement ${id} picks ${was.limit ?? 0} of ${was.candidates.size} clusters, by what it held before. ` +
          'The input lacks its decisions, so the hub may hold others than these files lead to.',
      );
    }
    return moveOf(id, was?.chosen, is?.chosen, recorded) ?? [];
  });
  return { moves, warnings };
}

/** The new side begins with the decisions that the old side ends with. */
function decide({ before, after }: Sides): [Map<string, Decision>, Map<string, Decision>] {
  const old = schedule(before);
  const held = new Map([...old].map(([id, { chosen }]) => [id, namesIn(chosen, before.held.get(id))]));
  const earlier = new Map(before.clusters.map((cluster) => [cluster.metadata.name, cluster]));
  const clusters = after.clusters.map((cluster) => withTaintTimes(cluster, earlier.get(cluster.metadata.name)));
  return [old, schedule({ ...after, clusters, held })];
}

// A manifest gives its taints no time. OCM's webhook keeps that of a taint which was there already.
function withTaintTimes(cluster: ManagedCluster, earlier?: ManagedCluster): ManagedCluster {
  if (!cluster.spec?.taints?.length) return cluster;
  const taints = cluster.spec.taints.map(
    (taint) =>
      earlier?.spec?.taints?.find(
        ({ key, effect, value = '' }) => key === taint.key && effect === taint.effect && value === (taint.value ?? ''),
      ) ?? taint,
  );
  return { ...cluster, spec: { ...cluster.spec, taints } };
}

function moveOf(id: string, old?: Choice, now?: Choice, recorded?: ReadonlySet<string>): Move | undefined {
  const lists: Record<'added' | 'removed' | 'mayEnter' | 'mayLeave', string[]> = {
    added: [],
    removed: [],
    mayEnter: [],
    mayLeave: [],
  };
  let reason: string | undefined;
  for (const name of differing(old, now).sort()) {
    const [modelled = false, is = false] = [old?.get(name), now?.get(name)];
    // The hub's own decisions settle a doubt about the old side.
    const was = typeof modelled === 'object' && recorded ? recorded.has(name) : modelled;
    const doubt = [is, was].find((verdict) => typeof verdict === 'object');
    reason ??= doubt?.reason;
    if (doubt) lists[was !== false && is !== true ? 'mayLeave' : 'mayEnter'].push(name);
    else if (was !== is) lists[is ? 'added' : 'removed'].push(name);
  }
  const [namespace = '', name = ''] = id.split('/');
  const { added, removed, ...unsure } = lists;
  if (reason !== undefined) return { namespace, name, added, removed, unknown: { reason, ...unsure } };
  return added.length + removed.length > 0 ? { namespace, name, added, removed } : undefined;
}

function differing(old: Choice = new Map(), now: Choice = new Map()): string[] {
  const basisOf = (verdict: ReturnType<Choice['get']>) => (typeof verdict === 'object' ? verdict.basis : verdict);
  const changed = [...old.keys()].filter((name) => basisOf(old.get(name)) !== basisOf(now.get(name)));
  return [...changed, ...[...now.keys()].filter((name) => !old.has(name))];
}

function dependsOnItsPast({ candidates, limit = Infinity, prioritizers = [] }: Decision): boolean {
  return candidates.size > limit && prioritizers.some(({ name }) => name === 'Steady' || name === 'Balance');
}

function losesCandidates(was: Decision, is?: Decision): boolean {
  return was.limit !== is?.limit || [...was.candidates.keys()].some((name) => !is?.candidates.has(name));
}

function idsIn({ before, after }: Sides): string[] {
  return [...new Set([...before.placements.keys(), ...after.placements.keys()])].sort();
}
