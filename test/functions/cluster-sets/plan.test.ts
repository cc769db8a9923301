import t from 'tap';
import { conditionOf, secondsAfter, timestamp } from 'hubfn';
import { scan } from '../../../eventing/controller/scan.js';
import { CLUSTER_SET_LABEL, ManagedClusterSet, ManagedClusterSetBinding } from '../../../functions/_ocm/cluster-set.js';
import { ManagedCluster } from '../../../functions/_ocm/cluster.js';
import clusterSets from '../../../functions/cluster-sets/index.js';
import { ago, cluster, condition, deleting, NOW } from '../../support/fixtures.js';
import { converge, memoryHub, messages, run, written } from '../../support/memory.js';
import { changed, names, running, TICK } from '../../support/runtime.js';
import { bySelector, clusterSet, INVALID, member, setBinding } from './fixtures.js';

const COUNT = 'ManagedClusterSet/*';
const east = { name: 'east' };
const emptiness = async (hub, name) => {
  const { status, reason, message } = conditionOf(await hub.get(ManagedClusterSet, { name }), 'ClusterSetEmpty');
  return `${status} ${reason}: ${message}`;
};
const entriesIn = async (hub) =>
  (await hub.get(ManagedCluster, east)).status.managedNamespaces?.map(
    ({ clusterSet, name }) => `${clusterSet}/${name}`,
  );
const where = (key, operator, ...values) => bySelector({ matchExpressions: [{ key, operator, values }] });

const FLEET = [
  member('east', 'shop', { region: 'east', tier: '' }),
  member('west', 'shop', { region: 'west' }, { spec: { hubAcceptsClient: false } }),
  cluster('leaving', { metadata: deleting('example.com/agent') }),
];
const selections = [
  ['its own label, by default', undefined, 2],
  ['its own label, whatever selector is beside it', { ...INVALID, selectorType: 'ExclusiveClusterSetLabel' }, 2],
  ['an empty selector', bySelector({}), 3],
  ['no selector', bySelector(undefined), 0],
  ['all of its labels', bySelector({ matchLabels: { region: 'west', tier: '' } }), 0],
  ['an empty value', bySelector({ matchLabels: { tier: '' } }), 1],
  ['In', where('region', 'In', 'east', 'north'), 1],
  ['NotIn, which takes those without the key', where('region', 'NotIn', 'east'), 2],
  ['Exists', where('region', 'Exists'), 2],
  ['DoesNotExist', where('region', 'DoesNotExist'), 1],
];
for (const [name, selector, count] of selections) {
  t.test(`a set counts by ${name}`, async (t) => {
    const hub = memoryHub([...FLEET, clusterSet('shop', selector)]);
    await converge(t, clusterSets, COUNT, hub);
    t.equal(
      await emptiness(hub, 'shop'),
      count
        ? `False ClustersSelected: ${count} ManagedClusters selected`
        : 'True NoClusterMatched: No ManagedCluster selected',
    );
  });
}

t.test('an invalid selector concerns its own set alone, and takes nothing away', async (t) => {
  const status = { managedNamespaces: [{ clusterSet: 'broken', name: 'kept' }] };
  const hub = memoryHub([
    member('east', 'shop', {}, { status }),
    clusterSet('broken', INVALID, ['new']),
    clusterSet('shop', undefined, ['web']),
  ]);
  t.match(messages(await converge(t, clusterSets, COUNT, hub), 'warning'), [/ManagedClusterSet broken: .*"Equals"/]);
  t.match(await emptiness(hub, 'broken'), /^Unknown InvalidSelector: .*"Equals" on region/);
  t.match(await emptiness(hub, 'shop'), /1 ManagedClusters/);
  await converge(t, clusterSets, 'east', hub);
  t.strictSame(await entriesIn(hub), ['broken/kept', 'shop/web']);
});

t.test('a set that is being deleted is not counted, gives no namespace, and is still bound', async (t) => {
  const hub = memoryHub([
    ...FLEET,
    clusterSet('shop', undefined, ['web'], deleting('example.com/x')),
    setBinding('team', 'shop'),
  ]);
  for (const key of [COUNT, 'east']) t.strictSame(written(await run(clusterSets, key, hub)), []);
  const bound = async () => {
    await converge(t, clusterSets, 'ManagedClusterSetBinding/team/shop', hub);
    const { status, reason, message } = conditionOf((await hub.list(ManagedClusterSetBinding))[0], 'Bound');
    return [status, reason, message];
  };
  t.strictSame(await bound(), ['True', 'ClusterSetBound', '']);
  hub.drop({ ...ManagedClusterSet, name: 'shop' });
  t.strictSame(await bound(), ['False', 'ClusterSetNotFound', '']);
});

t.test("managed namespaces are in order, keep the agent's reports, and are repaired", async (t) => {
  const reported = { clusterSet: 'a', name: 'web', conditions: [condition('NamespaceAvailable', 'True')] };
  const status = { managedNamespaces: [{ clusterSet: 'by-hand', name: 'x' }, reported] };
  const hub = memoryHub([
    member('east', 'a', {}, { status }),
    clusterSet('a-b', bySelector({}), ['web']),
    clusterSet('a', undefined, ['web', 'db']),
  ]);
  await converge(t, clusterSets, 'east', hub);
  t.strictSame(await entriesIn(hub), ['a/db', 'a/web', 'a-b/web']);
  t.strictSame((await hub.get(ManagedCluster, east)).status.managedNamespaces[1], reported);

  await hub.patch(ManagedCluster, east, { metadata: { labels: { [CLUSTER_SET_LABEL]: null } } });
  await hub.delete(ManagedClusterSet, { name: 'a-b' });
  await converge(t, clusterSets, 'east', hub);
  t.equal(await entriesIn(hub), undefined);
});

t.test('the sets default and global', async (t) => {
  const WANTED = [{ selectorType: 'ExclusiveClusterSetLabel' }, bySelector({})];
  const narrow = bySelector({ matchLabels: { a: 'b' } });
  const frozen = { annotations: { 'cluster.open-cluster-management.io/autoupdate': 'false' } };
  const cases = [
    ['are made on an empty hub', [], {}, WANTED],
    ['are put back whole', [clusterSet('default', narrow), clusterSet('global', narrow)], {}, WANTED],
    ['get back an empty selector', [clusterSet('global', bySelector(undefined))], {}, WANTED],
    ['are left when annotated', [clusterSet('global', narrow, [], frozen)], {}, [WANTED[0], narrow]],
    ['are ordinary with the setting off', [clusterSet('global', narrow)], { defaultSets: false }, [narrow]],
  ];
  for (const [name, objects, settings, want] of cases) {
    const hub = memoryHub(objects);
    await running(clusterSets.configure(settings), hub).dispatch(TICK);
    t.strictSame(
      (await hub.list(ManagedClusterSet)).map(({ spec }) => spec.clusterSelector),
      want,
      name,
    );
  }
});

t.test('a burst of joins shares its lists, however many sets there are', async (t) => {
  const hub = memoryHub(names(40, 's').map((name) => clusterSet(name, bySelector({}))));
  const { dispatch, calls } = running(clusterSets.configure(), hub);
  await Promise.all(names(200).map((name) => (hub.put(cluster(name)), dispatch(changed(ManagedCluster, name, 'add')))));
  t.match(await emptiness(hub, 's0039'), /: 200 Man/);
  t.ok(calls.filter((call) => call === 'list ManagedCluster').length <= 3);
});

t.test('counting rests after a write, so that a count that keeps moving is no failure', async (t) => {
  const managedFields = [{ time: timestamp(ago(1)), fieldsV1: { 'f:status': {} } }];
  const hub = memoryHub([...FLEET, clusterSet('shop', undefined, [], { managedFields })]);
  const resting = await run(clusterSets, COUNT, hub);
  t.strictSame([written(resting), resting.requeueAt], [[], secondsAfter(NOW, 1)]);
  t.strictSame(written(await run(clusterSets, COUNT, hub, { now: resting.requeueAt })), [
    'patch ManagedClusterSet shop',
  ]);
});

t.test('a sweep looks at a set no more often for a larger fleet', async (t) => {
  async function looksWith(clusters) {
    let looks = 0;
    const set = clusterSet('shop', undefined, ['web']);
    const spec = new Proxy(set.spec, { get: (target, field) => (looks++, target[field]) });
    const hub = memoryHub([{ ...set, spec }, ...names(clusters).map((name) => member(name, 'shop'))]);
    let due = 0;
    await scan(
      clusterSets.configure({ defaultSets: false }),
      { kube: hub, now: NOW },
      ({ changes }) => (due += changes.length),
    );
    t.equal(due, clusters + 1);
    return looks;
  }
  t.equal(await looksWith(100), await looksWith(10));
});
