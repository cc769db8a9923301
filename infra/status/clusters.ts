import { conditionOf, isDeleting } from '../../eventing/kube/objects.js';
import { secondsBetween } from '../../eventing/kube/time.js';
import type { Condition } from '../../eventing/kube/types.js';
import { ADDON_AVAILABLE, type ManagedClusterAddOn } from '../../functions/_ocm/addon.js';
import { addonFault } from '../../functions/_ocm/addon-health.js';
import { ACCEPTED, AVAILABLE, CLOCK_SYNCED, JOINED, type ManagedCluster } from '../../functions/_ocm/cluster.js';
import { stateOf } from '../../functions/_ocm/cluster-state.js';
import { judgeClock } from '../../functions/cluster-lease/clock.js';
import { type Heartbeat, heartbeatOf } from '../../functions/cluster-lease/heartbeat.js';
import { type Csr, isPending } from '../../functions/csr-approve/csr.js';
import { type Concern, known } from './concern.js';
import type { ClusterObjects } from './hub.js';
import { leftovers, stuckDetach } from './remains.js';

/** How long an agent or an add-on has to start, and a detach to end, before it is anyone's concern. */
const PATIENCE_SECONDS = 300;

const CHECK_AGENT = 'On the cluster, check the pods in open-cluster-management-agent, and that they can reach the hub.';

/** All that needs a person about one cluster. A cause is told once, and not again by each of its effects. */
export function concernsOf(objects: ClusterObjects, now: Date): Concern[] {
  const requests = objects.requests.filter(isPending).map((csr) => pendingRequest(objects.name, csr));
  const isOverdue = (since: string | undefined) => !since || secondsBetween(since, now) >= PATIENCE_SECONDS;
  const { cluster, lease, addons } = objects;
  if (!cluster) return [...requests, ...leftovers(objects)];
  if (isDeleting(cluster)) {
    return [...requests, ...(isOverdue(cluster.metadata.deletionTimestamp) ? [stuckDetach(cluster, objects)] : [])];
  }

  const state = stateOf(cluster);
  if (state === 'pending' || state === 'denied') {
    const concern = notAccepted(cluster);
    // hub-accept is given its time, but nobody else will accept a cluster.
    const due = concern && (!cluster.spec?.hubAcceptsClient || isOverdue(concern.since));
    return [...requests, ...(due ? [concern] : [])];
  }

  const heartbeat = lease && heartbeatOf(cluster, lease);
  const absence = absenceOf(cluster, heartbeat, now);
  if (absence) return [...requests, ...(conditionOf(cluster, AVAILABLE) || isOverdue(absence.since) ? [absence] : [])];
  return [
    ...requests,
    ...wrongClock(cluster, heartbeat),
    ...addons.flatMap((addon) => unhealthyAddon(cluster.metadata.name, addon, isOverdue)),
  ];
}

function notAccepted(cluster: ManagedCluster): Concern | undefined {
  const { name, creationTimestamp } = cluster.metadata;
  const accepted = conditionOf(cluster, ACCEPTED);
  const about = {
    type: 'pending-acceptance',
    name,
    since: known(accepted?.lastTransitionTime ?? creationTimestamp),
  } as const;
  if (cluster.spec?.hubAcceptsClient) {
    const cause = `spec.hubAcceptsClient is set, but the hub has not accepted it${said(accepted)}`;
    return { ...about, cause, advice: `See what hub-accept would do: hubfn plan --key ${name}` };
  }
  // A denial is a person's decision already.
  if (accepted) return undefined;
  const advice = `If it is yours: kubectl patch managedcluster ${name} --type merge -p '{"spec":{"hubAcceptsClient":true}}'`;
  return { ...about, cause: 'spec.hubAcceptsClient is not set', advice };
}

function absenceOf(cluster: ManagedCluster, heartbeat: Heartbeat | undefined, now: Date): Concern | undefined {
  const { name } = cluster.metadata;
  const available = conditionOf(cluster, AVAILABLE);
  const silent = (cause: string, since: Date | string | null | undefined) =>
    ({ type: 'silent', name, since: known(since), cause, advice: CHECK_AGENT }) as const;
  const lapsed = heartbeat && now >= heartbeat.expiresAt ? heartbeat : undefined;

  if (!available || available.status === 'Unknown') {
    if (!conditionOf(cluster, JOINED) && !heartbeat?.renewed) {
      return silent(
        'it is accepted, but its agent has never reported',
        conditionOf(cluster, ACCEPTED)?.lastTransitionTime,
      );
    }
    if (!lapsed) return silent(`its availability is unknown${said(available)}`, available?.lastTransitionTime);
    return silent('its agent stopped renewing its lease', lapsed.renewedAt);
  }
  if (lapsed) return silent('its lease has expired, and cluster-lease has not marked it', lapsed.renewedAt);
  if (available.status === 'True') return undefined;
  return {
    type: 'unavailable',
    name,
    since: known(available.lastTransitionTime),
    cause: `its agent reports it unavailable${said(available)}`,
    advice: "Check the cluster's own API server: kubectl get --raw /readyz?verbose, run against it.",
  };
}

function wrongClock(cluster: ManagedCluster, heartbeat: Heartbeat | undefined): Concern[] {
  const recorded = conditionOf(cluster, CLOCK_SYNCED);
  const verdict = (heartbeat && judgeClock(cluster, heartbeat)?.condition) ?? recorded;
  if (verdict?.status !== 'False') return [];
  return [
    {
      type: 'wrong-clock',
      name: cluster.metadata.name,
      since: known(verdict === recorded ? recorded.lastTransitionTime : heartbeat?.renewedAt),
      cause: verdict.message ?? "its clock differs from the hub's",
      advice: "Check NTP on the cluster's nodes and on the hub's.",
    },
  ];
}

function unhealthyAddon(name: string, addon: ManagedClusterAddOn, isOverdue: (since?: string) => boolean): Concern[] {
  const available = conditionOf(addon, ADDON_AVAILABLE);
  const silent =
    available?.status === 'Unknown' && !isDeleting(addon) && isOverdue(known(available.lastTransitionTime));
  const fault = addonFault(addon) ?? (silent ? available : undefined);
  if (!fault) return [];
  const how = fault !== available ? 'is degraded' : silent ? 'does not report' : 'is not available';
  return [
    {
      type: 'unhealthy-addon',
      name,
      since: known(fault.lastTransitionTime),
      cause: `${addon.metadata.name} ${how}${said(fault)}`,
      advice: `Check its pods on the cluster, and: kubectl describe managedclusteraddon -n ${name} ${addon.metadata.name}`,
    },
  ];
}

function pendingRequest(name: string, { metadata, spec }: Csr): Concern {
  return {
    type: 'pending-certificate',
    name,
    since: known(metadata.creationTimestamp),
    cause: `${metadata.name}, from ${spec.username ?? 'an unknown user'}, is not approved`,
    advice: `Check who asks, and then: kubectl certificate approve ${metadata.name}`,
  };
}

function said(condition: Condition | undefined): string {
  const words = condition?.message ?? condition?.reason;
  return words ? `: ${words}` : '';
}
