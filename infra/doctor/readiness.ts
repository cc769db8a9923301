import { BROKER_NAME } from '../../eventing/knative/broker.js';
import {
  ApiServerSource,
  Broker,
  ContainerSource,
  PingSource,
  Service,
  Trigger,
} from '../../eventing/knative/kinds.js';
import { triggerName } from '../../eventing/knative/triggers.js';
import type { LiveClient } from '../../eventing/kube/client/live-client.js';
import { conditionOf, groupOf } from '../../eventing/kube/objects.js';
import type { Kind } from '../../eventing/kube/types.js';
import { TAKE_OVER } from '../../functions/presets.js';
import { WATCHER } from '../manifests/sources.js';
import type { Setup } from '../settings/settings.js';
import { checkDeployment } from './deployments.js';
import { attempt, fail, type Finding, ok, warn } from './finding.js';
import type { DeployedFunction, Installation } from './installation.js';
import { isServed } from './platform.js';
import type { Subject } from './subject.js';

export const APPLY_AGAIN = 'Apply the output of hubfn manifests again, with the options that you deployed with.';

export async function checkReadiness(
  { client, setup, functions }: Subject,
  installation: Installation,
  plain: boolean,
): Promise<Finding[]> {
  const { namespace, faults } = installation;
  const broken = faults.map((fault) => fail(fault, APPLY_AGAIN));
  const deployed = functions.flatMap((fn) => installation.deployed(fn) ?? []);
  const absent = functions
    .map(({ name }) => name)
    .filter((name) => !installation.find(Service, name) && !installation.deployed({ name }));
  const flags = `${plain ? '--platform kubernetes ' : ''}${flagsFor(absent, setup)}`;
  const deploy = `Run: hubfn manifests --image REF --namespace ${namespace} ${flags} | kubectl apply -f -`;
  const notDeployed = absent.length > 0 ? [warn(`not deployed in ${namespace}: ${absent.join(', ')}`, deploy)] : [];
  const deployments = deployed.flatMap(({ deployment, dryRun }) =>
    deployment ? checkDeployment(deployment, dryRun) : [],
  );
  const services = deployed.filter(({ deployment }) => !deployment);
  if (services.length === 0) return [...broken, ...notDeployed, ...deployments];

  return [
    ...broken,
    ...notDeployed,
    ...deployments,
    ...orElse(problemsOf(installation, Broker, BROKER_NAME), 'the Broker is ready'),
    ...services.flatMap((one) => checkFunction(installation, one)),
    ...(await attempt('the sources', () => checkSources(client, installation, services))),
  ];
}

function flagsFor(absent: readonly string[], { preset, functions }: Setup): string {
  if (!preset) return `--only ${absent.join()}`;
  const added = functions.map(({ name }) => name).filter((name) => !preset.functions.includes(name));
  const flags = added.map((name) => (name === TAKE_OVER ? '--take-over' : `--only ${name}`));
  return [`--preset ${preset.name}`, ...flags].join(' ');
}

function checkFunction(installation: Installation, { fn: { name, watches }, dryRun }: DeployedFunction): Finding[] {
  const problems = [
    problemsOf(installation, Service, name),
    watches.length > 0 ? problemsOf(installation, Trigger, triggerName(name, 'events')) : [],
    problemsOf(installation, Trigger, triggerName(name, 'ticks')),
    problemsOf(installation, PingSource, name),
  ];
  return orElse(problems.flat(), `${name}${dryRun ? ' (dry run)' : ''}: its Service, Triggers and tick are ready`);
}

async function checkSources(
  client: LiveClient,
  installation: Installation,
  deployed: readonly DeployedFunction[],
): Promise<Finding[]> {
  const problems = deployed.some(({ subscribed }) => subscribed)
    ? problemsOf(installation, ContainerSource, WATCHER)
    : [];
  const checked = new Set<string>();
  for (const { fn } of deployed.filter(({ subscribed }) => !subscribed)) {
    for (const watch of fn.watches) {
      const feed = installation.feedOf(watch);
      if (feed && checked.has(feed.name)) continue;
      if (feed) checked.add(feed.name);

      if (await isServed(client, watch.kind)) {
        const none = fail(`no source reports ${watch.kind.kind} changes to ${fn.name}`, APPLY_AGAIN);
        problems.push(...(feed ? problemsOf(installation, ApiServerSource, feed.name) : [none]));
      } else if (feed) {
        const advice = `It harms no other. To stop that: ${kubectl('delete', installation, ApiServerSource, feed.name)}`;
        problems.push(warn(`ApiServerSource ${feed.name} restarts until ${watch.kind.kind} is installed`, advice));
      }
    }
  }
  return orElse(problems, 'the sources are ready');
}

function problemsOf(installation: Installation, kind: Kind, name: string): Finding[] {
  const object = installation.find(kind, name);
  if (!object) return [fail(`${kind.kind} ${name} is missing`, APPLY_AGAIN)];

  const ready = conditionOf(object, 'Ready');
  const { generation = 0 } = object.metadata;
  if (!ready || (object.status?.observedGeneration ?? generation) < generation) {
    const advice = `Wait a moment. If it lasts, check the controller's pods in knative-${groupOf(kind) === groupOf(Service) ? 'serving' : 'eventing'}.`;
    return [fail(`${kind.kind} ${name}: Knative has not acted on it`, advice)];
  }
  if (ready.status === 'True') return [];
  const why = [ready.reason, ready.message].filter(Boolean).join(': ') || 'no reason given';
  return [fail(`${kind.kind} ${name} is not ready: ${why}`, `See: ${kubectl('describe', installation, kind, name)}`)];
}

function kubectl(verb: string, { namespace }: Installation, kind: Kind, name: string): string {
  return `kubectl -n ${namespace} ${verb} ${kind.plural}.${groupOf(kind)} ${name}`;
}

function orElse(problems: Finding[], allIsWell: string): Finding[] {
  return problems.length > 0 ? problems : [ok(allIsWell)];
}
