import t from 'tap';
import { KlusterletAddonConfig } from '../../../functions/_ocm/addon-config.js';
import { ManagedClusterAddOn } from '../../../functions/_ocm/addon.js';
import { AVAILABLE, ManagedCluster } from '../../../functions/_ocm/cluster.js';
import addonLabel from '../../../functions/addon-label/index.js';
import { addon, addonConfig, cluster, condition, deleting, work } from '../../support/fixtures.js';
import { converge, memoryHub, messages, run, written } from '../../support/memory.js';

const intent = (...addons) =>
  Object.fromEntries(addons.map((name) => [`${name}.addon.open-cluster-management.io`, 'true']));
const health = (addons) =>
  Object.fromEntries(
    Object.entries(addons).map(([name, value]) => [`feature.open-cluster-management.io/addon-${name}`, value]),
  );

const GRC = intent('policycontroller', 'workmanager');
const ALL = [
  'applicationManager',
  'certPolicyController',
  'iamPolicyController',
  'policyController',
  'searchCollector',
];
const paused = { annotations: { 'klusterletaddonconfig-pause': 'True' } };
const terminating = deleting('example.com/hold');
const config = (enabled, metadata = {}) => addonConfig('east', enabled, { metadata });
const reported = [condition(AVAILABLE, 'False')];

const cases = [
  {
    name: 'GRC switched on is labelled, on a cluster without labels',
    others: [config(['policyController'])],
    want: GRC,
  },
  {
    name: 'every add-on has its label',
    others: [config(ALL)],
    want: intent(
      'applicationmanager',
      'certpolicycontroller',
      'iampolicycontroller',
      'policycontroller',
      'searchcollector',
      'workmanager',
    ),
  },
  {
    name: 'GRC switched off removes the label and keeps others',
    labels: { ...GRC, team: 'blue' },
    others: [config([])],
    want: { ...intent('workmanager'), team: 'blue' },
  },
  {
    name: 'a hand-edited label is corrected',
    labels: { 'policycontroller.addon.open-cluster-management.io': 'false' },
    others: [config(['policyController'])],
    want: GRC,
  },
  { name: 'a pause leaves the labels alone', labels: GRC, others: [config(['searchCollector'], paused)], want: GRC },
  {
    name: 'a terminating config keeps them while its works remain',
    labels: GRC,
    others: [config(ALL, terminating), work('east', 'east-klusterlet-addon-crds')],
    want: GRC,
  },
  {
    name: 'and loses them once they are gone, paused or not',
    labels: GRC,
    others: [config(ALL, { ...terminating, ...paused }), work('east', 'app')],
    want: {},
  },
  { name: 'a config that vanished takes its labels with it', labels: GRC, want: {} },
  { name: 'a config of another name does not count', others: [config(ALL, { name: 'other' })], want: {} },
  { name: 'a missing CRD is not a missing config', labels: GRC, uninstalled: KlusterletAddonConfig, want: GRC },
  {
    name: "each add-on's health is labelled",
    conditions: reported,
    others: [
      addon('east', 'a', { available: 'True' }),
      addon('east', 'b', { available: 'False' }),
      addon('east', 'c', { available: 'Unknown' }),
      addon('east', 'd'),
      addon('west', 'e'),
    ],
    want: health({ a: 'available', b: 'unhealthy', c: 'unreachable', d: 'unreachable' }),
  },
  {
    name: 'health labels without a live add-on go',
    conditions: reported,
    labels: health({ gone: 'available', leaving: 'available' }),
    others: [addon('east', 'leaving', { metadata: terminating })],
    want: {},
  },
  {
    name: 'intent and health are set together',
    conditions: reported,
    others: [config(['policyController']), addon('east', 'a')],
    want: { ...GRC, ...health({ a: 'unreachable' }) },
  },
  { name: 'no health before the cluster has reported', others: [addon('east', 'a')], want: {} },
  {
    name: 'no health changes on a terminating cluster',
    conditions: reported,
    metadata: terminating,
    labels: health({ gone: 'available' }),
    want: health({ gone: 'available' }),
  },
  {
    name: 'a missing CRD is not a missing add-on',
    conditions: reported,
    labels: health({ a: 'available' }),
    uninstalled: ManagedClusterAddOn,
    want: health({ a: 'available' }),
  },
];
for (const { name, labels, metadata, conditions, others = [], uninstalled, want } of cases) {
  t.test(name, async (t) => {
    const hub = memoryHub([cluster('east', { metadata: { labels, ...metadata }, conditions }), ...others]);
    if (uninstalled) hub.setInstalled(uninstalled, false);
    await converge(t, addonLabel, 'east', hub);
    t.strictSame((await hub.get(ManagedCluster, { name: 'east' })).metadata.labels ?? {}, want);
  });
}

t.test('an add-on name too long for a label is reported, and blocks no other', async (t) => {
  const [fits, tooLong] = ['a'.repeat(57), 'b'.repeat(58)];
  const hub = memoryHub([cluster('east', { conditions: reported }), addon('east', fits), addon('east', tooLong)]);
  const result = await converge(t, addonLabel, 'east', hub);
  t.strictSame((await hub.get(ManagedCluster, { name: 'east' })).metadata.labels, health({ [fits]: 'unreachable' }));
  t.match(messages(result, 'warning'), [`east/${tooLong}`]);
});

t.test('a config without a cluster writes nothing', async (t) => {
  const result = await run(addonLabel, 'east', memoryHub([config(ALL, terminating)]));
  t.strictSame([written(result), result.errors], [[], []]);
});
