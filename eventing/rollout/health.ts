import pLimit from 'p-limit';
import { redactText } from '../redaction/redact.js';
import { counted } from '../support/text.js';
import type { Problem } from './fleet.js';
import { digestOf } from './leaves.js';
import type { Steering } from './steering.js';

export interface Trouble extends Problem {
  readonly cluster: string;
}

/** Few, so that judging a wave of hundreds leaves the API client's other users their turn. */
const CLUSTERS_AT_ONCE = 8;
const MOST_SHOWN = 3;
const LONGEST_DETAIL = 200;

export async function troublesOf(clusters: readonly string[], { fleet, hub }: Steering): Promise<Trouble[]> {
  const troubles = await pLimit(CLUSTERS_AT_ONCE).map(clusters, async (cluster) =>
    (await fleet.problemsOf(hub, cluster)).map((problem) => ({ ...problem, cluster })),
  );
  return troubles.flat();
}

/** Old problems are told from new ones by what they are, since the times in conditions are by the clusters' clocks. */
export function idOf({ cluster, what }: Trouble): string {
  return digestOf(`${cluster} ${what}`);
}

export function clustersIn(troubles: readonly Trouble[]): number {
  return new Set(troubles.map(({ cluster }) => cluster)).size;
}

/** The first trouble of each of the first few clusters. */
export function describeTroubles(troubles: readonly Trouble[]): string {
  const firsts = troubles.filter(({ cluster }, i) => cluster !== troubles[i - 1]?.cluster);
  const shown = firsts.slice(0, MOST_SHOWN).map(({ cluster, what, detail }) => {
    return `on ${cluster}, ${what}${detail ? ` (${redactText(detail).slice(0, LONGEST_DETAIL)})` : ''}`;
  });
  const rest = firsts.length - shown.length;
  return [...shown, ...(rest > 0 ? [`and ${counted(rest, 'more cluster')}`] : [])].join('; ');
}
