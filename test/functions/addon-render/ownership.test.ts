import t from 'tap';
import { isDeleting, objectOf } from 'hubfn';
import { RoleBinding, Secret } from 'hubfn/kinds';
import { KlusterletAddonConfig } from '../../../functions/_ocm/addon-config.js';
import { ManagedClusterAddOn } from '../../../functions/_ocm/addon.js';
import { ManagedCluster } from '../../../functions/_ocm/cluster.js';
import { CLEANUP_PRIORITY, ManifestWork } from '../../../functions/_ocm/work.js';
import addonRender from '../../../functions/addon-render/index.js';
import { inEast, namesOf, PAUSED } from '../../support/addons.js';
import { addon, addonConfig, cluster, work } from '../../support/fixtures.js';
import { converge, messages, run, written } from '../../support/memory.js';
import { intercepted } from '../../support/runtime.js';
import { manager } from '../addon-enable/support.js';
import { freshHub, installedHub, pullSecret, workName, worksIn } from './support.js';

const east = { name: 'east' };
const settings = { imagePullSecret: { namespace: 'ocm', name: 'pull' } };
const deny = (hub) => hub.patch(ManagedCluster, east, { spec: { hubAcceptsClient: false } });
const rotate = (hub) => hub.patch(Secret, settings.imagePullSecret, { data: { '.dockerconfigjson': btoa('newer') } });
const withSecret = () => installedHub({ settings, others: [pullSecret('ocm', 'pull')] });

for (const unaccepted of [cluster('east', { spec: { hubAcceptsClient: false } }), cluster('kube-system')]) {
  t.test(`${unaccepted.metadata.name}, which is not accepted, gets nothing`, async (t) => {
    const result = await run(addonRender, unaccepted.metadata.name, freshHub({ cluster: unaccepted }));
    t.strictSame([written(result), messages(result, 'wait')], [[], ['the cluster to be accepted']]);
  });
}

const states = {
  'at rest': () => undefined,
  paused: (hub) => hub.patch(KlusterletAddonConfig, inEast('east'), { metadata: PAUSED }),
  'being torn down': (hub) => hub.delete(KlusterletAddonConfig, inEast('east')),
};
for (const [name, enter] of Object.entries(states)) {
  t.test(`a denied cluster that is ${name} loses its add-ons' bindings, and gets no newer secret`, async (t) => {
    const hub = await withSecret();
    const operator = await hub.get(ManifestWork, workName('operator'));
    for (const step of [enter, deny, rotate]) await step(hub);
    await converge(t, addonRender, 'east', hub, { settings });
    t.strictSame([await hub.list(RoleBinding), await hub.get(ManifestWork, workName('operator'))], [[], operator]);
  });
}

t.test('a denial and a rotation that both come during a run leak nothing', async (t) => {
  const hub = await withSecret();
  const kube = intercepted(hub, async ({ kind }, proceed) => {
    if (kind === Secret) for (const step of [deny, rotate]) await step(hub);
    return proceed();
  });
  await run(addonRender, 'east', kube, { settings });
  t.notMatch(JSON.stringify(await hub.list(ManifestWork)), btoa('newer'));
});

const foreign = [
  addon('east', 'search-collector'),
  work('east', 'east-klusterlet-addon-search'),
  work('east', 'east-klusterlet-addon-operator'),
  objectOf(RoleBinding, inEast('east-search-v2'), { roleRef: { kind: 'ClusterRole', name: 'view' } }),
];
for (const object of foreign) {
  t.test(`someone else's ${object.kind} ${object.metadata.name} outlasts all, unchanged`, async (t) => {
    const hub = freshHub();
    const theirs = hub.put(object);
    t.match(messages(await converge(t, addonRender, 'east', hub), 'warning'), [/is left alone/]);
    hub.put({ ...(await hub.get(KlusterletAddonConfig, inEast('east'))), spec: addonConfig('east').spec });
    await converge(t, addonRender, 'east', hub);
    await hub.delete(ManagedCluster, east);
    await converge(t, addonRender, 'east', hub);
    t.strictSame(hub.peek({ ...object, ...object.metadata }), theirs);
  });
}

const hubs = [
  [manager('search-collector', undefined), false],
  [manager('cluster-proxy', 'Manual'), false],
  [manager('search-collector', 'Manual'), true],
  [manager('cluster-proxy', 'Placements'), true],
  [manager('config-policy-controller', undefined), true],
];
for (const [sign, current] of hubs) {
  const { metadata, spec } = sign;
  t.test(
    `${metadata.name} with strategy ${spec.installStrategy.type} shows ${current ? 'a later' : 'no later'} hub`,
    async (t) => {
      const result = await converge(t, addonRender, 'east', freshHub({ others: [sign] }));
      t.strictSame(
        [written(result).length === 0, /addon-enable/.test(messages(result, 'warning').join())],
        [current, current],
      );
    },
  );
}

t.test('on a later hub it deletes no config that it never held, but tears down what it rendered', async (t) => {
  const sign = manager('config-policy-controller', 'Manual');
  const [untouched, rendered] = [
    freshHub({ cluster: cluster('east', { metadata: { finalizers: ['a/b'] } }) }),
    await installedHub(),
  ];
  for (const hub of [untouched, rendered]) {
    hub.put(sign);
    await hub.delete(ManagedCluster, east);
    await converge(t, addonRender, 'east', hub);
  }
  t.strictSame((await untouched.list(KlusterletAddonConfig)).map(isDeleting), [false]);
  t.ok(isDeleting(await rendered.get(ManifestWork, workName('search'))));
});

t.test('a setting lets it render on a later hub', async (t) => {
  const hub = freshHub({ others: [manager('cluster-proxy', 'Placements')] });
  await converge(t, addonRender, 'east', hub, { settings: { renderOnCurrentHub: true } });
  t.strictSame(await namesOf(hub, ManagedClusterAddOn), ['search-collector', 'work-manager']);
});

t.test("the works carry the teardown's order for OCM's controller, and older ones get it in a teardown", async (t) => {
  const hub = await installedHub();
  const priorities = async () =>
    (await hub.list(ManifestWork)).map(({ metadata }) => metadata.annotations?.[CLEANUP_PRIORITY]);
  t.strictSame(await worksIn(hub), ['crds', 'operator', 'search', 'workmgr']);
  t.strictSame(await priorities(), ['100', '50', undefined, undefined]);
  await hub.patch(ManifestWork, workName('crds'), { metadata: { annotations: null } });
  t.strictSame((await converge(t, addonRender, 'east', hub)).writes, [], 'an upgrade rewrites no work for it');
  await hub.delete(KlusterletAddonConfig, { namespace: 'east', name: 'east' });
  await converge(t, addonRender, 'east', hub);
  t.strictSame((await priorities()).slice(0, 2), ['100', '50']);
});
