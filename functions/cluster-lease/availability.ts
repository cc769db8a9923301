import {
  andThen,
  type Change,
  conditionOf,
  type Context,
  ifInstalled,
  type Plan,
  setConditions,
  urgently,
  type WantedCondition,
  withEvent,
} from 'hubfn';
import { ADDON_AVAILABLE, ManagedClusterAddOn } from '../_ocm/addon.js';
import { AVAILABLE, CLOCK_SYNCED, type ManagedCluster } from '../_ocm/cluster.js';
import type { ClockVerdict } from './clock.js';
import { taintFor } from './taints.js';

const SILENT = {
  type: AVAILABLE,
  status: 'Unknown',
  reason: 'ManagedClusterLeaseUpdateStopped',
  message: 'Registration agent stopped updating its lease.',
} as const;

const OUT_OF_SYNC = {
  ...SILENT,
  reason: 'ManagedClusterClockOutOfSync',
  message: "The cluster's clock is out of sync with the hub's, so its agent reports no status. Check NTP on both.",
} as const;

export function isUnknown(cluster: ManagedCluster): boolean {
  return conditionOf(cluster, AVAILABLE)?.status === 'Unknown';
}

/** An agent that is told that its clock is wrong writes no status, so the last that it wrote means nothing. */
export async function followClock(
  cluster: ManagedCluster,
  verdict: ClockVerdict | undefined,
  expired: boolean,
  context: Context,
): Promise<Plan> {
  const news = verdict ? [verdict.condition] : [];
  const synced = (verdict?.condition ?? conditionOf(cluster, CLOCK_SYNCED))?.status !== 'False';
  const reason = verdict?.reason ?? 'its clock is out of sync';
  if (synced || (expired && isUnknown(cluster))) {
    return [setConditions(cluster, news, context.now, reason), await followAvailability(cluster, context)];
  }
  return markUnknown(
    cluster,
    setConditions(cluster, [...news, OUT_OF_SYNC], context.now, reason),
    OUT_OF_SYNC,
    context,
  );
}

export function markSilent(cluster: ManagedCluster, reason: string, context: Context): Promise<Plan> {
  if (isUnknown(cluster)) return followAvailability(cluster, context).then(urgently);
  return markUnknown(cluster, setConditions(cluster, [SILENT], context.now, reason), SILENT, context);
}

async function markUnknown(
  cluster: ManagedCluster,
  marking: Change | undefined,
  available: typeof SILENT | typeof OUT_OF_SYNC,
  context: Context,
): Promise<Plan> {
  return urgently(
    withEvent(marking, { type: 'Warning', reason: available.reason }),
    // The marking's precondition proves that the agent has not spoken meanwhile.
    andThen,
    await followAvailability(cluster, context, available),
  );
}

/** The taints and the add-ons' status follow from the cluster's Available condition. */
export async function followAvailability(
  cluster: ManagedCluster,
  { kube, now }: Context,
  available: WantedCondition | undefined = conditionOf(cluster, AVAILABLE),
): Promise<Plan> {
  const taint = taintFor(cluster, available?.status);
  if (available?.status !== 'Unknown') return [taint];

  const addons = await ifInstalled(kube.list(ManagedClusterAddOn, { namespace: cluster.metadata.name }), []);
  const { status, reason = SILENT.reason, message = SILENT.message } = available;
  const condition = { type: ADDON_AVAILABLE, status, reason, message };
  return [taint, addons.map((addon) => setConditions(addon, [condition], now, "its cluster's agent is silent"))];
}
