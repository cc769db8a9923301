import type { HubFunction } from '../../eventing/api/function.js';
import type { LiveClient } from '../../eventing/kube/client/live-client.js';
import { Lease } from '../../eventing/kube/kinds.js';
import { describe } from '../../eventing/kube/objects.js';
import { collectionPath, selectorQuery, withQuery } from '../../eventing/kube/client/paths.js';
import { Deployment } from '../../eventing/kube/deployment.js';
import type { KubeObject } from '../../eventing/kube/types.js';
import { isHeld } from '../../functions/take-over/locks.js';
import { type Controller, CONTROLLERS } from './controllers.js';
import { attempt, fail, type Finding, ok, unknown, warn } from './finding.js';
import { isServed } from './platform.js';
import { type Subject, takeOverIn } from './subject.js';

const SAMPLE_SIZE = 100;

/** Whether a Go controller overlaps with one of these functions. */
export function checkOtherControllers(subject: Subject): Promise<Finding[]>[] {
  return CONTROLLERS.flatMap((controller) => {
    const overlapping = subject.functions.filter(controller.overlaps);
    if (overlapping.length === 0) return [];
    return attempt(`whether ${controller.name} runs`, () => checkController(subject, controller, overlapping));
  });
}

async function checkController(
  subject: Subject,
  controller: Controller,
  functions: readonly HubFunction[],
): Promise<Finding> {
  const { client, setup, installation } = subject;
  const { name, agrees, leaves, lock } = controller;
  const namesOf = (some: readonly HubFunction[]) => some.map((fn) => fn.name).join();
  const unguarded = functions.filter((fn) => !installation?.deployed(fn)?.dryRun);
  if (unguarded.length === 0) return ok(`${namesOf(functions)}: a dry run is safe beside ${name}`);
  const takingOver = lock !== undefined && takeOverIn(subject) !== undefined;
  const advice = takingOver
    ? 'Leave it running. It stands by once hubfn holds its lock.'
    : adviceOn(controller, namesOf(functions));

  const lists = await Promise.allSettled(controller.deployments.map((one) => client.list(Deployment, { name: one })));
  const deployments = lists.flatMap((list) => (list.status === 'fulfilled' ? list.value : []));
  const unreadable = lists.find((list) => list.status === 'rejected');
  const running = deployments.find(({ spec }) => spec?.replicas !== 0);
  if (running) {
    const lease = lock === undefined ? undefined : await client.get(Lease, { ...running.metadata, name: lock });
    if (isHeld(lease, setup.runtime.namespace, client.clock.now()))
      return ok(`${name} stands by, as ${describe(running)}`);
    const writing = unguarded.filter((fn) => installation?.deployed(fn));
    const runs = `${name} runs as ${describe(running)}`;
    if (leaves) return ok(`${runs}. Leave it running: ${leaves}`);
    if (writing.length > 0 && !agrees && !takingOver)
      return fail(`${runs}, and writes the same objects as ${namesOf(writing)}`, advice);
    return warn(`${runs}, and overlaps with ${namesOf(unguarded)}`, advice);
  }
  if (deployments.length > 0) return ok(`${name} is scaled to zero`);

  const trace = await latestTrace(client, controller);
  if (trace && leaves) return ok(`${name} may be running: ${trace}. Leave it so: ${leaves}`);
  if (trace) return warn(`${name} may be running: ${trace}`, `Find out whether it still does. ${advice}`);
  return unreadable ? unknown(`whether ${name} runs`, unreadable.reason) : ok(`no sign of ${name}`);
}

function adviceOn({ agrees, lock }: Controller, names: string): string {
  if (agrees) return `They agree, so both may run. To only compare them, deploy with --dry-run ${names}.`;
  if (!lock) return `Deploy with --dry-run ${names} until it is stopped.`;
  return `Deploy with --dry-run ${names} to compare them, then with --preset and --take-over. Never stop its operator.`;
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
