import type { HubFunction } from '../../eventing/api/function.js';
import type { LiveClient } from '../../eventing/kube/client/live-client.js';
import { describe } from '../../eventing/kube/objects.js';
import { collectionPath, selectorQuery, withQuery } from '../../eventing/kube/client/paths.js';
import { Deployment } from '../../eventing/kube/deployment.js';
import type { KubeObject } from '../../eventing/kube/types.js';
import { type Controller, CONTROLLERS } from './controllers.js';
import { attempt, fail, type Finding, ok, unknown, warn } from './finding.js';
import type { Installation } from './installation.js';
import { isServed } from './platform.js';

const SAMPLE_SIZE = 100;

/** Whether a Go controller overlaps with one of these functions. */
export function checkOtherControllers(
  client: LiveClient,
  functions: readonly HubFunction[],
  installation: Installation | undefined,
): Promise<Finding[]>[] {
  return CONTROLLERS.flatMap((controller) => {
    const overlapping = functions.filter(controller.overlaps);
    if (overlapping.length === 0) return [];
    return attempt(`whether ${controller.name} runs`, () =>
      checkController(client, controller, overlapping, installation),
    );
  });
}

async function checkController(
  client: LiveClient,
  controller: Controller,
  functions: readonly HubFunction[],
  installation: Installation | undefined,
): Promise<Finding> {
  const { name, agrees } = controller;
  const namesOf = (some: readonly HubFunction[]) => some.map((fn) => fn.name).join();
  const unguarded = functions.filter((fn) => !installation?.deployed(fn)?.dryRun);
  if (unguarded.length === 0) return ok(`${namesOf(functions)}: a dry run is safe beside ${name}`);
  const dryRun = `--dry-run ${namesOf(functions)}`;
  const advice = agrees
    ? `They agree, so both may run. To only compare them, deploy with ${dryRun}.`
    : `Deploy with ${dryRun} until it is stopped.`;

  const lists = await Promise.allSettled(controller.deployments.map((one) => client.list(Deployment, { name: one })));
  const deployments = lists.flatMap((list) => (list.status === 'fulfilled' ? list.value : []));
  const unreadable = lists.find((list) => list.status === 'rejected');
  const running = deployments.find(({ spec }) => spec?.replicas !== 0);
  if (running) {
    const writing = unguarded.filter((fn) => installation?.deployed(fn));
    const runs = `${name} runs as ${describe(running)}`;
    if (writing.length > 0 && !agrees)
      return fail(`${runs}, and writes the same objects as ${namesOf(writing)}`, advice);
    return warn(`${runs}, and overlaps with ${namesOf(unguarded)}`, advice);
  }
  if (deployments.length > 0) return ok(`${name} is scaled to zero`);

  const trace = await latestTrace(client, controller);
  if (trace) return warn(`${name} may be running: ${trace}`, `Find out whether it still does. ${advice}`);
  return unreadable ? unknown(`whether ${name} runs`, unreadable.reason) : ok(`no sign of ${name}`);
}

async function latestTrace(client: LiveClient, { traces }: Controller): Promise<string | undefined> {
  const { kind, selector, managers } = traces;
  if (!(await isServed(client, kind))) return undefined;
  const path = withQuery(collectionPath(kind), { ...selectorQuery({ selector }), limit: SAMPLE_SIZE });
  const { items } = (await client.request({ method: 'GET', path })) as { items: KubeObject[] | null };
  const [latest] = (items ?? [])
    .flatMap(({ metadata }) => (metadata.managedFields ?? []).map((entry) => ({ ...entry, metadata })))
    .filter(({ manager = '' }) => managers.includes(manager))
    .sort((a, b) => (b.time ?? '').localeCompare(a.time ?? ''));
  if (!latest) return undefined;
  const object = describe({ apiVersion: kind.apiVersion, kind: kind.kind, metadata: latest.metadata });
  return `it wrote ${object}${latest.time ? ` at ${latest.time}` : ''}`;
}
