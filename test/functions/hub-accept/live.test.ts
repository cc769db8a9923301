import t from 'tap';
import { conditionOf } from 'hubfn';
import { ClusterRole, ClusterRoleBinding, Namespace, RoleBinding } from 'hubfn/kinds';
import { KubeEvent } from '../../../eventing/kube/kinds.js';
import { ManagedClusterAddOn } from '../../../functions/_ocm/addon.js';
import { ACCEPTED, ManagedCluster } from '../../../functions/_ocm/cluster.js';
import { ManifestWork } from '../../../functions/_ocm/work.js';
import hubAccept from '../../../functions/hub-accept/index.js';
import { addon, cluster, work } from '../../support/fixtures.js';
import { deploy, kindsOf, NEEDS_HUB, realHub } from '../../support/real.js';

const east = { name: 'east' };
const role = { name: 'open-cluster-management:managedcluster:east' };

t.test('hub-accept on a real API server, under its own account', NEEDS_HUB, async (t) => {
  const hub = await realHub(t, kindsOf(hubAccept.configure()));
  const { kube } = hub;
  const fn = await deploy(t, hub, hubAccept);
  const bindings = async () =>
    (await kube.list(RoleBinding, { namespace: 'east' })).map((b) => b.metadata.name.split(':').at(-1));

  await t.test('accepts', async (t) => {
    await hub.add(cluster('east'));
    t.equal(await fn.send('add', ManagedCluster, east), 204);
    t.equal(conditionOf(await kube.get(ManagedCluster, east), ACCEPTED).status, 'True');
    t.strictSame(await bindings(), ['registration', 'work']);
    t.match(await kube.list(KubeEvent, { namespace: 'default' }), [
      { reason: 'ManagedClusterAccepted', involvedObject: east },
    ]);
  });

  await t.test('writes nothing the second time', async (t) => {
    const before = fn.writeCount();
    t.strictSame([await fn.send('update', ManagedCluster, east), await fn.tick()], [204, 204]);
    t.equal(fn.writeCount(), before);
  });

  await t.test('restores a deleted binding, and makes one with another role again', async (t) => {
    const { roleRef, subjects } = await kube.get(ClusterRoleBinding, role);
    await kube.delete(ClusterRoleBinding, role);
    await kube.create(ClusterRoleBinding, { metadata: role, subjects, roleRef: { ...roleRef, name: 'cluster-admin' } });
    await fn.send('delete', ClusterRoleBinding, role);
    t.strictSame((await kube.get(ClusterRoleBinding, role)).roleRef, roleRef);
  });

  await t.test('denies', async (t) => {
    await kube.patch(ManagedCluster, east, { spec: { hubAcceptsClient: false } });
    await fn.send('update', ManagedCluster, east);
    t.strictSame(await bindings(), []);
    t.strictSame(
      (await kube.get(ClusterRole, role)).rules.flatMap(({ verbs }) => verbs),
      ['get', 'list', 'watch'],
    );
    t.ok((await kube.list(KubeEvent)).some(({ reason }) => reason === 'ManagedClusterDenied'));
  });

  await t.test('detaches', async (t) => {
    await kube.patch(ManagedCluster, east, { spec: { hubAcceptsClient: true } });
    await fn.tick();
    await hub.add(addon('east', 'search'), work('east', 'app', { finalizers: ['example.com/agent'] }));
    await kube.delete(ManagedCluster, east);
    await fn.send('update', ManagedCluster, east);
    t.strictSame(await kube.list(ManagedClusterAddOn), []);
    t.strictSame(await bindings(), ['work'], 'the agent can still clean up');

    await kube.patch(ManifestWork, { namespace: 'east', name: 'app' }, { metadata: { finalizers: null } });
    await fn.send('delete', ManifestWork, { namespace: 'east', name: 'app' });
    t.strictSame(
      [await kube.get(ManagedCluster, east), await kube.get(ClusterRole, role), await bindings()],
      [undefined, undefined, []],
    );
    t.ok(await kube.get(Namespace, east), 'the namespace stays');
  });

  t.strictSame(fn.errors(), []);
  t.notOk(
    await hub.allows(fn.account, { verb: 'escalate', group: 'rbac.authorization.k8s.io', resource: 'clusterroles' }),
  );
  t.notOk(await hub.allows(fn.account, { verb: 'get', resource: 'secrets' }));
});
