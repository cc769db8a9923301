import { conditionOf, type Context, isDeleting, note, type Plan, waitFor, warn, withEvent } from 'hubfn';
import { Deployment, Secret, isDnsLabel } from 'hubfn/kinds';
import type { Klusterlet } from '../_ocm/klusterlet.js';
import { agentOf, bootstrapConfigOf, FEWEST_HUBS, GATE, gateIsOn, objectionTo } from './entries.js';
import { readHubAccess, serverIn, textIn } from './kubeconfig.js';
import { probe } from './probe.js';
import { DEGRADED, type Entry, entryCondition, type Finding, report, summary } from './status.js';
import { takenNames, wire } from './wiring.js';

/** Where the agent keeps its access to the hub that it has registered with. */
export const HUB_SECRET = 'hub-kubeconfig-secret';

type Run = Context<{
  readonly probeTimeoutSeconds: number;
  readonly wire: boolean;
  readonly namespaces?: readonly string[];
}>;

const NOT_PROBED: Finding = { reason: 'NotProbed', detail: 'it was not tried, as a replay opens no connection' };

export async function planKlusterlet(klusterlet: Klusterlet, run: Run): Promise<Plan> {
  const { kube, settings, now } = run;
  if (isDeleting(klusterlet)) return [];
  const agent = agentOf(klusterlet);
  const { namespace } = agent;
  if (settings.namespaces?.includes(namespace) === false) {
    return [note(`its agent's namespace, ${namespace}, is not in the namespaces setting`)];
  }
  if (!gateIsOn(klusterlet)) {
    const reason = `its ${GATE} feature gate is off`;
    return [report(klusterlet, [], now, reason) ?? note(reason)];
  }

  const [deployment, hubSecret] = await Promise.all([
    kube.get(Deployment, { namespace, name: agent.deployment }),
    kube.get(Secret, { namespace, name: HUB_SECRET }),
  ]);
  const { listed, timeoutSeconds } = bootstrapConfigOf(klusterlet);
  const names = [...new Set(listed)];
  const taken = takenNames(deployment, agent);
  const unusable = names.filter((name) => objectionTo(name, taken));
  const usable = names.filter((name) => !unusable.includes(name));

  const cluster = [klusterlet.spec?.clusterName, textIn(hubSecret, 'cluster-name')].find((name) =>
    isDnsLabel(name ?? ''),
  );
  const registration = { namespace, cluster, server: serverIn(hubSecret) };
  const entries = await Promise.all(names.map((name) => examine(name, objectionTo(name, taken), registration, run)));
  const overall = summary(entries, listed, unusable);
  const status = report(
    klusterlet,
    [...entries.map(entryCondition), overall],
    now,
    'the state of its bootstrap kubeconfigs',
  );
  const degraded = overall.status === 'True';
  const isNews = degraded && conditionOf(klusterlet, DEGRADED)?.reason !== overall.reason;

  return [
    isNews ? withEvent(status, { type: 'Warning', reason: DEGRADED }) : status,
    degraded ? warn(`Klusterlet ${klusterlet.metadata.name}: ${overall.message ?? ''}`) : undefined,
    deployment || !settings.wire
      ? undefined
      : waitFor(`the operator to create Deployment ${namespace}/${agent.deployment}`),
    // With fewer, the agent would exit as it starts.
    settings.wire && deployment && usable.length >= FEWEST_HUBS
      ? wire(deployment, agent, usable, timeoutSeconds)
      : undefined,
  ];
}

interface Registration {
  readonly namespace: string;
  /** Both are unknown until the agent has registered, unless the Klusterlet names the cluster. */
  readonly cluster: string | undefined;
  readonly server: string | undefined;
}

async function examine(
  name: string,
  objection: string | undefined,
  registration: Registration,
  run: Run,
): Promise<Entry> {
  const { namespace, cluster } = registration;
  if (objection) return { name, reason: 'BootstrapSecretError', detail: `it cannot be mounted, as ${objection}` };

  const secret = await run.kube.get(Secret, { namespace, name });
  if (!secret) return { name, reason: 'BootstrapSecretMissing', detail: `it does not exist in namespace ${namespace}` };
  // A recording keeps no Secret's data, which says nothing against the kubeconfig.
  if (!run.connect && secret.data?.kubeconfig === 'REDACTED') return { name, ...NOT_PROBED };
  const access = readHubAccess(secret);
  if ('problem' in access) return { name, reason: 'BootstrapSecretError', detail: access.problem };

  const { server } = access.cluster;
  const { probeTimeoutSeconds: seconds } = run.settings;
  const finding = run.connect ? await probe(run.connect(access, seconds), cluster, seconds) : NOT_PROBED;
  return { name, hub: { server, inUse: server === registration.server }, ...finding };
}
