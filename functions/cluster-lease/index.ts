import * as z from 'zod';
import {
  andThen,
  conditionOf,
  type Context,
  create,
  defineFunction,
  formatDuration,
  ifInstalled,
  isDeleting,
  note,
  objectOf,
  type Plan,
  type Reader,
  secondsAfter,
  secondsBetween,
  setConditions,
  timestamp,
  urgently,
  waitFor,
  type WantedCondition,
  withEvent,
} from 'hubfn';
import { Lease, Namespace } from 'hubfn/kinds';
import { microTimestamp } from '../_ocm/lease.js';
import { ADDON_AVAILABLE, ManagedClusterAddOn } from '../_ocm/addon.js';
import { ACCEPTED, AVAILABLE, CLUSTER_LEASE, CLUSTER_NAME_LABEL, ManagedCluster } from '../_ocm/cluster.js';
import { judgeClock } from './clock.js';
import { type FleetFacts, surveyFleet } from './fleet.js';
import { type Heartbeat, heartbeatOf } from './heartbeat.js';
import { taintFor } from './taints.js';

const settings = z.strictObject({
  holdOnMassExpiry: z
    .boolean()
    .default(false)
    .describe('When most leases stop together, wait one more grace period before marking and tainting.'),
});
type LeaseContext = Context<z.infer<typeof settings>, FleetFacts>;

const SILENT = {
  type: AVAILABLE,
  status: 'Unknown',
  reason: 'ManagedClusterLeaseUpdateStopped',
  message: 'Registration agent stopped updating its lease.',
} as const;

export default defineFunction({
  name: 'cluster-lease',
  summary: 'Marks and taints clusters whose lease has expired, and reports clock skew',
  settings,
  // Renewals are too many to be events, and an expiry makes none. The tick does the watching.
  tickSeconds: 15,
  for: ManagedCluster,
  watches: [{ kind: ManagedClusterAddOn, events: ['update'] }],
  access: [
    { kind: ManagedCluster, verbs: ['patch', 'patch/status'] },
    { kind: Lease, name: CLUSTER_LEASE, verbs: ['get', 'list', 'create'] },
    { kind: Namespace, verbs: ['get', 'list'], metadataOnly: true },
    { kind: ManagedClusterAddOn, verbs: ['list', 'patch/status'], optional: true },
  ],
  survey: ({ kube, now }) => surveyFleet(kube, now),

  async plan({ name }, context: LeaseContext) {
    const { kube, now } = context;
    const cluster = await kube.get(ManagedCluster, { name });
    if (!cluster) return [];
    // Any status will do: a denied cluster must not stay Available.
    if (!conditionOf(cluster, ACCEPTED)) return followAvailability(cluster, context);

    const lease = await kube.get(Lease, { namespace: name, name: CLUSTER_LEASE });
    if (!lease && isDeleting(cluster)) return markSilent(cluster, 'it is being deleted and has no lease', context);
    if (!lease) return [await createLease(kube, name, now), await followAvailability(cluster, context)];

    const heartbeat = heartbeatOf(cluster, lease);
    const age = `its lease was last renewed ${formatDuration(secondsBetween(heartbeat.renewedAt, now))} ago`;
    const expired = now >= heartbeat.expiresAt;
    const hold = expired && !isUnknown(cluster) ? reasonToHold(heartbeat, context) : undefined;
    if (expired && !isUnknown(cluster) && hold === undefined) {
      return markSilent(cluster, `${age}, and the grace is ${formatDuration(heartbeat.graceSeconds)}`, context);
    }

    const clock = judgeClock(cluster, heartbeat);
    return [
      clock && setConditions(cluster, [clock.condition], now, clock.reason),
      await followAvailability(cluster, context),
      note(`${age}; it ${expired ? 'expired' : 'expires'} at ${timestamp(heartbeat.expiresAt)}`),
      hold === undefined ? undefined : waitFor(hold),
    ];
  },
});

function isUnknown(cluster: ManagedCluster): boolean {
  return conditionOf(cluster, AVAILABLE)?.status === 'Unknown';
}

async function createLease(kube: Reader, cluster: string, now: Date): Promise<Plan> {
  const namespace = await kube.get(Namespace, { name: cluster });
  if (!namespace || isDeleting(namespace)) return [waitFor(`namespace ${cluster}, to create the lease in`)];
  const metadata = { namespace: cluster, name: CLUSTER_LEASE, labels: { [CLUSTER_NAME_LABEL]: cluster } };
  const spec = { holderIdentity: CLUSTER_LEASE, renewTime: microTimestamp(now) };
  return [create(objectOf(Lease, metadata, { spec }), 'the agent needs a lease to renew')];
}

function reasonToHold(
  { expiresAt, graceSeconds }: Heartbeat,
  { settings, survey, now }: LeaseContext,
): string | undefined {
  const until = secondsAfter(expiresAt, graceSeconds);
  if (!settings.holdOnMassExpiry || now >= until) return undefined;
  if (!survey || survey.surveyedAt < expiresAt) return 'the next sweep, to tell whether only this lease has expired';
  return survey.hubSuspected
    ? `the hub to recover, until ${timestamp(until)}: most leases stopped together`
    : undefined;
}

async function markSilent(cluster: ManagedCluster, reason: string, context: LeaseContext): Promise<Plan> {
  const marking = isUnknown(cluster) ? undefined : setConditions(cluster, [SILENT], context.now, reason);
  return urgently(
    withEvent(marking, { type: 'Warning', reason: SILENT.reason }),
    // The marking's precondition proves that the agent has not spoken meanwhile.
    andThen,
    await followAvailability(cluster, context, SILENT),
  );
}

/** The taints and the add-ons' status follow from the cluster's Available condition. */
async function followAvailability(
  cluster: ManagedCluster,
  { kube, now }: LeaseContext,
  available: WantedCondition | undefined = conditionOf(cluster, AVAILABLE),
): Promise<Plan> {
  const taint = taintFor(cluster, available?.status);
  if (available?.status !== 'Unknown') return [taint];

  const addons = await ifInstalled(kube.list(ManagedClusterAddOn, { namespace: cluster.metadata.name }), []);
  const { status, reason = SILENT.reason, message = SILENT.message } = available;
  const condition = { type: ADDON_AVAILABLE, status, reason, message };
  return [taint, addons.map((addon) => setConditions(addon, [condition], now, "its cluster's agent is silent"))];
}
