import t from 'tap';
import { conditionOf, objectOf, timestamp } from 'hubfn';
import { scan } from '../../../eventing/controller/scan.js';
import { ManagedClusterSetBinding } from '../../../functions/_ocm/cluster-set.js';
import { AVAILABLE, ManagedCluster } from '../../../functions/_ocm/cluster.js';
import clusterProfiles from '../../../functions/cluster-profiles/index.js';
import { ClusterProfile } from '../../../functions/cluster-profiles/profile.js';
import { condition, deleting, namespace, NOW } from '../../support/fixtures.js';
import { converge, memoryHub, messages, run, written } from '../../support/memory.js';
import { bySelector, clusterSet, INVALID, member, setBinding } from '../cluster-sets/fixtures.js';

const MANAGER = 'open-cluster-management';
const inTeam = { namespace: 'team', name: 'east' };
const bound = (namespace, set, status = 'True') =>
  setBinding(namespace, set, { conditions: [condition('Bound', status)] });
const profile = (manager = MANAGER, metadata = {}) =>
  objectOf(
    ClusterProfile,
    { ...inTeam, ...metadata },
    { spec: { displayName: 'Ours', clusterManager: { name: manager } } },
  );
const hubWith = (...objects) =>
  memoryHub([namespace('team'), namespace('ops'), member('east', 'shop'), clusterSet('shop'), ...objects]);
const held = deleting('example.com/x');

const cases = [
  ['a bound set', [bound('team', 'shop')], ['team']],
  ['a set bound twice', [bound('team', 'shop'), bound('ops', 'shop')], ['ops', 'team']],
  [
    'two sets bound in one place',
    [bound('team', 'shop'), clusterSet('all', bySelector({})), bound('team', 'all')],
    ['team'],
  ],
  ['a set that is being deleted', [clusterSet('shop', undefined, [], held), bound('team', 'shop')], ['team']],
  [
    'a cluster that is not accepted',
    [member('east', 'shop', {}, { spec: { hubAcceptsClient: false } }), bound('team', 'shop')],
    ['team'],
  ],
  ['a binding that is not Bound', [bound('team', 'shop', 'False'), profile()], []],
  ['a binding whose set is gone', [bound('team', 'gone'), profile()], []],
  ['a cluster that has left', [member('east', 'depot'), bound('team', 'shop'), profile()], []],
  [
    'a cluster that is being deleted',
    [member('east', 'shop', {}, { metadata: held }), bound('team', 'shop'), profile()],
    [],
  ],
  ['an invalid selector', [clusterSet('shop', INVALID), bound('team', 'shop'), profile()], ['team']],
  ['an invalid selector that is bound elsewhere', [clusterSet('shop', INVALID), bound('ops', 'shop'), profile()], []],
  [
    'terminating namespaces',
    [namespace('team', held), namespace('ops', held), bound('ops', 'shop'), profile()],
    ['team'],
  ],
];
for (const [name, objects, want] of cases) {
  t.test(`with ${name}, there are profiles in: ${want.join(', ') || 'none'}`, async (t) => {
    const hub = hubWith(...objects);
    let due = 0;
    await scan(clusterProfiles.configure(), { kube: hub, now: NOW }, ({ changes }) => (due += changes.length));
    const writes = written(await converge(t, clusterProfiles, 'east', hub));
    t.strictSame(
      (await hub.list(ClusterProfile)).map(({ metadata }) => metadata.namespace),
      want,
    );
    t.equal(due > 0, writes.length > 0, 'a sweep agrees');
  });
}

t.test('a sweep finds the profile of a cluster that is gone', async (t) => {
  const kube = memoryHub([namespace('team'), profile()]);
  const found = [];
  await scan(clusterProfiles.configure(), { kube, now: NOW }, ({ changes }) =>
    found.push(...changes.map(({ type }) => type)),
  );
  t.strictSame(found, ['delete']);
});

t.test("another manager's profile is reported and left, whatever its labels, and the others go ahead", async (t) => {
  const hub = hubWith(bound('team', 'shop'), bound('ops', 'shop'));
  const theirs = hub.put(profile('fleet', { labels: { 'x-k8s.io/cluster-manager': MANAGER } }));
  const result = await converge(t, clusterProfiles, 'east', hub);
  t.match(messages(result, 'warning'), [/team\/east is managed by fleet/]);
  t.strictSame(written(result), ['create ClusterProfile ops/east']);
  await hub.delete(ManagedClusterSetBinding, { namespace: 'team', name: 'shop' });
  await converge(t, clusterProfiles, 'east', hub);
  t.strictSame(await hub.get(ClusterProfile, inTeam), theirs);
});

t.test('a profile repeats its cluster, and keeps what others wrote', async (t) => {
  const clusterClaims = [{ name: 'z', value: '1' }, { name: 'empty' }, { name: 'a', value: '2' }];
  const parts = {
    conditions: [condition(AVAILABLE, 'False', 'Down')],
    status: { version: { kubernetes: 'v1.34.0' }, clusterClaims },
  };
  const others = { accessProviders: [{ name: 'proxy' }], conditions: [condition('Joined', 'True')] };
  const hub = hubWith(member('east', 'shop', {}, parts), bound('team', 'shop'), {
    ...profile(MANAGER, { labels: { a: 'b' } }),
    status: others,
  });
  await converge(t, clusterProfiles, 'east', hub);

  const found = await hub.get(ClusterProfile, inTeam);
  t.strictSame(found.metadata.labels, {
    a: 'b',
    'x-k8s.io/cluster-manager': MANAGER,
    'multicluster.x-k8s.io/clusterset': 'shop',
    'open-cluster-management.io/cluster-name': 'east',
  });
  t.strictSame(found.status, {
    ...others,
    version: { kubernetes: 'v1.34.0' },
    properties: [clusterClaims[0], clusterClaims[2]],
    conditions: [...others.conditions, condition('ControlPlaneHealthy', 'False', 'Down', NOW)],
  });
  t.strictSame(
    [found.spec.displayName, conditionOf(found, 'ControlPlaneHealthy').lastTransitionTime],
    ['Ours', timestamp(NOW)],
  );

  const report = (status) => hub.patch(ManagedCluster, inTeam, { status }, { subresource: 'status' });
  await report({ allocatable: { cpu: '8' } });
  t.strictSame(written(await run(clusterProfiles, 'east', hub)), [], 'a field that it does not repeat causes no write');
  await report({ clusterClaims: null });
  await converge(t, clusterProfiles, 'east', hub);
  t.strictSame((await hub.get(ClusterProfile, inTeam)).status.properties, []);
});
