import t from 'tap';
import { conditionOf } from 'hubfn';
import { ManagedClusterSet, ManagedClusterSetBinding } from '../../../functions/_ocm/cluster-set.js';
import { ManagedCluster } from '../../../functions/_ocm/cluster.js';
import clusterSets from '../../../functions/cluster-sets/index.js';
import { eventually } from '../../support/processes.js';
import { deploy, kindsOf, NEEDS_HUB, realHub } from '../../support/real.js';
import { names } from '../../support/runtime.js';
import { bySelector, clusterSet, member, setBinding } from './fixtures.js';

const global = { name: 'global' };

t.test('cluster-sets on a real API server, under its own account', NEEDS_HUB, async (t) => {
  const hub = await realHub(t, kindsOf(clusterSets.configure()));
  const { kube } = hub;
  const fn = await deploy(t, hub, clusterSets);
  const counted = (name, count) =>
    eventually(`${name} to count ${count}`, async () => {
      const set = await kube.get(ManagedClusterSet, { name });
      return conditionOf(set, 'ClusterSetEmpty')?.message === `${count} ManagedClusters selected`;
    });

  await hub.add(clusterSet('shop', undefined, ['web']), setBinding('team', 'shop'));
  t.equal(await fn.send('add', ManagedClusterSet, { name: 'shop' }), 204);
  t.strictSame(
    (await kube.list(ManagedClusterSet)).map(({ metadata }) => metadata.name),
    ['default', 'global', 'shop'],
  );
  t.equal(conditionOf((await kube.list(ManagedClusterSetBinding))[0], 'Bound').status, 'True');

  const joins = names(40);
  const answers = [];
  for (const name of joins) {
    await hub.add(member(name, 'shop'));
    answers.push(fn.send('add', ManagedCluster, { name }));
  }
  t.strictSame(new Set(await Promise.all(answers)), new Set([204]));
  await Promise.all([counted('shop', 40), counted('global', 40)]);
  t.match(await kube.get(ManagedCluster, { name: joins[0] }), {
    status: { managedNamespaces: [{ clusterSet: 'shop', name: 'web' }] },
  });
  const counts = fn.requests().filter(({ verb, objectRef }) => verb === 'patch' && objectRef.name === 'global');
  t.ok(counts.length < joins.length, 'joins share writes');

  await kube.patch(ManagedClusterSet, global, { spec: { clusterSelector: { labelSelector: null } } });
  await fn.send('update', ManagedClusterSet, global);
  t.strictSame((await kube.get(ManagedClusterSet, global)).spec.clusterSelector, bySelector({}));

  t.strictSame(fn.errors(), []);
  const sets = { group: 'cluster.open-cluster-management.io', resource: 'managedclustersets' };
  t.notOk(await hub.allows(fn.account, { ...sets, verb: 'patch', name: 'shop' }));
});
