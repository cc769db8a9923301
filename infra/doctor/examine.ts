import { asError } from '../../eventing/support/errors.js';
import type { FunctionDefinition, HubFunction } from '../../eventing/api/function.js';
import type { LiveClient } from '../../eventing/kube/client/live-client.js';
import { fail, type Finding, ok, unknown } from './finding.js';
import { Installation } from './installation.js';
import { checkAccounts, checkOwnRights } from './permissions.js';
import { checkCrds, checkKnative } from './platform.js';
import { checkReadiness } from './readiness.js';
import { checkOtherControllers } from './other-controllers.js';

export interface Examination {
  readonly namespace: string;
  readonly definitions: readonly FunctionDefinition[];
  readonly functions: readonly HubFunction[];
  /** The functions were chosen by name. Otherwise those that are deployed, if any, are examined instead. */
  readonly chosen: boolean;
}

/** Findings by heading. */
export type Report = Readonly<Record<string, readonly Finding[]>>;

/** Only reads. */
export async function examine(client: LiveClient, examination: Examination): Promise<Report> {
  const { namespace, definitions } = examination;
  const cluster = await checkCluster(client);
  if (cluster.status !== 'ok') return { Cluster: [cluster] };

  let unreadable: unknown;
  const installation = await Installation.read(client, namespace, definitions).catch(
    (error: unknown) => void (unreadable = error),
  );
  const functions = subjectsOf(examination, installation);
  const deployed = functions.flatMap((fn) => installation?.deployed(fn) ?? []);
  const accounts = installation ? deployed.map((one) => checkAccounts(client, installation, one)) : [];

  const all = async (checks: Promise<Finding[]>[]) => (await Promise.all(checks)).flat();
  return {
    Cluster: [cluster, ...(await all(checkKnative(client)))],
    CRDs: await all(functions.map((fn) => checkCrds(client, fn))),
    Permissions: await all([checkOwnRights(client, namespace), ...accounts]),
    Readiness: installation
      ? await checkReadiness(client, installation, functions)
      : [unknown(`what is deployed in ${namespace}`, unreadable)],
    'Other controllers': await all(checkOtherControllers(client, functions, installation)),
  };
}

function subjectsOf({ functions, chosen }: Examination, installation?: Installation): readonly HubFunction[] {
  if (!chosen && installation?.functions.length) return installation.functions.map(({ fn }) => fn);
  return functions.map((fn) => installation?.deployed(fn)?.fn ?? fn);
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
