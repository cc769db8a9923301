import t from 'tap';
import { ConfigMap, Namespace, Secret } from 'hubfn/kinds';
import { refTo } from '../../../eventing/kube/objects.js';
import { route } from '../../../eventing/controller/routing.js';
import { ADDON_CLEANUP_FINALIZER, KlusterletAddonConfig } from '../../../functions/_ocm/addon-config.js';
import { ClusterManagementAddOn, ManagedClusterAddOn } from '../../../functions/_ocm/addon.js';
import { ManagedCluster } from '../../../functions/_ocm/cluster.js';
import addonEnable from '../../../functions/addon-enable/index.js';
import { inEast, namesOf, PAUSED, spyOn } from '../../support/addons.js';
import { addon, addonConfig, deleting } from '../../support/fixtures.js';
import { converge, messages, run, written } from '../../support/memory.js';
import { ALL, ALL_ADDONS, HOSTED, hubWith, manager, mirrors } from './support.js';

const NS = 'open-cluster-management-agent-addon';
const HOST = 'addon.open-cluster-management.io/hosting-cluster-name';
const existing = (...names) => names.map((name) => addon('east', name));
const search = ['search-collector'];

t.test('a fresh cluster costs six writes and five reads, and three more to check its inputs', async (t) => {
  const kube = spyOn(hubWith());
  const result = await run(addonEnable, 'east', kube);
  t.strictSame(written(result), [
    'patch KlusterletAddonConfig east/east',
    ...ALL_ADDONS.map((name) => `create ManagedClusterAddOn east/${name}`),
  ]);
  const pass = [
    'get KlusterletAddonConfig east/east',
    'get ManagedCluster east',
    'list ManagedClusterAddOn east',
    'list ClusterManagementAddOn',
    'get Secret east/east-install-config',
  ];
  t.strictSame(kube.reads, [...pass, pass[1], pass[3], pass[4]]);
});

for (const { name, want, gone, ...parts } of [
  {
    name: 'the policy switch stands for two add-ons',
    config: addonConfig('east', ['policyController']),
    want: ['config-policy-controller', 'governance-policy-framework'],
  },
  {
    name: 'a switched-off add-on goes, whoever made it',
    config: addonConfig('east'),
    others: existing(...ALL_ADDONS),
    want: [],
  },
  {
    name: 'iam-policy-controller goes even when switched on',
    config: addonConfig('east', ['iamPolicyController']),
    others: existing('iam-policy-controller'),
    want: [],
  },
  {
    name: 'other add-ons are never touched',
    config: addonConfig('east'),
    others: existing('custom', 'policy-controller', 'work-manager'),
    want: ['custom', 'policy-controller', 'work-manager'],
  },
  {
    name: 'what Placements install is neither created nor deleted',
    config: addonConfig('east', ['applicationManager']),
    others: [
      ...existing('iam-policy-controller', ...search),
      ...['application-manager', 'iam-policy-controller', ...search].map((name) => manager(name, 'Placements')),
    ],
    want: ['iam-policy-controller', ...search],
  },
  {
    name: 'a manual install strategy is no obstacle',
    others: [manager('search-collector', 'Manual')],
    want: ALL_ADDONS,
  },
  {
    name: 'a pause changes no add-on',
    config: addonConfig('east', ['applicationManager'], { metadata: PAUSED }),
    others: existing(...search),
    want: search,
  },
  { name: 'a missing config deletes no add-on', config: null, others: existing(...search), want: search },
  {
    name: 'a missing cluster deletes no add-on',
    gone: true,
    config: addonConfig('east'),
    others: existing(...search),
    want: search,
  },
  {
    name: 'a cluster that is being deleted gains and loses no add-on',
    metadata: deleting('example.com/other'),
    config: addonConfig('east', ['applicationManager']),
    others: existing(...search),
    want: search,
  },
]) {
  t.test(name, async (t) => {
    const hub = hubWith(parts);
    if (gone) hub.drop(refTo(ManagedCluster, { name: 'east' }));
    await converge(t, addonEnable, 'east', hub);
    t.strictSame(await namesOf(hub, ManagedClusterAddOn), want);
  });
}

t.test('nothing is deleted while the ClusterManagementAddOns cannot be read', async (t) => {
  const hub = hubWith({ config: addonConfig('east'), others: existing(...search) });
  const failing = await run(addonEnable, 'east', spyOn(hub, ClusterManagementAddOn));
  hub.setInstalled(ClusterManagementAddOn, false);
  const uninstalled = await run(addonEnable, 'east', hub);
  t.match([failing.errors, uninstalled.errors], [[{ message: 'unreadable' }], [{ name: 'KindMissingError' }]]);
  t.strictSame(await namesOf(hub, ManagedClusterAddOn), search);
});

const placesIn = async (hub) =>
  (await hub.list(ManagedClusterAddOn)).map(({ metadata, spec }) => [
    spec.installNamespace,
    metadata.annotations?.[HOST],
  ]);
const [atHome, onHost] = [
  [NS, undefined],
  ['klusterlet-east', 'host'],
];

t.test('hostable add-ons are hosted, also when they have values', async (t) => {
  const hub = hubWith({ metadata: { annotations: { ...HOSTED, ...mirrors(['', 'm.example']) } } });
  await converge(t, addonEnable, 'east', hub);
  t.strictSame(await placesIn(hub), [atHome, onHost, onHost, onHost, atHome]);
});

for (const key of Object.keys(HOSTED)) {
  t.test(`hosted mode needs ${key}, and converts no add-on later`, async (t) => {
    const hub = hubWith({ metadata: { annotations: { ...HOSTED, [key]: '' } } });
    await converge(t, addonEnable, 'east', hub);
    await hub.patch(ManagedCluster, { name: 'east' }, { metadata: { annotations: HOSTED } });
    await converge(t, addonEnable, 'east', hub);
    t.strictSame(await placesIn(hub), Array(5).fill(atHome));
  });
}

const ASKS = { 'agent.open-cluster-management.io/create-with-default-klusterletaddonconfig': 'True' };
const provisioner = (kind) => ({ 'cluster.open-cluster-management.io/provisioner': `east.pool.${kind}/v1` });
const CLAIMED = provisioner('ClusterClaim.hive.openshift.io');

for (const { name, annotations, metadata, on, extra } of [
  { name: 'is hosted, before all else', annotations: { ...HOSTED, ...CLAIMED, ...ASKS }, on: ['policyController'] },
  { name: 'was claimed', annotations: CLAIMED, on: ALL, extra: { clusterLabels: { vendor: 'OpenShift' } } },
  {
    name: 'comes from a HypershiftDeployment',
    annotations: { ...provisioner('HypershiftDeployment.cluster.open-cluster-management.io'), ...ASKS },
    on: ['certPolicyController', 'policyController'],
  },
  { name: 'asks for one', annotations: ASKS, on: ALL },
  { name: 'is none of these', annotations: provisioner('ClusterDeployment.hive.openshift.io') },
  {
    name: 'opts out',
    annotations: { ...ASKS, 'addon.open-cluster-management.io/disable-automatic-installation': 'true' },
  },
  { name: 'is being deleted', annotations: ASKS, metadata: deleting('example.com/other') },
]) {
  t.test(`a cluster that ${name} gets ${on ? 'its' : 'no'} default config`, async (t) => {
    const hub = hubWith({ metadata: { annotations, ...metadata }, config: null });
    await converge(t, addonEnable, 'east', hub);
    const switches = [...ALL, 'iamPolicyController'].map((addon) => [addon, { enabled: on?.includes(addon) }]);
    t.strictSame(
      (await hub.get(KlusterletAddonConfig, inEast('east')))?.spec,
      on && {
        clusterName: 'east',
        clusterNamespace: 'east',
        proxyConfig: {},
        ...Object.fromEntries(switches),
        ...extra,
      },
    );
  });
}

t.test('a default config waits for its namespace', async (t) => {
  const hub = hubWith({ metadata: { annotations: ASKS }, config: null });
  hub.drop(refTo(Namespace, { name: 'east' }));
  t.strictSame(messages(await converge(t, addonEnable, 'east', hub), 'wait'), ['namespace east to be created']);
});

for (const [kind, name, settings, want] of [
  [ManagedClusterAddOn, inEast('iam-policy-controller'), {}, ['east']],
  [ManagedClusterAddOn, inEast('work-manager'), {}, []],
  [KlusterletAddonConfig, inEast('other'), {}, []],
  [ClusterManagementAddOn, { name: 'search-collector' }, {}, 'all'],
  [ClusterManagementAddOn, { name: 'other' }, {}, []],
  [ConfigMap, { namespace: 'ocm', name: 'images' }, {}, 'all'],
  [Secret, inEast('east-install-config'), {}, []],
  [Secret, inEast('east-install-config'), { watchInstallConfig: true }, ['east']],
  [Secret, inEast('west-install-config'), { watchInstallConfig: true }, []],
]) {
  const event = { type: 'object', verb: 'add', ref: refTo(kind, name) };
  t.strictSame(route(addonEnable.configure(settings), event), want, `routes ${kind.kind} ${name.name}`);
}

t.test(
  'a cluster that is not accepted gets no add-on and no new values, but a switch still turns one off',
  async (t) => {
    const spec = {
      proxyConfig: { httpProxy: 'http://p' },
      searchCollector: { enabled: true, proxyPolicy: 'CustomProxy' },
    };
    const config = addonConfig('east', ['policyController'], { spec });
    const hub = hubWith({ config, others: existing('search-collector', 'application-manager') });
    await hub.patch(ManagedCluster, { name: 'east' }, { spec: { hubAcceptsClient: false } });
    const result = await converge(t, addonEnable, 'east', hub);
    t.strictSame(
      written(result).filter((write) => write.includes('AddOn ')),
      ['delete ManagedClusterAddOn east/application-manager'],
    );
    t.strictSame(messages(result, 'wait'), ['the cluster to be accepted']);
  },
);

t.test('an add-on that another controls is left alone, and one that the add-on manager owns is not', async (t) => {
  const ownedBy = (name, kind) =>
    addon('east', name, {
      metadata: { ownerReferences: [{ apiVersion: 'example.com/v1', kind, name, controller: true }] },
    });
  const others = [ownedBy('search-collector', 'Bundle'), ownedBy('application-manager', 'ClusterManagementAddOn')];
  const hub = hubWith({ config: addonConfig('east'), others });
  t.match(messages(await converge(t, addonEnable, 'east', hub), 'note'), [/Bundle search-collector controls it/]);
  t.strictSame(await namesOf(hub, ManagedClusterAddOn), search);
});

for (const kind of [ManagedCluster, KlusterletAddonConfig]) {
  t.test(`the finalizer that addon-render left does not hold a deleted ${kind.kind}`, async (t) => {
    const metadata = { finalizers: [ADDON_CLEANUP_FINALIZER] };
    const hub = hubWith({ metadata, config: addonConfig('east', [], { metadata }) });
    await hub.delete(kind, inEast('east'));
    await converge(t, addonEnable, 'east', hub);
    t.strictSame([await hub.list(kind), hub.objects().filter(({ metadata }) => metadata.finalizers)], [[], []]);
  });
}
