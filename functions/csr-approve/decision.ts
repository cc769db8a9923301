import {
  conditionOf,
  describe,
  isDeleting,
  note,
  patch,
  type Plan,
  type Reader,
  timestamp,
  waitFor,
  warn,
  withEvent,
} from 'hubfn';
import { isDnsLabel } from 'hubfn/kinds';
import { ACCEPTED, agentGroup, CLUSTER_NAME_LABEL, isAccepted, JOINED, ManagedCluster } from '../_ocm/cluster.js';
import { type Csr, quoted } from './csr.js';
import { checkValidity } from './validity.js';

const ADDON_NAME_LABEL = 'open-cluster-management.io/addon-name';
const REASON = 'AutoApprovedByHubCSRApprovingController';

/** Approves a pending request, or says why it stays pending. Nothing is ever denied: that is for a person to do. */
export async function decide(kube: Reader, csr: Csr, bootstrapUsers: readonly string[], now: Date): Promise<Plan> {
  const { [CLUSTER_NAME_LABEL]: name, [ADDON_NAME_LABEL]: addon } = csr.metadata.labels ?? {};
  if (name === undefined) return [note(`${describe(csr)} has no label ${CLUSTER_NAME_LABEL}, so it is not an agent's`)];
  if (!isDnsLabel(name)) return staysPending(csr, `its label names ${quoted([name])}, which no cluster can be named`);

  const validity = await checkValidity(csr, name);
  if ('objection' in validity) {
    if (addon !== undefined)
      return [
        note(`${describe(csr)} is an add-on's, for its manager to approve or, under addon-render, an administrator`),
      ];
    return staysPending(csr, validity.objection);
  }

  const { username = '', groups } = csr.spec;
  const renewal = username === validity.commonName;
  if (renewal && !groups?.includes(agentGroup(name))) {
    return staysPending(csr, `its requester is not in group ${agentGroup(name)}`);
  }
  if (!renewal && !bootstrapUsers.includes(username)) {
    const why = `it is no renewal, and its requester ${quoted([username])} is not in bootstrapUsers`;
    return [waitFor(`an administrator to approve ${describe(csr)}: ${why}`)];
  }

  const cluster = await kube.get(ManagedCluster, { name });
  if (!cluster) return [waitFor(`ManagedCluster ${name} to be created, before ${describe(csr)} is approved`)];
  if (isDeleting(cluster)) return staysPending(csr, `cluster ${name} is being deleted`);
  return renewal ? decideRenewal(csr, cluster, now) : decideFirstRequest(csr, cluster, now);
}

function decideRenewal(csr: Csr, cluster: ManagedCluster, now: Date): Plan {
  const { metadata } = cluster;
  if (!isAccepted(cluster)) return staysPending(csr, `cluster ${metadata.name} is not accepted`);
  return approve(csr, `the agent of accepted cluster ${metadata.name} is renewing its own certificate`, now);
}

// All clusters share the bootstrap credentials, so these must not be enough to take over a name that is in use.
function decideFirstRequest(csr: Csr, cluster: ManagedCluster, now: Date): Plan {
  const { name } = cluster.metadata;
  if (conditionOf(cluster, JOINED)?.status === 'True') {
    return staysPending(csr, `it is a first request, but cluster ${name} has already joined`);
  }
  // The spec shows a denial before the condition does.
  const accepted = conditionOf(cluster, ACCEPTED);
  if (accepted && (accepted.status === 'False' || !cluster.spec?.hubAcceptsClient)) {
    return staysPending(csr, `cluster ${name} was denied`);
  }
  if (!isAccepted(cluster)) return [waitFor(`cluster ${name} to be accepted, before ${describe(csr)} is approved`)];
  return approve(csr, `a bootstrap user asks for the first certificate of cluster ${name}`, now);
}

function approve(csr: Csr, why: string, now: Date): Plan {
  const times = { lastUpdateTime: timestamp(now), lastTransitionTime: timestamp(now) };
  const approved = {
    type: 'Approved',
    status: 'True',
    reason: REASON,
    message: `Approved by hubfn: ${why}.`,
    ...times,
  } as const;
  const conditions = [...(csr.status?.conditions ?? []), approved];
  const change = patch(csr, { status: { conditions } }, why, { subresource: 'approval' });
  return [withEvent(change, { type: 'Normal', reason: 'ManagedClusterCSRAutoApproved' })];
}

function staysPending(csr: Csr, why: string): Plan {
  return [warn(`${describe(csr)} stays pending: ${why}.`)];
}
