import { Lease } from '../../eventing/kube/kinds.js';
import { isLeaseCurrent } from '../../eventing/kube/lease.js';
import { formatDuration, secondsBetween } from '../../eventing/kube/time.js';
import { listSweepLeases } from '../../eventing/telemetry/sweep-leases.js';
import {
  holderIn,
  isHeld,
  REGISTRATION,
  REGISTRATION_JOBS,
  REGISTRATION_LOCK,
} from '../../functions/take-over/locks.js';
import { attempt, fail, type Finding, ok, warn } from './finding.js';
import { findRegistration, type Subject, takeOverSettingsOf } from './subject.js';

/** Whether the deployed functions that keep a sweep Lease have lately renewed it. */
export async function checkSweeps({ client, setup, functions, installation }: Subject): Promise<Finding[]> {
  const { namespace } = setup.runtime;
  const reporting = functions.flatMap((fn) => installation?.deployed(fn) ?? []).filter((one) => one.sweepLease);
  if (reporting.length === 0) return [];
  return attempt('the sweeps', async () => {
    const [leases, now] = [await listSweepLeases(client, namespace), client.clock.now()];
    return reporting.map(({ fn: { name, tickSeconds } }) => {
      const lease = leases.find(({ metadata }) => metadata.name === name);
      const logs = `its log: kubectl -n ${namespace} logs -l app.kubernetes.io/name=${name}`;
      if (!lease?.spec?.renewTime) {
        return warn(`${name} has finished no sweep yet`, `Wait ${formatDuration(tickSeconds)}. Then read ${logs}`);
      }
      const age = formatDuration(secondsBetween(lease.spec.renewTime, now));
      return isLeaseCurrent(lease, now)
        ? ok(`${name} swept ${age} ago`)
        : fail(`${name} has finished no good sweep for ${age}`, `Read ${logs}`);
    });
  });
}

/** Whether somebody does each of the registration controller's jobs. */
export async function checkJobs(subject: Subject): Promise<Finding[]> {
  const { client, setup, functions, installation } = subject;
  if (!installation || !functions.some(({ name }) => name in REGISTRATION_JOBS)) return [];
  const { namespace } = setup.runtime;

  return attempt("who does the hub's jobs", async () => {
    const [go, leases, now] = [await goState(subject), await listSweepLeases(client, namespace), client.clock.now()];
    return Object.entries(REGISTRATION_JOBS).map(([name, job]) => {
      const deployed = installation.deployed({ name });
      const lease = leases.find(({ metadata }) => metadata.name === name);
      // A Lease also tells of `hubfn dev`. Without one, a function that is deployed is taken to be at work.
      const lapsed = deployed?.sweepLease && lease;
      const works = !deployed?.dryRun && (isLeaseCurrent(lease, now) || (deployed && !lapsed));
      if (works) return ok(`${name} ${job}`);
      if (go === 'works') return ok(`${REGISTRATION} ${job}`);

      const state = deployed ? (deployed.dryRun ? 'is a dry run' : 'has stopped sweeping') : 'is not deployed';
      const why = `${name} ${state}, and ${REGISTRATION} ${go}`;
      const advice = `Run ${name}, as --preset ocm does, or let ${REGISTRATION} work.`;
      // Without a preset, hubfn may be doing a part of the work on purpose, beside something that cannot be seen.
      return go === 'was not found' && !setup.preset
        ? warn(`perhaps nobody ${job}: ${why}`, advice)
        : fail(`nobody ${job}: ${why}`, advice);
    });
  });
}

async function goState(subject: Subject) {
  const { client, setup } = subject;
  const deployment = await findRegistration(subject);
  const namespace = deployment?.metadata.namespace ?? takeOverSettingsOf(subject).registration.namespace;
  const [lock, now] = [await client.get(Lease, { namespace, name: REGISTRATION_LOCK }), client.clock.now()];
  if (isHeld(lock, setup.runtime.namespace, now)) return 'stands by';
  if (deployment?.spec?.replicas === 0) return 'is scaled to zero';
  // The lock shows a controller that runs in another cluster, and one whose pods are down.
  const holder = lock?.spec?.holderIdentity;
  if (holder && holder !== holderIn(setup.runtime.namespace) && isLeaseCurrent(lock, now)) return 'works';
  if (lock) return 'does not hold its lock';
  return deployment ? 'works' : 'was not found';
}
