import { matches } from '../kube/selector.js';
import { counted, someOf } from '../support/text.js';
import type { Member } from './fleet.js';
import type { Policy } from './policy.js';

const GROWTH = 4;

/**
 * Shares clusters out among waves that grow. Those that an unfinished rollout has `reached` go early, since they may
 * need the new change to mend them. Offline ones go last, since they can tell nothing about it.
 */
export function layOut(clusters: readonly Member[], reached: readonly string[], policy: Policy): string[][] {
  const { firstWave, firstWaveSelector: selector, maxWavePercent } = policy;
  const places = new Map(reached.map((name, i) => [name, i]));
  const isChosen = ({ labels, online }: Member) => online && selector !== undefined && matches(selector, labels);
  const rankOf = (member: Member) =>
    places.get(member.name) ?? reached.length + (isChosen(member) ? 0 : member.online ? 1 : 2);
  const names = clusters
    .toSorted((a, b) => rankOf(a) - rankOf(b) || (a.name < b.name ? -1 : 1))
    .map(({ name }) => name);

  const largest = Math.max(firstWave, Math.floor((names.length * maxWavePercent) / 100));
  const chosen = clusters.filter(isChosen).length;
  const waves: string[][] = [];
  for (let size = chosen || firstWave; names.length > 0; size *= GROWTH) {
    waves.push(names.splice(0, Math.min(size, largest)));
  }
  return waves;
}

/** `40 clusters in waves of 3, 10, 10, 10 and 7, first a, b, c`. */
export function describeWaves(waves: readonly (readonly string[])[]): string {
  const sizes = waves.map(({ length }) => length);
  const shown = sizes.length > 12 ? [...sizes.slice(0, 10), `… (${sizes.length} waves)`] : sizes;
  return `${counted(waves.flat().length, 'cluster')} in waves of ${shown.join(', ')}, starting with ${someOf(waves[0] ?? [])}`;
}
