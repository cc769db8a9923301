import { conditionOf, isDeleting } from 'hubfn';
import type { HubChange } from '../../../eventing/kube/memory/memory-hub.js';
import { sameKind } from '../../../eventing/kube/objects.js';
import type { Impact } from '../../../eventing/replay/preview/impact.js';
import { ACCEPTED, ManagedCluster } from '../cluster.js';
import { idOf } from './placement/fleet.js';
import type { PlacementPreview } from './placement/preview.js';

type Moves = PlacementPreview['moves'];

const isPresent = (cluster?: ManagedCluster) => cluster !== undefined && !isDeleting(cluster);
const isWanted = (cluster?: ManagedCluster) => cluster?.spec?.hubAcceptsClient === true;
const isAccepted = (cluster?: ManagedCluster) => conditionOf(cluster, ACCEPTED)?.status === 'True';

/** What a preview's outcome means for the fleet, the worst first. */
export function impactsOf(outcome: readonly HubChange[], moves: Moves): Impact[] {
  const changes = outcome.filter(({ before, after = before }) => after && sameKind(after, ManagedCluster));
  const clusters = (
    type: string,
    verb: string,
    holds: (before?: ManagedCluster, after?: ManagedCluster) => boolean,
  ) => ({
    type,
    noun: 'cluster',
    verb: [verb, verb] as const,
    names: changes
      .filter(({ before, after }) => holds(before, after))
      .flatMap(({ before, after = before }) => after?.metadata.name ?? [])
      .sort(),
  });
  const loses = (has: typeof isPresent) => (before?: ManagedCluster, after?: ManagedCluster) =>
    has(before) && !has(after);

  return [
    clusters('detach', 'detached', loses(isPresent)),
    clusters('deny', 'denied', (was, is) => isPresent(is) && (loses(isWanted)(was, is) || loses(isAccepted)(was, is))),
    ...alike(moves, 'unplace', ['leaves', 'leave'], ({ removed }) => removed),
    ...alike(moves, 'unplace', ['may leave', 'may leave'], ({ unknown }) => unknown?.mayLeave, true),
    ...alike(moves, 'place', ['enters', 'enter'], ({ added }) => added),
    ...alike(moves, 'place', ['may enter', 'may enter'], ({ unknown }) => unknown?.mayEnter, true),
    clusters('accept', 'accepted', (before, after) => isPresent(after) && loses(isAccepted)(after, before)),
  ].filter(({ names }) => names.length > 0);
}

/** One impact for all the Placements in which the same clusters move, the largest first. */
function alike(
  moves: Moves,
  type: string,
  verb: Impact['verb'],
  clustersIn: (move: Moves[number]) => readonly string[] | undefined,
  unsure = false,
): Impact[] {
  const groups = new Map<string, { names: readonly string[]; members: Moves }>();
  for (const move of moves) {
    const names = clustersIn(move) ?? [];
    const likeness = names.join();
    groups.set(likeness, { names, members: [...(groups.get(likeness)?.members ?? []), move] });
  }
  return [...groups.values()]
    .sort((a, b) => b.names.length - a.names.length)
    .map(({ names, members }) => ({
      type,
      noun: 'cluster',
      verb,
      names,
      target: { kind: 'Placement', names: members.map(idOf) },
      details: [
        { label: 'Carrying', items: [...new Set(members.flatMap(({ dependents }) => dependents))] },
        {
          label: 'Cannot tell, since',
          items: unsure ? [...new Set(members.flatMap(({ unknown }) => unknown?.reason ?? []))] : [],
        },
      ],
    }));
}
