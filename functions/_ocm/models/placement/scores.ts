import { valueAt } from '../../../../eventing/kube/fields.js';
import type { ManagedCluster } from '../../cluster.js';
import { hasReported } from './filter.js';
import { type Fleet, idOf } from './fleet.js';
import type { PlacementSpec } from './kinds.js';

export interface Contest {
  readonly fleet: Fleet;
  readonly candidates: readonly ManagedCluster[];
  /** The clusters that the Placement has now. */
  readonly held: ReadonlySet<string>;
  /** How many of the other Placements have each cluster. */
  readonly load: ReadonlyMap<string, number>;
}

export interface Prioritizer {
  readonly name: string;
  readonly weight: number;
  /** From -100 to 100. */
  readonly scoring: (contest: Contest) => (cluster: ManagedCluster) => number;
  /** What it needs and the input does not have. */
  readonly lacks?: (contest: Contest) => string | undefined;
}

type Plugin = Pick<Prioritizer, 'scoring' | 'lacks'>;

const BEST = 100;

const BUILT_IN = new Map<string, Plugin>([
  ['Steady', { scoring: steady }],
  ['Balance', { scoring: balance }],
  ['ResourceAllocatableCPU', mostAllocatable('cpu')],
  ['ResourceAllocatableMemory', mostAllocatable('memory')],
]);

/** A Placement's prioritizers, or what makes the controller call it misconfigured. */
export function prioritizersOf({ prioritizerPolicy }: PlacementSpec): Prioritizer[] | string {
  const { mode, configurations } = prioritizerPolicy ?? {};
  if (mode && mode !== 'Additive' && mode !== 'Exact') return `the prioritizer mode ${mode} is not Additive or Exact`;

  const defaults: NonNullable<typeof configurations> = ['Balance', 'Steady'].map((builtIn) => ({
    scoreCoordinate: { builtIn },
  }));
  const chosen = new Map<string, Prioritizer>();
  const all = [...(mode === 'Exact' ? [] : defaults), ...(configurations ?? [])];
  for (const [i, { scoreCoordinate, weight }] of all.entries()) {
    const { type, builtIn, addOn } = scoreCoordinate ?? {};
    // A built-in one takes the last weight that it is given. An add-on's counts each time.
    const name = type === 'AddOn' ? `AddOn ${i}` : (builtIn ?? '');
    const plugin = type === 'AddOn' ? addOn && addOnScore(addOn.resourceName, addOn.scoreName) : BUILT_IN.get(name);
    if (weight === 0) chosen.delete(name);
    else if (plugin) chosen.set(name, { name, weight: weight ?? 1, ...plugin });
    else return `there is no prioritizer ${JSON.stringify(scoreCoordinate ?? {})}`;
  }
  return [...chosen.values()];
}

function steady({ held }: Contest) {
  return ({ metadata }: ManagedCluster) => (held.has(metadata.name) ? BEST : 0);
}

function balance({ load }: Contest) {
  let most = 1;
  for (const count of load.values()) most = Math.max(most, count);
  return ({ metadata }: ManagedCluster) => 2 * Math.trunc(BEST * (0.5 - (load.get(metadata.name) ?? 0) / most));
}

function mostAllocatable(resource: string): Plugin {
  const amountIn = ({ status }: ManagedCluster) =>
    valueAt(status, ['capacity', resource]) === undefined ? NaN : quantity(valueAt(status, ['allocatable', resource]));
  return {
    lacks: ({ candidates }) => (candidates.every(hasReported) ? undefined : `allocatable ${resource}`),
    scoring({ candidates }) {
      const amounts = candidates.map(amountIn).filter((amount) => !Number.isNaN(amount));
      const [least, most] = [Math.min(...amounts), Math.max(...amounts)];
      return (cluster) => {
        const amount = amountIn(cluster);
        if (Number.isNaN(amount)) return 0;
        return most === least ? BEST : Math.trunc(((amount - least) / (most - least) - 0.5) * 2 * BEST);
      };
    },
  };
}

function addOnScore(resourceName: string, scoreName: string): Plugin {
  return {
    lacks: ({ fleet }) =>
      [...fleet.scores.values()].some(({ metadata }) => metadata.name === resourceName)
        ? undefined
        : `AddOnPlacementScore ${resourceName}`,
    scoring:
      ({ fleet }) =>
      ({ metadata }) => {
        const { validUntil, scores } =
          fleet.scores.get(idOf({ namespace: metadata.name, name: resourceName }))?.status ?? {};
        if (validUntil && fleet.now > new Date(validUntil)) return 0;
        return scores?.findLast(({ name }) => name === scoreName)?.value ?? 0;
      },
  };
}

/** A Kubernetes quantity, such as `3500m` or `256Gi`. NaN for anything else. */
function quantity(value: unknown): number {
  const [, number, prefix, binary] = /^(.*\d\.?)(?:([numkKMGTPE])(i)?)?$/.exec(String(value)) ?? [];
  const power = prefix ? 'num kMGTPE'.indexOf(prefix.replace('K', 'k')) - 3 : 0;
  return Number(number) * (binary ? 1024 : 1000) ** power;
}
