import t from 'tap';
import { conditionOf } from 'hubfn';
import { Lease } from 'hubfn/kinds';
import { KubeEvent } from '../../../eventing/kube/kinds.js';
import { microTimestamp } from '../../../functions/_ocm/lease.js';
import { ManagedClusterAddOn } from '../../../functions/_ocm/addon.js';
import { AVAILABLE, CLUSTER_LEASE, ManagedCluster } from '../../../functions/_ocm/cluster.js';
import clusterLease from '../../../functions/cluster-lease/index.js';
import { addon, ago, namespace, onlineCluster } from '../../support/fixtures.js';
import { eventually } from '../../support/processes.js';
import { deploy, kindsOf, NEEDS_HUB, realHub } from '../../support/real.js';

const CLOCK = 'ManagedClusterConditionClockSynced';
const east = { name: 'east' };
const eastLease = { namespace: 'east', name: CLUSTER_LEASE };

t.test('cluster-lease on a real API server, under its own account', NEEDS_HUB, async (t) => {
  const hub = await realHub(t, kindsOf(clusterLease.configure()));
  const { kube } = hub;
  const fn = await deploy(t, hub, clusterLease);
  const statusOf = async (type) => conditionOf(await kube.get(ManagedCluster, east), type)?.status;
  const renew = (time) =>
    kube.patch(Lease, eastLease, { spec: { renewTime: microTimestamp(time) } }, { manager: 'agent' });

  await t.test('creates the lease, and judges no clock before the agent has renewed', async (t) => {
    await hub.add(namespace('east'), onlineCluster('east'), addon('east', 'search', { available: 'True' }));
    t.equal(await fn.send('update', ManagedCluster, east), 204);
    t.match((await kube.get(Lease, eastLease)).spec, { holderIdentity: CLUSTER_LEASE, renewTime: /\.\d{6}Z$/ });
    t.equal(await statusOf(CLOCK), undefined);
  });

  await t.test("goes by the server's clock when the agent's is ten minutes behind", async (t) => {
    await renew(ago(600, new Date()));
    t.equal(await fn.tick(), 204);
    t.strictSame([await statusOf(AVAILABLE), await statusOf(CLOCK)], ['True', 'False']);
  });

  await t.test(
    "a tick notices the expiry of a denied cluster's lease, though its clock is an hour ahead",
    async (t) => {
      await renew(ago(-3600, new Date()));
      await kube.patch(ManagedCluster, east, { spec: { hubAcceptsClient: false, leaseDurationSeconds: 1 } });
      await eventually('the lease to expire', async () => (await fn.tick(), (await statusOf(AVAILABLE)) === 'Unknown'));

      const { taints } = (await kube.get(ManagedCluster, east)).spec;
      t.strictSame(taints, [{ key: 'cluster.open-cluster-management.io/unreachable', effect: 'NoSelect' }]);
      t.equal(conditionOf((await kube.list(ManagedClusterAddOn))[0], 'Available').status, 'Unknown');
      t.match(await kube.list(KubeEvent), [
        { type: 'Warning', reason: 'ManagedClusterLeaseUpdateStopped', involvedObject: east },
      ]);
    },
  );

  await t.test('writes nothing the second time', async (t) => {
    const before = fn.writeCount();
    t.strictSame([await fn.send('update', ManagedCluster, east), await fn.tick()], [204, 204]);
    t.equal(fn.writeCount(), before);
  });

  t.strictSame(fn.errors(), []);
  const leases = { group: 'coordination.k8s.io', resource: 'leases' };
  t.notOk(await hub.allows(fn.account, { ...leases, verb: 'get', name: 'kube-scheduler' }), 'no other lease');
  t.notOk(await hub.allows(fn.account, { ...leases, verb: 'patch', name: CLUSTER_LEASE }), 'no renewing');
});
