import { asError } from '../../eventing/support/errors.js';
import type { LiveClient } from '../../eventing/kube/client/live-client.js';
import type { PlatformName } from '../manifests/platform.js';
import type { Setup } from '../settings/settings.js';
import { fail, type Finding, ok, unknown } from './finding.js';
import { Installation } from './installation.js';
import { checkJobs, checkSweeps } from './jobs.js';
import { checkAccounts, checkOwnRights } from './permissions.js';
import { checkCrds, checkKnative } from './platform.js';
import { checkReadiness } from './readiness.js';
import { checkOtherControllers } from './other-controllers.js';
import { checkArguments, checkLocks } from './take-over.js';

/** Findings by heading. */
export type Report = Readonly<Record<string, readonly Finding[]>>;

/** Only reads. Unless flags have `chosen` the functions, it examines those that are deployed, if any are. */
export async function examine(
  client: LiveClient,
  setup: Setup,
  chosen: boolean,
  platform?: PlatformName,
): Promise<Report> {
  const { namespace } = setup.runtime;
  const cluster = await checkCluster(client);
  if (cluster.status !== 'ok') return { Cluster: [cluster] };

  let unreadable: unknown;
  const installation = await Installation.read(client, namespace, setup.definitions).catch(
    (error: unknown) => void (unreadable = error),
  );
  const functions =
    !chosen && installation?.functions.length
      ? installation.functions.map(({ fn }) => fn)
      : setup.functions.map((fn) => installation?.deployed(fn)?.fn ?? fn);
  const subject = { client, setup, functions, installation };
  const deployed = functions.flatMap((fn) => installation?.deployed(fn) ?? []);
  const accounts = installation ? deployed.map((one) => checkAccounts(client, installation, one)) : [];
  const running = installation?.functions ?? [];
  const plain = platform
    ? platform === 'kubernetes'
    : running.length > 0 && running.every(({ deployment }) => deployment);

  const all = async (checks: Promise<Finding[]>[]) => (await Promise.all(checks)).flat();
  return {
    Cluster: [cluster, ...(plain ? [] : await all(checkKnative(client)))],
    CRDs: await all(functions.map((fn) => checkCrds(client, fn))),
    Permissions: await all([checkOwnRights(client, namespace, plain), ...accounts]),
    Readiness: installation
      ? await checkReadiness(subject, installation, plain)
      : [unknown(`what is deployed in ${namespace}`, unreadable)],
    Sweeps: await checkSweeps(subject),
    'Other controllers': await all(checkOtherControllers(subject)),
    Jobs: await checkJobs(subject),
    'Taking over': await all([checkArguments(subject), ...checkLocks(subject)]),
  };
}

async function checkCluster(client: LiveClient): Promise<Finding> {
  try {
    const { gitVersion } = (await client.request({ method: 'GET', path: '/version' })) as { gitVersion: string };
    return ok(`Kubernetes ${gitVersion} at ${client.server}`);
  } catch (error) {
    const advice = 'Check that kubectl reaches this hub, or choose another with --kubeconfig or --context.';
    return fail(`${client.server}: ${asError(error).message}`, advice);
  }
}
