import { setImmediate as turn } from 'node:timers/promises';
import t from 'tap';
import { conditionOf, controllerReference, isDeleting, objectOf } from 'hubfn';
import { ClusterRole, ClusterRoleBinding, ConfigMap, Namespace, RoleBinding } from 'hubfn/kinds';
import { ApiError } from '../../../eventing/kube/errors.js';
import { scan } from '../../../eventing/controller/scan.js';
import { ADDON_CLEANUP_FINALIZER, KlusterletAddonConfig } from '../../../functions/_ocm/addon-config.js';
import { ManagedClusterAddOn } from '../../../functions/_ocm/addon.js';
import { ACCEPTED, ManagedCluster } from '../../../functions/_ocm/cluster.js';
import { ManifestWork } from '../../../functions/_ocm/work.js';
import hubAccept from '../../../functions/hub-accept/index.js';
import {
  addon,
  addonConfig,
  cluster,
  condition,
  deleting,
  namespace,
  onlineCluster,
  work,
} from '../../support/fixtures.js';
import { converge, memoryHub, messages, run, written } from '../../support/memory.js';
import { intercepted } from '../../support/runtime.js';

const R = 'open-cluster-management:managedcluster';
const LABEL = 'open-cluster-management.io/cluster-name';
const east = { name: 'east' };
const role = { name: `${R}:east` };
const binding = (shared) => ({ namespace: 'east', name: `${R}:east:${shared}` });
const inEast = (name) => ({ namespace: 'east', name });
const HELD = { finalizers: ['example.com/agent'] };
const RELEASE = { metadata: { finalizers: null } };

const FULL_ACCESS = [
  `ClusterRole ${R}:east`,
  `ClusterRoleBinding ${R}:east`,
  `RoleBinding ${R}:east:registration`,
  `RoleBinding ${R}:east:work`,
];
const accessIn = (hub) =>
  hub
    .objects()
    .filter(({ metadata }) => metadata.name.startsWith(`${R}:east`))
    .map((o) => `${o.kind} ${o.metadata.name}`);
const verdictIn = async (hub, name = 'east', type = ACCEPTED) => {
  const found = conditionOf(await hub.get(ManagedCluster, { name }), type);
  return found && `${found.status} ${found.reason}`;
};
const setAccepted = (hub, hubAcceptsClient) => hub.patch(ManagedCluster, east, { spec: { hubAcceptsClient } });

async function acceptedHub(...others) {
  const hub = memoryHub([cluster('east'), ...others]);
  await run(hubAccept, 'east', hub);
  return hub;
}

t.test('a cluster that was never accepted gets its finalizer and nothing else', async (t) => {
  const hub = memoryHub([cluster('east', { spec: { hubAcceptsClient: false } })]);
  const result = await converge(t, hubAccept, 'east', hub);
  t.strictSame(
    hub.objects().map(({ metadata }) => metadata.finalizers),
    [['cluster.open-cluster-management.io/resource-cleanup']],
  );
  t.equal(await verdictIn(hub), undefined);
  t.match(messages(result, 'wait'), [/hubAcceptsClient/]);
});

t.test('accepting puts the finalizers first and the condition last', async (t) => {
  const hub = memoryHub([cluster('east', { metadata: { finalizers: ['example.com/theirs'] } })]);
  const writes = written(await converge(t, hubAccept, 'east', hub));
  t.strictSame([writes[0], writes.at(-1)], ['patch ManagedCluster east', 'patch ManagedCluster east']);
  t.strictSame(accessIn(hub), FULL_ACCESS);
  t.equal(await verdictIn(hub), 'True HubClusterAdminAccepted');
  t.strictSame((await hub.get(ManagedCluster, east)).metadata.finalizers, [
    'example.com/theirs',
    'cluster.open-cluster-management.io/resource-cleanup',
    'cluster.open-cluster-management.io/api-resource-cleanup',
  ]);
  t.strictSame(
    (await hub.get(ClusterRoleBinding, role)).subjects.map(({ name }) => name),
    ['system:open-cluster-management:east', 'open-cluster-management:east'],
  );
  t.strictSame((await hub.get(ClusterRole, { name: `${R}:work` })).metadata.labels, { [LABEL]: '' });
});

t.test('an existing namespace is labelled, and keeps its own labels', async (t) => {
  const hub = await acceptedHub(namespace('east', { labels: { team: 'blue' } }));
  t.strictSame((await hub.get(Namespace, east)).metadata.labels, { team: 'blue', [LABEL]: 'east' });
});

t.test('a name of digits stays a string', async (t) => {
  const hub = memoryHub([cluster('123')]);
  await converge(t, hubAccept, '123', hub);
  t.strictSame((await hub.get(Namespace, { name: '123' })).metadata.labels, { [LABEL]: '123' });
});

t.test('a cluster is not called accepted while part of its access cannot be made', async (t) => {
  const hub = memoryHub([cluster('east')]);
  const create = hub.create.bind(hub);
  hub.create = (kind, object) =>
    kind === RoleBinding ? Promise.reject(new ApiError(403, 'Forbidden', 'no')) : create(kind, object);
  t.equal((await run(hubAccept, 'east', hub)).errors.length, 2);
  t.equal(await verdictIn(hub), undefined);

  await t.test('and if it is then denied, it keeps only the right to read itself', async (t) => {
    await setAccepted(hub, false);
    await converge(t, hubAccept, 'east', hub);
    t.strictSame(
      (await hub.get(ClusterRole, role)).rules.map(({ verbs }) => verbs),
      [['get', 'list', 'watch']],
    );
    t.equal(await verdictIn(hub), 'False HubClusterAdminDenied');
  });
});

t.test('a terminating namespace is waited for, and the work binding does not hold it up', async (t) => {
  const hub = await acceptedHub(namespace('east', HELD));
  await hub.delete(Namespace, east);
  await hub.delete(RoleBinding, binding('work'));
  const result = await converge(t, hubAccept, 'east', hub);
  t.equal(await hub.get(RoleBinding, binding('work')), undefined);
  t.match(messages(result, 'wait'), [/namespace east to finish terminating/]);
});

const drifts = {
  'a deleted role': (hub) => hub.delete(ClusterRole, role),
  'a deleted work binding': (hub) => hub.delete(RoleBinding, binding('work')),
  'a deleted shared role': (hub) => hub.delete(ClusterRole, { name: `${R}:work` }),
  'widened rules': (hub) =>
    hub.patch(ClusterRole, role, { rules: [{ apiGroups: ['*'], resources: ['*'], verbs: ['*'] }] }),
  'other subjects': (hub) =>
    hub.patch(RoleBinding, binding('registration'), { subjects: [{ kind: 'User', name: 'someone' }] }),
  'no subjects': (hub) => hub.patch(ClusterRoleBinding, role, { subjects: null }),
  'a removed label': (hub) => hub.patch(ClusterRole, role, { metadata: { labels: null } }),
  'another roleRef behind a finalizer': async (hub) => {
    const live = await hub.get(RoleBinding, binding('work'));
    hub.put({ ...live, roleRef: { ...live.roleRef, name: 'admin' } });
  },
};
for (const [name, drift] of Object.entries(drifts)) {
  t.test(`repairs ${name}`, async (t) => {
    const essence = (hub) =>
      hub.objects().map(({ metadata: { name, labels, finalizers, deletionTimestamp }, ...body }) => ({
        name,
        labels,
        finalizers,
        deletionTimestamp,
        body,
      }));
    const hub = await acceptedHub();
    const before = essence(hub);
    await drift(hub);
    await converge(t, hubAccept, 'east', hub);
    t.strictSame(essence(hub), before);
  });
}

t.test('a shared role is restored under its own key too', async (t) => {
  const hub = await acceptedHub();
  await hub.delete(ClusterRole, { name: `${R}:work` });
  t.strictSame(written(await converge(t, hubAccept, 'work', hub)), [`create ClusterRole ${R}:work`]);
});

t.test('rules and subjects in another order are left alone', async (t) => {
  const hub = await acceptedHub();
  const { rules } = await hub.get(ClusterRole, role);
  await hub.patch(ClusterRole, role, {
    rules: rules.map((rule) => ({ ...rule, verbs: rule.verbs.toReversed() })).reverse(),
  });
  await hub.patch(ClusterRoleBinding, role, {
    subjects: (await hub.get(ClusterRoleBinding, role)).subjects.toReversed(),
  });
  t.strictSame(written(await run(hubAccept, 'east', hub)), []);
});

t.test('after a denial the work binding stays while works exist, then goes; the namespace stays', async (t) => {
  const hub = await acceptedHub(work('east', 'app'));
  await setAccepted(hub, false);
  await converge(t, hubAccept, 'east', hub);
  t.equal(await verdictIn(hub), 'False HubClusterAdminDenied');
  t.strictSame(
    accessIn(hub),
    FULL_ACCESS.filter((name) => !name.endsWith('registration')),
  );
  t.ok(isDeleting(await hub.get(RoleBinding, binding('work'))));
  t.ok(await hub.get(ManifestWork, inEast('app')), 'a denial deletes no work');

  await hub.delete(ManifestWork, inEast('app'));
  await converge(t, hubAccept, 'east', hub);
  t.strictSame(accessIn(hub), FULL_ACCESS.slice(0, 2));
  t.ok(await hub.get(Namespace, east));

  await setAccepted(hub, true);
  await converge(t, hubAccept, 'east', hub);
  t.strictSame([accessIn(hub), await verdictIn(hub)], [FULL_ACCESS, 'True HubClusterAdminAccepted']);
});

t.test('detaching goes by kind and then by priority, each level gone before the next', async (t) => {
  const priority = (value) => ({ ...HELD, annotations: { 'open-cluster-management.io/cleanup-priority': value } });
  const hub = await acceptedHub(
    addon('east', 'late', { metadata: priority('10') }),
    addon('east', 'invalid', { metadata: priority('101') }),
    addon('east', 'plain', { metadata: HELD }),
    work('east', 'last', priority('100')),
    work('east', 'first', priority('9')),
  );
  await hub.delete(ManagedCluster, east);

  for (const [kind, level] of [
    [ManagedClusterAddOn, ['invalid', 'plain']],
    [ManagedClusterAddOn, ['late']],
    [ManifestWork, ['first']],
    [ManifestWork, ['last']],
  ]) {
    await converge(t, hubAccept, 'east', hub);
    const leaving = [...(await hub.list(ManagedClusterAddOn)), ...(await hub.list(ManifestWork))].filter(isDeleting);
    t.strictSame(
      leaving.map(({ metadata }) => metadata.name),
      level,
    );
    t.equal(await verdictIn(hub, 'east', 'Deleting'), 'False ResourceRemaining');
    t.strictSame(accessIn(hub), [`RoleBinding ${R}:east:work`]);
    for (const name of level) await hub.patch(kind, inEast(name), RELEASE);
  }
  await converge(t, hubAccept, 'east', hub);
  t.strictSame(
    hub.objects().map(({ metadata }) => metadata.name),
    [`${R}:registration`, `${R}:work`, 'east'],
  );
});

t.test("detaching leaves others' finalizers, and says that nothing remains", async (t) => {
  const hub = memoryHub([cluster('east', { metadata: HELD })]);
  await run(hubAccept, 'east', hub);
  await hub.delete(ManagedCluster, east);
  await converge(t, hubAccept, 'east', hub);
  t.strictSame((await hub.get(ManagedCluster, east)).metadata.finalizers, HELD.finalizers);
  t.equal(await verdictIn(hub, 'east', 'Deleting'), 'True NoResource');
  t.match(messages(await run(hubAccept, 'east', hub), 'wait'), [/finalizer example.com\/agent from the cluster/]);
});

t.test("detaching leaves a config's works to addon-render for as long as it holds the config", async (t) => {
  const hub = await acceptedHub();
  const config = hub.put(addonConfig('east', [], { metadata: { finalizers: [ADDON_CLEANUP_FINALIZER] } }));
  hub.put(work('east', 'rendered', { ownerReferences: [controllerReference(config)] }));
  await hub.delete(ManagedCluster, east);
  await converge(t, hubAccept, 'east', hub);
  t.ok(await hub.get(ManifestWork, inEast('rendered')));

  await hub.patch(KlusterletAddonConfig, inEast('east'), RELEASE);
  await converge(t, hubAccept, 'east', hub);
  t.strictSame([await hub.list(ManifestWork), await hub.list(ManagedCluster)], [[], []]);
});

t.test('the Deleting condition stays true as addon-render begins to delete a work, which wakes nobody', async (t) => {
  const hub = await acceptedHub();
  const config = hub.put(addonConfig('east', [], { metadata: { finalizers: [ADDON_CLEANUP_FINALIZER] } }));
  hub.put(work('east', 'rendered', { ...HELD, ownerReferences: [controllerReference(config)] }));
  await hub.delete(ManagedCluster, east);
  await converge(t, hubAccept, 'east', hub);
  t.match(
    conditionOf(await hub.get(ManagedCluster, east), 'Deleting').message,
    /held by finalizers example.com\/agent, /,
  );

  await hub.delete(ManifestWork, inEast('rendered'));
  t.strictSame((await run(hubAccept, 'east', hub)).writes, []);
});

t.test('when the cluster is gone, its access goes, and its add-ons and works stay', async (t) => {
  const hub = await acceptedHub(addon('east', 'search'), work('east', 'app'));
  hub.drop({ ...ManagedCluster, ...east });
  await converge(t, hubAccept, 'east', hub);
  t.strictSame(accessIn(hub), [`RoleBinding ${R}:east:work`]);
  t.strictSame([await hub.list(ManagedClusterAddOn), await hub.list(ManifestWork)].flat().map(isDeleting), [
    false,
    false,
  ]);
});

t.test('a new cluster does not inherit the access of an old one of its name', async (t) => {
  const hub = await acceptedHub();
  hub.drop({ ...ManagedCluster, ...east });
  hub.put(cluster('east', { spec: { hubAcceptsClient: false } }));
  await converge(t, hubAccept, 'east', hub);
  t.strictSame([accessIn(hub), await verdictIn(hub)], [[], undefined]);
});

t.test("someone else's role under the same prefix is not taken for a leftover", async (t) => {
  const hub = memoryHub([objectOf(ClusterRole, { name: `${R}:viewer` }, { rules: [] })]);
  t.strictSame(written(await run(hubAccept, 'viewer', hub)), []);
});

for (const name of ['registration', 'work', 'has.dots', 'kube-system', 'default', 'openshift-config', 'hubfn']) {
  t.test(`a cluster named ${name} is refused, and its going harms no shared role`, async (t) => {
    const hub = await acceptedHub(cluster(name));
    const roles = await hub.list(ClusterRole);
    await converge(t, hubAccept, name, hub);
    t.equal(await verdictIn(hub, name), 'False ClusterNameRefused');
    await hub.delete(ManagedCluster, { name });
    await converge(t, hubAccept, name, hub);
    t.strictSame([await hub.list(ClusterRole), await hub.get(ManagedCluster, { name })], [roles, undefined]);
  });
}

t.test('auto-accept', async (t) => {
  const options = { settings: { autoAccept: true } };
  const pending = (parts) => cluster('east', { spec: { hubAcceptsClient: false }, ...parts });
  const starts = { 'a new cluster': pending(), 'one that was accepted by hand': cluster('east') };

  for (const [name, start] of Object.entries(starts)) {
    await t.test(`does not undo the later denial of ${name}`, async (t) => {
      const hub = memoryHub([start]);
      await converge(t, hubAccept, 'east', hub, options);
      t.equal(await verdictIn(hub), 'True HubClusterAdminAccepted');
      t.strictSame((await hub.get(ManagedCluster, east)).metadata.annotations, {
        'open-cluster-management.io/automatically-accepted-on': '2030-01-01T12:00:00Z',
      });
      await setAccepted(hub, false);
      await converge(t, hubAccept, 'east', hub, options);
      t.equal(await verdictIn(hub), 'False HubClusterAdminDenied');
    });
  }

  const refused = {
    'denied before it was switched on': pending({ conditions: [condition(ACCEPTED, 'False')] }),
    'being deleted': pending({ metadata: deleting('example.com/agent') }),
  };
  for (const [name, start] of Object.entries(refused)) {
    await t.test(`leaves a cluster that is ${name}`, async (t) => {
      const hub = memoryHub([start]);
      await converge(t, hubAccept, 'east', hub, options);
      t.equal((await hub.get(ManagedCluster, east)).spec.hubAcceptsClient, false);
    });
  }
});

t.test('a newcomer gets the right access over what a namesake left behind', async (t) => {
  const hub = await acceptedHub();
  const { rules } = await hub.get(ClusterRole, role);
  await hub.patch(ClusterRole, role, { rules: [{ apiGroups: ['*'], resources: ['*'], verbs: ['*'] }] });
  hub.drop({ ...ManagedCluster, ...east });
  hub.put(cluster('east'));
  await converge(t, hubAccept, 'east', hub);
  t.strictSame((await hub.get(ClusterRole, role)).rules, rules);
  t.strictSame([accessIn(hub), await verdictIn(hub)], [FULL_ACCESS, 'True HubClusterAdminAccepted']);
});

t.test("a detach that was overtaken leaves a successor's works alone", async (t) => {
  const hub = memoryHub([cluster('east', { metadata: deleting(...HELD.finalizers) })]);
  const kube = intercepted(hub, ({ kind }, proceed) => {
    if (kind === ManagedClusterAddOn) {
      hub.drop({ ...ManagedCluster, ...east });
      for (const object of [cluster('east'), work('east', 'new')]) hub.put(object);
    }
    return proceed();
  });
  await run(hubAccept, 'east', kube);
  t.equal((await hub.list(ManifestWork)).filter((found) => !isDeleting(found)).length, 1);
});

t.test('a role exists before its binding is asked for', async (t) => {
  const hub = memoryHub([namespace('east'), cluster('east')]);
  const early = [];
  const kube = intercepted(hub, async ({ verb, kind, args: [, object] }, proceed) => {
    if (verb === 'create' && kind === ClusterRole) await turn();
    if (object?.roleRef && !(await hub.get(ClusterRole, object.roleRef))) early.push(object.metadata.name);
    return proceed();
  });
  await run(hubAccept, 'east', kube);
  t.strictSame([early, accessIn(hub)], [[], FULL_ACCESS]);
});

t.test("hubfn's own namespace is known by its label, and nothing in it is cleared", async (t) => {
  const own = namespace('east', { labels: { 'app.kubernetes.io/part-of': 'hubfn' } });
  const hub = await acceptedHub(own, work('east', 'app'));
  t.strictSame([await verdictIn(hub), accessIn(hub)], ['False ClusterNameRefused', []]);
  for (const accepted of [false, true]) {
    await setAccepted(hub, accepted);
    await converge(t, hubAccept, 'east', hub);
    t.strictSame([await verdictIn(hub), accessIn(hub)], ['False ClusterNameRefused', []], 'a denial is no way in');
  }
  await hub.delete(ManagedCluster, east);
  await converge(t, hubAccept, 'east', hub);
  t.strictSame([(await hub.list(ManagedCluster)).length, (await hub.list(ManifestWork)).length], [0, 1]);
});

t.test('a reserved name is kept by a cluster that has it, and can be freed', async (t) => {
  const hub = memoryHub([onlineCluster('kube-old'), cluster('kube-new')]);
  for (const name of ['kube-old', 'kube-new']) await converge(t, hubAccept, name, hub);
  t.equal(await verdictIn(hub, 'kube-old'), 'True HubClusterAdminAccepted');
  t.equal(await verdictIn(hub, 'kube-new'), 'False ClusterNameRefused');
  await converge(t, hubAccept, 'kube-new', hub, { settings: { reservedNames: ['kube-system'] } });
  t.equal(await verdictIn(hub, 'kube-new'), 'True HubClusterAdminAccepted');
});

t.test("a new cluster does not take over someone else's role of its name", async (t) => {
  const hub = memoryHub([cluster('east')]);
  const theirs = hub.put(objectOf(ClusterRole, role, { rules: [{ nonResourceURLs: ['/'], verbs: ['get'] }] }));
  for (const accepted of [true, false]) {
    await setAccepted(hub, accepted);
    await converge(t, hubAccept, 'east', hub);
    t.strictSame([await hub.get(ClusterRole, role), accessIn(hub).length], [theirs, 1]);
    t.equal(await verdictIn(hub), 'False ClusterNameRefused');
  }
});

t.test('the labels setting reaches the namespace, roles and bindings, and takes none away', async (t) => {
  const hub = await acceptedHub();
  await converge(t, hubAccept, 'east', hub, { settings: { labels: { team: 'blue' } } });
  await converge(t, hubAccept, 'east', hub);
  const labelled = hub.objects().filter(({ metadata }) => metadata.labels?.team === 'blue');
  t.strictSame(labelled.map(({ kind }) => kind).sort(), [
    'ClusterRole',
    'ClusterRole',
    'ClusterRole',
    'ClusterRoleBinding',
    'Namespace',
    'RoleBinding',
    'RoleBinding',
  ]);
});

t.test('cleanupResources replaces what a detach deletes, in its order, less what is not served', async (t) => {
  const cleanupResources = [
    '/v1/configmaps/ConfigMap',
    'example.com/v1/widgets/Widget',
    'work.open-cluster-management.io/v1/manifestworks',
  ];
  const hub = await acceptedHub(
    objectOf(ConfigMap, { ...inEast('first'), ...HELD }),
    work('east', 'app'),
    addon('east', 'kept'),
  );
  hub.setInstalled({ apiVersion: 'example.com/v1', kind: 'Widget' }, false);
  await hub.delete(ManagedCluster, east);
  const counts = () =>
    Promise.all(
      [ConfigMap, ManifestWork, ManagedClusterAddOn, ManagedCluster].map(async (kind) => (await hub.list(kind)).length),
    );
  await converge(t, hubAccept, 'east', hub, { settings: { cleanupResources } });
  t.strictSame(await counts(), [1, 1, 1, 1]);
  await hub.patch(ConfigMap, inEast('first'), RELEASE);
  await converge(t, hubAccept, 'east', hub, { settings: { cleanupResources } });
  t.strictSame(await counts(), [0, 0, 1, 0]);
});

t.test('settings that would be misread are refused', async (t) => {
  t.throws(() => hubAccept.configure({ cleanupResources: ['apps/v1/deployments'] }), /resource\/Kind/);
  t.throws(() => hubAccept.configure({ labels: { 'two words': 'x' } }), /label's key/);
  t.throws(() => hubAccept.configure({ labels: { [LABEL]: 'x' } }), /label's key/);
  t.throws(() => hubAccept.configure({ labels: { team: '${TEAM}' } }), /label's value/);
});

const agents = {
  online: [onlineCluster('east'), undefined],
  silent: [cluster('east'), /not reporting.*kubectl patch manifestwork app -n east /],
  denied: [
    onlineCluster('east', { spec: { hubAcceptsClient: false } }),
    /denied.*kubectl patch manifestwork app -n east /,
  ],
};
for (const [name, [start, wayOut]] of Object.entries(agents)) {
  t.test(`a stuck detach names the finalizer, with its agent ${name}`, async (t) => {
    const hub = memoryHub([start, work('east', 'app', HELD)]);
    await run(hubAccept, 'east', hub);
    await hub.delete(ManagedCluster, east);
    const result = await converge(t, hubAccept, 'east', hub);
    t.strictSame(messages(result, 'wait'), ['1 ManifestWork (app) to go, held by finalizer example.com/agent']);
    t.match(conditionOf(await hub.get(ManagedCluster, east), 'Deleting').message, /example.com\/agent/);
    t.match(messages(result, 'warning')[0] ?? 'none', wayOut ?? /^none$/);
  });
}

t.test("another controller's wording of the Deleting condition stands while it agrees", async (t) => {
  const theirs = condition('Deleting', 'False', 'ResourceRemaining');
  const hub = memoryHub([
    cluster('east', { metadata: deleting('example.com/x'), conditions: [theirs] }),
    work('east', 'app', HELD),
  ]);
  await converge(t, hubAccept, 'east', hub);
  t.strictSame(conditionOf(await hub.get(ManagedCluster, east), 'Deleting'), theirs);
  await hub.patch(ManifestWork, inEast('app'), RELEASE);
  await converge(t, hubAccept, 'east', hub);
  t.equal(await verdictIn(hub, 'east', 'Deleting'), 'True NoResource');
});

t.test('what a vanished cluster left is named by its run, and by every sweep', async (t) => {
  const hub = await acceptedHub(addon('east', 'search'));
  const surveyed = async () =>
    (await scan(hubAccept.configure(), { kube: hub, now: new Date() }, () => undefined)).warnings;
  t.strictSame(await surveyed(), []);
  hub.drop({ ...ManagedCluster, ...east });
  const warnings = messages(await converge(t, hubAccept, 'east', hub), 'warning');
  t.match(warnings, [/east is gone.*1 ManagedClusterAddOn \(search\)/]);
  t.strictSame(await surveyed(), warnings);
});
