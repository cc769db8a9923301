import { conditionOf, secondsBetween } from 'hubfn';
import { stateOf } from '../_ocm/cluster-state.js';
import { ACCEPTED, AVAILABLE, JOINED, type ManagedCluster } from '../_ocm/cluster.js';
import type { Notice } from './ledger.js';

/** In the order in which they can befall one name. */
export const HAPPENINGS = ['detached', 'accepted', 'denied', 'lost', 'back'] as const;
type Happening = (typeof HAPPENINGS)[number];

/** One thing to tell about one cluster. */
export interface News {
  readonly what: Happening;
  readonly name: string;
  readonly uid: string;
  readonly since?: string;
}

export interface Thresholds {
  readonly gatherSeconds: number;
  readonly fleetSize: number;
}

/** However long an outage keeps spreading, it is told after this many times `gatherSeconds`. */
const LONGEST_GATHERING = 5;
/** Fewer clusters than this can fall silent together by chance. */
const SMALLEST_OUTAGE = 3;
const MOST_NAMES = 100;

/** How the clusters differ from what was last told of each: by name, its state and uid, such as `lost 0b1c...`. */
export function newsOf(clusters: readonly ManagedCluster[], told: Readonly<Record<string, string>>): News[] {
  const entries = Object.entries(told).filter(([key]) => !key.startsWith('_'));
  const untouched = new Map(entries.map(([name, entry]) => [name, entry.split(' ')]));
  const news = clusters.flatMap((cluster) => {
    const { name, uid = '' } = cluster.metadata;
    const [state, toldUid] = untouched.get(name) ?? [];
    if (toldUid === uid) untouched.delete(name);
    const happened = happeningTo(cluster, toldUid === uid ? state : undefined);
    return happened ? { ...happened, name, uid } : [];
  });
  return [...[...untouched].map(([name, [, uid = '']]): News => ({ what: 'detached', name, uid })), ...news];
}

function happeningTo(cluster: ManagedCluster, told: string | undefined): Pick<News, 'what' | 'since'> | undefined {
  const state = stateOf(cluster);
  const [decidedAt, changedAt] = [ACCEPTED, AVAILABLE].map(
    (type) => conditionOf(cluster, type)?.lastTransitionTime ?? undefined,
  );
  if (state === 'pending' || state === 'detaching') return undefined;
  if (state === 'denied') return told === 'denied' ? undefined : { what: 'denied', since: decidedAt };
  if (told === undefined || told === 'denied') return { what: 'accepted', since: decidedAt };
  if (state === 'available') return told === 'lost' ? { what: 'back', since: changedAt } : undefined;

  const wasHeardFrom = conditionOf(cluster, JOINED)?.status === 'True' && conditionOf(cluster, AVAILABLE);
  // After a denial, the agent gets time to return.
  return wasHeardFrom && told !== 'lost'
    ? { what: 'lost', since: [decidedAt, changedAt].filter(Boolean).sort().at(-1) }
    : undefined;
}

/** The ledger's entries once this has been told. */
export function entriesAfter(news: readonly News[]): Record<string, string | null> {
  const entryOf = ({ what, uid }: News) =>
    what === 'detached' ? null : `${what === 'back' ? 'accepted' : what} ${uid}`;
  return Object.fromEntries(news.map((item) => [item.name, entryOf(item)]));
}

/** The leases of one outage expire one by one, and so do its clusters return. This waits until no more follow. */
export function isGathering(news: readonly News[], { gatherSeconds }: Thresholds, now: Date): boolean {
  // An agent stamps its return by its own clock, which may be ahead.
  const ages = news.flatMap(({ since }) => (since ? Math.abs(secondsBetween(since, now)) : []));
  return ages.some((age) => age < gatherSeconds) && ages.every((age) => age < gatherSeconds * LONGEST_GATHERING);
}

export function comesInWaves(what: Happening): boolean {
  return what === 'lost' || what === 'back';
}

/** An event for each cluster, or one for them all. `total` is the number of clusters on the hub. */
export function noticesOf(what: Happening, news: readonly News[], total: number, { fleetSize }: Thresholds): Notice[] {
  const count = news.length;
  const isOutage = comesInWaves(what) && count >= SMALLEST_OUTAGE && count > total / 2;
  if (count < fleetSize && !isOutage) {
    return news.map(({ name, uid, since }) => ({
      type: `hubfn.cluster.${what}`,
      subject: name,
      data: { cluster: name, uid, since },
    }));
  }
  const [since] = news.flatMap((item) => item.since ?? []).sort();
  const clusters = news.slice(0, MOST_NAMES).map(({ name }) => name);
  return [{ type: `hubfn.fleet.${what}`, subject: 'fleet', data: { count, total, clusters, since } }];
}
