import type { Kind, KubeObject } from 'hubfn';
import type { HubFunction } from '../../../../eventing/api/function.js';
import { ApiError, ifInstalled } from '../../../../eventing/kube/errors.js';
import type { HubChange } from '../../../../eventing/kube/memory/memory-hub.js';
import { objectId, sameKind } from '../../../../eventing/kube/objects.js';
import type { Reader } from '../../../../eventing/kube/types.js';
import { ifReadable } from '../../../../eventing/replay/preview/preview.js';
import { someOf } from '../../../../eventing/support/text.js';
import { ManagedCluster } from '../../cluster.js';
import { DEPENDENT_KINDS, dependentsIn } from './dependents.js';
import { FLEET_KINDS, type Fleet, fleetOf, idOf } from './fleet.js';
import { Placement } from './kinds.js';
import { clustersOfEdited, compare, isContest, type Move, shiftsAContest, type Sides } from './moves.js';
import { setsOf } from './schedule.js';

export interface PlacementOptions {
  /** The hub as the preview left it. */
  readonly kube: Reader;
  readonly outcome: readonly HubChange[];
  readonly now: Date;
  /** The proposal's files, which may hold dependents that the hub does not show. */
  readonly files: readonly KubeObject[];
  readonly functions: readonly HubFunction[];
  /** Given where the hub is made of files, and only the clusters in `outcome` are sure to have settled. */
  readonly settleRest?: (functions: readonly HubFunction[], except?: ReadonlySet<string>) => Promise<void>;
}

export interface PlacementPreview {
  readonly moves: readonly (Move & { readonly dependents: readonly string[] })[];
  readonly warnings: readonly string[];
  /** The hub would not show its Placements, so that no move is not the same as none. */
  readonly unreadable?: boolean;
}

/** How a preview's outcome bears on the hub's Placements. */
export async function previewPlacements(options: PlacementOptions): Promise<PlacementPreview> {
  const { kube, files, settleRest, functions } = options;
  const outcome = options.outcome.filter((change) => FLEET_KINDS.some((kind) => concerns(change, kind)));
  const read = () => readSides({ ...options, outcome });
  try {
    const hasPlacements = async () =>
      outcome.some((change) => concerns(change, Placement)) || (await ifInstalled(kube.list(Placement), [])).length > 0;
    if (outcome.length === 0 || !(await hasPlacements())) return { moves: [], warnings: [] };

    const all = await read();
    const settled = async (except?: ReadonlySet<string>) => {
      await settleRest?.(shapersOf(all, functions), except);
      return read();
    };
    const names = all.after.clusters.map(({ metadata }) => metadata.name);
    const selectable = clustersOfEdited(all, { byLabels: !functions.some(labelsClusters) });
    const reached = new Set([...touchedIn(outcome), ...selectable]);
    const others = new Set(names.filter((name) => !reached.has(name)));
    const near = narrowed(selectable.length > 0 ? await settled(others) : all, reached);
    const sides = shiftsAContest(near) ? await settled() : withoutContests(near);

    const { moves, warnings } = compare(sides);
    const listed = moves.length > 0 ? await Promise.all(DEPENDENT_KINDS.map((k) => ifReadable(kube.list(k)))) : [];
    const dependents = dependentsIn([...listed.flatMap((objects) => objects ?? []), ...files]);
    return {
      moves: moves.map((move) => ({ ...move, dependents: dependents.get(idOf(move)) ?? [] })),
      warnings: [...warnings, ...(settleRest ? unbound(all) : [])],
    };
  } catch (error) {
    if (!(error instanceof ApiError && error.status === 403)) throw error;
    return { moves: [], warnings: [`Placements are not previewed: ${error.message}`], unreadable: true };
  }
}

function concerns({ before, after = before }: HubChange, kind: Kind): boolean {
  return after !== undefined && sameKind(after, kind);
}

async function readSides({ kube, outcome, now }: PlacementOptions): Promise<Sides> {
  const lists = new Map<Kind, KubeObject[]>();
  for (const kind of FLEET_KINDS) lists.set(kind, await ifInstalled(kube.list(kind), []));
  const changed = new Set(outcome.map(({ after }) => after && objectId(after, after.metadata)));
  const asItWas = (kind: Kind) => [
    ...(lists.get(kind) ?? []).filter(({ metadata }) => !changed.has(objectId(kind, metadata))),
    ...outcome.flatMap(({ before }) => (before && sameKind(before, kind) ? before : [])),
  ];
  return { before: fleetOf(asItWas, now), after: fleetOf((kind) => lists.get(kind) ?? [], now) };
}

function mapSides({ before, after }: Sides, change: (fleet: Fleet) => Partial<Fleet>): Sides {
  return { before: { ...before, ...change(before) }, after: { ...after, ...change(after) } };
}

function touchedIn(outcome: readonly HubChange[]): string[] {
  return outcome
    .filter((change) => concerns(change, ManagedCluster))
    .flatMap(({ before, after = before }) => after?.metadata.name ?? []);
}

function narrowed(sides: Sides, names: ReadonlySet<string>): Sides {
  return mapSides(sides, ({ clusters }) => ({ clusters: clusters.filter(({ metadata }) => names.has(metadata.name)) }));
}

/** Who wins one of a few places cannot be told from a part of the fleet. */
function withoutContests(sides: Sides): Sides {
  return mapSides(sides, ({ placements }) => ({
    placements: new Map([...placements].filter(([, p]) => !isContest(p))),
  }));
}

/** These take most of the time, and reach a Placement only through the labels that tell of an add-on's health. */
const INSTALLERS = ['addon-render', 'addon-enable'];
const BLIND_TO_THEM = [...INSTALLERS, 'hub-accept', 'cluster-lease', 'addon-label'];

/** It might give a cluster any label. */
function labelsClusters({ name, access }: HubFunction): boolean {
  const patchesClusters = access.some(({ kind, verbs }) => sameKind(kind, ManagedCluster) && verbs.includes('patch'));
  return patchesClusters && !BLIND_TO_THEM.includes(name);
}

/** The functions that bear on what these Placements read of a cluster. */
function shapersOf({ before, after }: Sides, functions: readonly HubFunction[]): readonly HubFunction[] {
  const rules = [before, after].flatMap(({ placements, sets }) => [...placements.values(), ...sets]);
  const readsHealth = rules.some(({ spec }) => JSON.stringify(spec ?? {}).includes('feature'));
  // The model works out a set's members itself.
  const needless = ['cluster-sets', ...(readsHealth ? [] : INSTALLERS)];
  return functions.some(labelsClusters) ? functions : functions.filter(({ name }) => !needless.includes(name));
}

// Sets and their bindings are often kept elsewhere, and such a Placement would pass for one that nothing moves.
function unbound({ before, after }: Sides): string[] {
  const ids = [...after.placements]
    .filter(([, placement]) => [before, after].every((fleet) => setsOf(placement, fleet).length === 0))
    .map(([id]) => id);
  if (ids.length === 0) return [];
  const advice = 'If the hub has the sets and their bindings, give them with --state.';
  return [`the files bind no ManagedClusterSet to Placement ${someOf(ids)}, so nothing enters or leaves. ${advice}`];
}
