import * as z from 'zod';
import {
  conditionOf,
  type Context,
  create,
  defineFunction,
  formatDuration,
  isDeleting,
  note,
  objectOf,
  type Plan,
  secondsAfter,
  secondsBetween,
  timestamp,
  waitFor,
} from 'hubfn';
import { Lease, microTimestamp, Namespace } from 'hubfn/kinds';
import { ADDON_AVAILABLE, ManagedClusterAddOn } from '../_ocm/addon.js';
import {
  ACCEPTED,
  AVAILABLE,
  CLUSTER_LEASE,
  CLUSTER_NAME_LABEL,
  ManagedCluster,
  NAME_REFUSED,
} from '../_ocm/cluster.js';
import { followAvailability, followClock, isUnknown, markSilent } from './availability.js';
import { judgeClock } from './clock.js';
import { type FleetFacts, surveyFleet } from './fleet.js';
import { type Heartbeat, heartbeatOf } from './heartbeat.js';

const settings = z.strictObject({
  holdOnMassExpiry: z
    .boolean()
    .default(false)
    .describe('When most leases stop together, wait one more grace period before marking and tainting.'),
});
type LeaseContext = Context<z.infer<typeof settings>, FleetFacts>;

export default defineFunction({
  name: 'cluster-lease',
  summary: 'Marks and taints clusters whose lease has expired, and reports clock skew',
  settings,
  // Renewals are too many to be events, and an expiry makes none. The tick does the watching.
  tickSeconds: 15,
  for: {
    kind: ManagedCluster,
    fields: ['spec.taints', 'spec.leaseDurationSeconds', 'metadata.annotations', 'status.conditions'],
  },
  // Not `add`, which would cost each join a run for each add-on. One that is new on a silent cluster waits for the tick.
  watches: [{ kind: ManagedClusterAddOn, events: ['update'], fields: [`status.conditions[${ADDON_AVAILABLE}]`] }],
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
    // Any status will do: a denied cluster must not stay Available. But a refused one has no namespace of its own.
    const accepted = conditionOf(cluster, ACCEPTED);
    if (!accepted || accepted.reason === NAME_REFUSED) return followAvailability(cluster, context);

    const lease = await kube.get(Lease, { namespace: name, name: CLUSTER_LEASE });
    if (!lease) return planWithoutLease(cluster, context);

    const heartbeat = heartbeatOf(cluster, lease);
    const age = `its lease was last renewed ${formatDuration(secondsBetween(heartbeat.renewedAt, now))} ago`;
    const expired = now >= heartbeat.expiresAt;
    const hold = expired && !isUnknown(cluster) ? reasonToHold(heartbeat, context) : undefined;
    if (expired && !isUnknown(cluster) && hold === undefined) {
      return markSilent(cluster, `${age}, and the grace is ${formatDuration(heartbeat.graceSeconds)}`, context);
    }

    return [
      await followClock(cluster, judgeClock(cluster, heartbeat), expired, context),
      note(`${age}; it ${expired ? 'expired' : 'expires'} at ${timestamp(heartbeat.expiresAt)}`),
      hold === undefined ? undefined : waitFor(hold),
    ];
  },
});

async function planWithoutLease(cluster: ManagedCluster, context: LeaseContext): Promise<Plan> {
  if (isDeleting(cluster)) return markSilent(cluster, 'it is being deleted and has no lease', context);
  const { name } = cluster.metadata;
  const namespace = await context.kube.get(Namespace, { name });
  if (!namespace || isDeleting(namespace)) {
    const reason = `it has no lease, and its namespace is ${namespace ? 'terminating' : 'gone'}`;
    return [
      await (conditionOf(cluster, AVAILABLE)
        ? markSilent(cluster, reason, context)
        : followAvailability(cluster, context)),
      waitFor(`namespace ${name}, to create the lease in`),
    ];
  }
  const metadata = { namespace: name, name: CLUSTER_LEASE, labels: { [CLUSTER_NAME_LABEL]: name } };
  const spec = { holderIdentity: CLUSTER_LEASE, renewTime: microTimestamp(context.now) };
  return [
    create(objectOf(Lease, metadata, { spec }), 'the agent needs a lease to renew'),
    await followAvailability(cluster, context),
  ];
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
