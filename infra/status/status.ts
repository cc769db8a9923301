import { isLeaseCurrent } from '../../eventing/kube/lease.js';
import { formatDuration, timestamp } from '../../eventing/kube/time.js';
import { adviceFor, type Rollout } from '../../eventing/rollout/overview.js';
import { type ClusterState, stateOf, STATES } from '../../functions/_ocm/cluster-state.js';
import { concernsOf } from './clusters.js';
import { type Concern, known, worstFirst } from './concern.js';
import type { HubState } from './hub.js';

/** The fleet at a glance. `-o json` prints it as it is. */
export interface FleetStatus {
  readonly now: string;
  readonly clusters: Readonly<Record<ClusterState | 'total', number>>;
  readonly functions: readonly { readonly name: string; readonly sweeping: boolean; readonly lastSweep?: string }[];
  /** Those that are under way or held. */
  readonly rollouts: readonly Omit<Rollout, 'waves'>[];
  readonly concerns: readonly Concern[];
}

export interface Viewpoint {
  readonly now: Date;
  /** hubfn's own. */
  readonly namespace: string;
  /** The functions that should have a sweep Lease. */
  readonly expected?: readonly string[];
}

/** Fewer clusters than this can fall silent together by chance. */
const SMALLEST_MASS = 3;

export function fleetStatus(hub: HubState, viewpoint: Viewpoint): FleetStatus {
  const { now } = viewpoint;
  const states = hub.clusters.flatMap(({ cluster }) => (cluster ? [stateOf(cluster)] : []));
  const counts = STATES.map((state) => [state, states.filter((one) => one === state).length]);
  const clusters = { total: states.length, ...Object.fromEntries(counts) } as FleetStatus['clusters'];

  const concerns = hub.clusters.flatMap((objects) => concernsOf(objects, now));
  const silent = concerns.filter(({ type }) => type === 'silent').length;
  const outage = silent >= SMALLEST_MASS && silent > (clusters.available + clusters.unavailable + clusters.unknown) / 2;
  const advice = "Most clusters are silent, so check the hub's serving certificate, load balancer and network first.";
  return {
    now: timestamp(now),
    clusters,
    functions: hub.sweeps.map((lease) => ({
      name: lease.metadata.name,
      sweeping: isLeaseCurrent(lease, now),
      lastSweep: known(lease.spec?.renewTime),
    })),
    rollouts: hub.rollouts.filter(({ waves }) => waves.length > 0).map(({ waves, ...rollout }) => rollout),
    concerns: worstFirst([
      ...concerns.map((concern) => (outage && concern.type === 'silent' ? { ...concern, advice } : concern)),
      ...stoppedFunctions(hub, viewpoint),
      ...hub.rollouts.flatMap(heldRollout),
      ...gapsIn(hub),
    ]),
  };
}

function stoppedFunctions({ sweeps, gaps }: HubState, { now, namespace, expected = [] }: Viewpoint): Concern[] {
  const about = (name: string) =>
    ({
      type: 'function-stopped',
      name,
      advice: `Run hubfn doctor, and read its log. If it was removed on purpose: kubectl delete lease -n ${namespace} ${name}`,
    }) as const;
  const lapsed = sweeps
    .filter((lease) => !isLeaseCurrent(lease, now))
    .map(({ metadata, spec }) => ({
      ...about(metadata.name),
      since: known(spec?.renewTime),
      cause: `it has finished no good sweep since; one is due every ${formatDuration(spec?.leaseDurationSeconds ?? 0)} at most`,
    }));
  const unseen = gaps.has(`leases in ${namespace}`) ? [] : expected;
  const missing = unseen
    .filter((name) => !sweeps.some(({ metadata }) => metadata.name === name))
    .map((name) => ({
      ...about(name),
      cause: `it has never shown a sweep in namespace ${namespace}`,
      advice: 'Run hubfn doctor with the same flags.',
    }));
  return [...lapsed, ...missing];
}

export function heldRollout(rollout: Rollout): Concern[] {
  const advice = adviceFor(rollout);
  if (!advice) return [];
  const { function: name, state, since, cause, message } = rollout;
  const type = state === 'Stopped' ? 'rollout-stopped' : 'rollout-held';
  return [
    { type, name, since, cause: message.includes(cause) ? message : `${message}; it rolls out ${cause}`, advice },
  ];
}

/** What was not seen must not pass for being in order. */
export function gapsIn({ gaps }: HubState): Concern[] {
  const advice = 'Use an account that may list these, or correct the field that is named.';
  return [...gaps].map(([name, cause]) => ({ type: 'unchecked', name, cause, advice }));
}
