import { timestamp } from '../../eventing/kube/time.js';

/** Each type of concern with its heading, worst first. */
export const HEADINGS = {
  'function-stopped': 'Functions that have stopped sweeping',
  'rollout-stopped': 'Stopped rollouts',
  silent: 'Silent clusters',
  unavailable: 'Unavailable clusters',
  'stuck-detach': 'Stuck detaches',
  'pending-certificate': 'Pending certificate requests',
  'wrong-clock': 'Wrong clocks',
  'unhealthy-addon': 'Unhealthy add-ons',
  'rollout-held': 'Held rollouts',
  'pending-acceptance': 'Clusters waiting to be accepted',
  leftovers: 'Leftovers of clusters that are gone',
  unchecked: 'Not checked',
} as const;

/** Something that needs a person. */
export interface Concern {
  readonly type: keyof typeof HEADINGS;
  /** The cluster, function or kind. */
  readonly name: string;
  /** RFC 3339. Absent if the hub does not tell. */
  readonly since?: string;
  readonly cause: string;
  readonly advice: string;
}

const ORDER = Object.keys(HEADINGS);

/** By type, and then the oldest first. */
export function worstFirst(concerns: readonly Concern[]): Concern[] {
  const compare = (a: string, b: string) => Number(a > b) - Number(a < b);
  return concerns.toSorted(
    (a, b) =>
      ORDER.indexOf(a.type) - ORDER.indexOf(b.type) || compare(a.since ?? '', b.since ?? '') || compare(a.name, b.name),
  );
}

/** What stands for the creation time of an object in a file that states none. */
export const NO_TIME = new Date(0);

/** A time in one form, or nothing if it is missing or makes no sense. */
export function known(time: Date | string | null | undefined): string | undefined {
  const date = new Date(time ?? NO_TIME);
  return date > NO_TIME ? timestamp(date) : undefined;
}
