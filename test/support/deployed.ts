// Runs what `hubfn manifests` prints, as near to Knative as a laptop gets. Of tap's `t` it uses only `teardown(fn)`.
import { basename, dirname } from 'node:path';
import { parseAllDocuments } from 'yaml';
import { ifInstalled } from 'hubfn';
import { Deployment } from 'hubfn/kinds';
import { KNATIVE_KINDS } from '../../eventing/knative/kinds.js';
import * as builtIn from '../../eventing/kube/kinds.js';
import { sameKind } from '../../eventing/kube/objects.js';
import * as others from '../../infra/manifests/kinds.js';
import { bundleOf, CLI, eventually, hubfn, scratchFile, start } from './processes.js';
import { startRouter } from './router.js';

export const IMAGE = 'example.com/hubfn:test';

const KINDS = [...KNATIVE_KINDS, Deployment, ...Object.values({ ...builtIn, ...others }).filter((kind) => kind.plural)];

export const ofKind = (objects, kind) => objects.filter((object) => object.kind === kind);
export const named = (objects, kind, name) => ofKind(objects, kind).find(({ metadata }) => metadata.name === name);
export const parseObjects = (text) => parseAllDocuments(text, { version: '1.1' }).map((document) => document.toJS());

/** The objects that `hubfn manifests` prints for these arguments. */
export async function generate(args = []) {
  const { status, stdout, stderr } = await hubfn(['manifests', '--image', IMAGE, ...args]);
  if (status !== 0) throw new Error(stderr);
  return parseObjects(stdout);
}

/** Like `kubectl apply`, it replaces lists whole and deletes nothing. It skips kinds that the hub does not serve. */
export async function applyAll({ kube }, objects) {
  for (const object of objects) {
    const kind = KINDS.find((candidate) => sameKind(candidate, object));
    const live = await ifInstalled(kube.get(kind, object.metadata), 'not served');
    if (!live) await kube.create(kind, object);
    else if (live !== 'not served') await kube.patch(kind, object.metadata, object);
  }
}

/** Resolves once the authorizer has heard of these roles and bindings. It hears of each kind in order. */
export async function rbacInEffect(hub, objects) {
  for (const kind of ['ClusterRoleBinding', 'RoleBinding']) {
    const grants = ofKind(objects, kind).flatMap(({ metadata, roleRef, subjects: [account] }) => {
      const role = ofKind(objects, roleRef.kind).find(
        (one) => one.metadata.name === roleRef.name && one.metadata.namespace === metadata.namespace,
      );
      return role.rules.map((rule) => ({ account, rule, namespace: metadata.namespace }));
    });
    if (grants.length === 0) continue;
    const { account, rule, namespace } = grants.at(-1);
    const [resource, subresource] = rule.resources[0].split('/');
    const target = { namespace, group: rule.apiGroups[0], resource, subresource, name: rule.resourceNames?.[0] };
    await eventually('RBAC to take effect', () => hub.allows(account, { ...target, verb: rule.verbs[0] }));
  }
}

/** Starts the pod of a Deployment, Service or ContainerSource as a process: its command, environment, volumes and account. */
export async function startPod(t, hub, objects, { metadata, spec }, env = {}) {
  const { serviceAccountName, containers, volumes = [] } = spec.template.spec;
  const [container] = containers;
  let { args } = container;
  for (const { name, mountPath } of container.volumeMounts ?? []) {
    const { data } = named(objects, 'ConfigMap', volumes.find((volume) => volume.name === name).configMap.name);
    const [[file, text]] = Object.entries(data);
    const folder = dirname(scratchFile(t, file, text));
    args = args.map((arg) => arg.replace(mountPath, folder));
  }

  const token = await hub.tokenFor({ namespace: metadata.namespace, name: serviceAccountName });
  const own = Object.fromEntries(container.env.map(({ name, value }) => [name, value]));
  const bundle = basename(container.command[1], '.mjs');
  const options = { env: { ...own, ...env, KUBECONFIG: hub.server.kubeconfigFor(token) } };
  return start(t, bundle === 'hubfn' ? CLI : bundleOf(bundle), args, options);
}

/**
 * Deploys with `--source watcher` and these further arguments: every function in a process of its own, the watcher,
 * and a router between them. Nothing ticks by itself: call `tick(name)`.
 */
export async function startDeployed(t, hub, args = []) {
  const services = {};
  const triggers = [];
  const pingSources = [];
  const router = await startRouter(triggers, (name) => services[name].url);
  t.teardown(() => router.close());

  async function serve(objects, service) {
    const program = await startPod(t, hub, objects, service, { PORT: '0' });
    services[service.metadata.name] = { ...program, url: (await program.logged(/^listening/)).url };
  }

  /** Deploys more functions beside those that run. */
  async function add(args) {
    const objects = await generate(['--source', 'watcher', ...args]);
    const subscriptions = ofKind(objects, 'ConfigMap').filter(({ data }) => 'watches.json' in data);
    const rest = objects.filter((object) => !subscriptions.includes(object));
    await applyAll(hub, rest);
    await rbacInEffect(hub, objects);
    await Promise.all(ofKind(objects, 'Service').map((service) => serve(objects, service)));
    triggers.push(...ofKind(objects, 'Trigger'));
    pingSources.push(...ofKind(objects, 'PingSource'));
    // Last, so that the watcher's first ping finds its Trigger.
    await applyAll(hub, subscriptions);
    return objects;
  }

  const objects = await add(args);
  const watcher = await startPod(t, hub, objects, ofKind(objects, 'ContainerSource')[0], { K_SINK: router.url });
  await watcher.logged(/^watching/);
  const tick = (name) => router.ping(named(pingSources, 'PingSource', name));
  const restart = (name) => serve(objects, named(objects, 'Service', name));
  return { objects, services, watcher, router, add, tick, restart };
}
