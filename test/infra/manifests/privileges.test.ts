import t from 'tap';
import { describe } from 'hubfn';
import { Secret } from 'hubfn/kinds';
import { groupOf, sameKind } from '../../../eventing/kube/objects.js';
import { LiveClient } from '../../../eventing/kube/client/live-client.js';
import { objectsIn, renderManifests } from '../../../infra/manifests/render.js';
import { ALL_NAMES, DEFAULT_NAMES, setupOf } from '../../support/catalogue.js';
import { applyAll, named, ofKind, rbacInEffect } from '../../support/deployed.js';
import { namespace } from '../../support/fixtures.js';
import { eventually } from '../../support/processes.js';
import { NEEDS_HUB, realHub } from '../../support/real.js';

const RBAC = 'rbac.authorization.k8s.io';
const account = (name) => ({ namespace: 'hubfn', name });
const render = (names, options) =>
  objectsIn(renderManifests(setupOf(names), { image: 'hubfn', namespace: 'hubfn', source: 'apiserver', ...options }));

/** The requests that a declared access stands for. */
const requestsFor = ({ kind, scope, verbs }) =>
  verbs.map((accessVerb) => {
    const [verb, subresource] = accessVerb.split('/');
    const name = verb === 'create' ? undefined : scope.name;
    return { verb, subresource, name, group: groupOf(kind), resource: kind.plural, namespace: scope.namespace };
  });
const isWrite = ({ verb }) => !['get', 'list', 'watch'].includes(verb);

t.test('each function may get the object on which its failures are recorded', async (t) => {
  for (const { name, subject, access } of setupOf(ALL_NAMES).functions) {
    const ref = subject('east');
    if (ref)
      t.ok(
        access.some(({ kind, verbs }) => sameKind(kind, ref) && verbs.includes('get')),
        name,
      );
  }
});

t.test('generated accounts on a real API server', NEEDS_HUB, async (t) => {
  const hub = await realHub(t);
  const { functions } = setupOf(ALL_NAMES);
  const answers = async (name, requests) => {
    const allowed = await Promise.all(requests.map((request) => hub.allows(account(name), request)));
    return { allowed: requests.filter((_, i) => allowed[i]), refused: requests.filter((_, i) => !allowed[i]) };
  };
  const apply = async (objects) => {
    const elsewhere = ofKind(objects, 'Role').map(({ metadata }) => namespace(metadata.namespace));
    await applyAll(hub, [...elsewhere, ...objects]);
    await rbacInEffect(hub, objects);
  };

  await t.test('with the default functions, the watcher reads Secrets of one name and no others', async (t) => {
    await apply(render(DEFAULT_NAMES, { source: 'watcher' }));
    const kubeconfig = hub.server.kubeconfigFor(await hub.tokenFor(account('watcher')));
    const watcher = await LiveClient.connect({ kubeconfig });
    t.teardown(() => watcher.close());
    const secret = (name) => ({ apiVersion: 'v1', kind: 'Secret', metadata: { namespace: 'klusterlet-a', name } });
    await hub.add(secret('external-managed-kubeconfig'), secret('admin-kubeconfig'));

    const listed = await watcher.list(Secret, { name: 'external-managed-kubeconfig' });
    t.strictSame(listed.map(describe), ['Secret klusterlet-a/external-managed-kubeconfig']);
    await t.rejects(watcher.list(Secret), { status: 403 });
    await t.rejects(watcher.list(Secret, { name: 'admin-kubeconfig' }), { status: 403 });
    await t.rejects(watcher.get(Secret, secret('admin-kubeconfig').metadata), { status: 403 });
  });

  const objects = render(ALL_NAMES);
  await apply([...objects, ...render(ALL_NAMES, { source: 'watcher' })]);
  const forbidden = [
    { verb: 'list', resource: 'secrets' },
    { verb: 'create', resource: 'pods', namespace: 'hubfn' },
    { verb: 'patch', resource: 'configmaps', namespace: 'hubfn' },
    { verb: 'delete', group: 'cluster.open-cluster-management.io', resource: 'managedclusters' },
    { verb: 'escalate', group: RBAC, resource: 'clusterroles' },
    { verb: 'bind', group: RBAC, resource: 'clusterroles', name: 'cluster-admin' },
  ];

  for (const { name, access, watches, grants } of functions) {
    await t.test(`${name} and the watcher may do what it declares, and it is refused the rest`, async (t) => {
      const watching = watches.flatMap((watch) => requestsFor({ ...watch, verbs: ['list', 'watch'] }));
      t.strictSame((await answers(name, access.flatMap(requestsFor))).refused, []);
      t.strictSame((await answers('watcher', watching)).refused, []);
      // A function that hands on wide rights must hold them. Its cautions say so.
      const wide = grants.some(({ verbs }) => verbs.includes('*'));
      t.strictSame((await answers(name, forbidden.slice(wide ? 1 : 0))).allowed, []);
    });
  }

  await t.test('hub-accept holds no wildcard, escalate or bind', async (t) => {
    t.notMatch(JSON.stringify(named(objects, 'ClusterRole', 'hubfn:hub-accept').rules), /\*|escalate|"bind"/);
  });

  await t.test('the watcher writes nothing', async (t) => {
    const writes = functions.flatMap(({ access }) => access.flatMap(requestsFor)).filter(isWrite);
    t.strictSame((await answers('watcher', [...writes, ...forbidden.slice(1)])).allowed, []);
  });

  await t.test("each source's account reads its own kind and nothing else", async (t) => {
    const kinds = new Map(functions.flatMap(({ watches }) => watches.map(({ kind }) => [kind.kind, kind])));
    for (const { metadata, spec } of ofKind(objects, 'ApiServerSource')) {
      const scope = { namespace: spec.namespaceSelector?.matchLabels?.['kubernetes.io/metadata.name'] };
      const own = kinds.get(spec.resources[0].kind);
      const needed = requestsFor({ kind: own, scope, verbs: ['get', 'list', 'watch'] });
      const others = [...kinds.values()].flatMap((kind) =>
        requestsFor({ kind, scope, verbs: [kind === own ? 'delete' : 'list'] }),
      );
      t.strictSame((await answers(spec.serviceAccountName, [...needed, ...others])).allowed, needed, metadata.name);
    }
  });

  await t.test('applying --dry-run over a real deployment takes every write away and leaves the reads', async (t) => {
    await apply(render(ALL_NAMES, { dryRun: ALL_NAMES }));
    for (const { name, access } of functions) {
      const requests = [...access.flatMap(requestsFor), { verb: 'create', resource: 'events' }];
      await eventually(
        `${name} to lose its writes`,
        async () => !(await answers(name, requests)).allowed.some(isWrite),
      );
      t.strictSame((await answers(name, requests)).refused, requests.filter(isWrite), name);
    }
  });

  await t.test(
    'with its escalate setting, hub-accept gains bind and escalate, and cautions against them',
    async (t) => {
      const setup = setupOf(['hub-accept'], { 'hub-accept': { escalate: true } });
      await apply(objectsIn(renderManifests(setup, { image: 'hubfn', namespace: 'hubfn', source: 'apiserver' })));
      const verbs = async () => (await answers('hub-accept', forbidden)).allowed.map(({ verb }) => verb);
      await eventually('the new rule', async () => (await verbs()).length > 0);
      t.strictSame(await verbs(), ['escalate', 'bind']);
      t.match(setup.functions[0].cautions.join(), /administrator/);
    },
  );
});
