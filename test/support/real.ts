import { randomUUID } from 'node:crypto';
import { HTTP } from 'cloudevents';
import { Namespace } from 'hubfn/kinds';
import { refTo, sameKind } from '../../eventing/kube/objects.js';
import * as builtIn from '../../eventing/kube/kinds.js';
import { LiveClient } from '../../eventing/kube/client/live-client.js';
import { tickCloudEvent, toCloudEvent } from '../../eventing/controller/events.js';
import { LocalApiServer } from '../../infra/local/api-server.js';
import { findBinaries, HOW_TO_GET_BINARIES } from '../../infra/local/binaries.js';
import { installCrds, isCustom } from '../../infra/local/crds.js';
import { accountWith, permissionsOf } from '../../infra/manifests/rbac.js';
import { namespace } from './fixtures.js';
import { bundleOf, eventually, scratchFile, start } from './processes.js';

/** Options for a test that needs a real API server: `t.test(name, NEEDS_HUB, ...)`. Under CI it never skips. */
export const NEEDS_HUB = { skip: !findBinaries() && process.env.CI !== 'true' && HOW_TO_GET_BINARIES };

/** The kinds that these configured functions watch or touch. */
export const kindsOf = (...functions) =>
  functions.flatMap(({ watches, access }) => [...watches, ...access]).map(({ kind }) => kind);

/** Starts an API server that serves `kinds`, for the length of the test. `kube` is its administrator. */
export async function realHub(t, kinds = [], options = {}) {
  const binaries = findBinaries();
  if (!binaries) throw new Error(HOW_TO_GET_BINARIES);
  const server = await LocalApiServer.start(binaries, options);
  const kube = await LiveClient.connect({ kubeconfig: server.kubeconfigFor(server.tokens.admin) });
  t.teardown(() => (kube.close(), server.stop()));

  const known = [...kinds, ...Object.values(builtIn).filter((kind) => kind.plural)];
  const distinct = kinds.filter((kind, i) => kinds.findIndex((other) => sameKind(kind, other)) === i);
  await installCrds(kube, distinct.filter(isCustom));

  const kindOf = (object) => known.find((kind) => sameKind(kind, object));
  const ensureNamespace = async (name) =>
    (await kube.get(Namespace, { name })) ?? kube.create(Namespace, namespace(name));

  return {
    server,
    kube,
    /** For a program under test: an administrator too, but one whose requests are in `server.requests()`. */
    kubeconfig: server.kubeconfigFor(server.tokens.subject),

    /** Creates objects in order, with their namespaces and their status. */
    async add(...objects) {
      for (const object of objects) {
        const [kind, { metadata, status }] = [kindOf(object), object];
        if (metadata.namespace) await ensureNamespace(metadata.namespace);
        await kube.create(kind, object);
        if (Object.keys(status ?? {}).length > 0)
          await kube.patch(kind, metadata, { status }, { subresource: 'status' });
      }
    },

    async tokenFor({ namespace, name }) {
      const path = `/api/v1/namespaces/${namespace}/serviceaccounts/${name}/token`;
      return (await kube.request({ method: 'POST', path, body: { spec: {} } })).status.token;
    },

    /** Whether RBAC lets an account do this: `{ verb, group, resource, ... }`. */
    async allows({ namespace, name }, resourceAttributes) {
      const body = { spec: { user: `system:serviceaccount:${namespace}:${name}`, resourceAttributes } };
      const path = '/apis/authorization.k8s.io/v1/subjectaccessreviews';
      return (await kube.request({ method: 'POST', path, body })).status.allowed;
    },
  };
}

/** Posts events to a host as Knative does. Each call resolves with the status of the answer. */
export function sender(url) {
  const post = async (cloudEvent) => {
    const response = await fetch(url, { method: 'POST', ...HTTP.binary(cloudEvent) });
    await response.arrayBuffer();
    return response.status;
  };
  return {
    send: (verb, kind, name) =>
      post(toCloudEvent({ type: 'object', id: randomUUID(), verb, ref: refTo(kind, name) }, kind, 'https://hub')),
    tick: () => post(tickCloudEvent('/apis/v1/namespaces/hubfn/pingsources/test')),
  };
}

/** Creates an account with these permissions, and resolves with its kubeconfig once they are in effect. */
export async function addAccount(hub, account, permissions) {
  await hub.add(...accountWith(account, permissions));
  for (const { namespace, rule } of permissions.filter(({ rule }) => rule.resources)) {
    const [resource, subresource] = rule.resources[0].split('/');
    const attributes = {
      namespace,
      resource,
      subresource,
      group: rule.apiGroups[0],
      verb: rule.verbs[0],
      name: rule.resourceNames?.[0],
    };
    await eventually('RBAC to take effect', () => hub.allows(account, attributes));
  }
  return hub.server.kubeconfigFor(await hub.tokenFor(account));
}

/** Serves one function from its own bundle, under an account that has its generated RBAC and nothing more. */
export async function deploy(t, hub, definition, settings = {}) {
  const account = { namespace: 'hubfn', name: `${definition.name}-${randomUUID().slice(0, 8)}` };
  const kubeconfig = await addAccount(hub, account, permissionsOf(definition.configure(settings)));
  const config = scratchFile(t, 'settings.yaml', { [definition.name]: settings });
  const program = start(t, bundleOf(definition.name), ['--port', '0', '--kubeconfig', kubeconfig, '--config', config]);
  const { url } = await program.logged(/^listening/);

  const requests = () => hub.server.requests().filter(({ user }) => user.username.endsWith(`:${account.name}`));
  return {
    ...program,
    ...sender(url),
    url,
    account,
    requests,
    writeCount: () => requests().filter(({ verb }) => !['get', 'list'].includes(verb)).length,
    errors: () =>
      program
        .logs()
        .filter(({ level }) => level === 'error')
        .map(({ msg }) => msg),
  };
}
