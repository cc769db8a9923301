import t from 'tap';
import { conditionOf } from 'hubfn';
import { Lease, microTimestamp } from 'hubfn/kinds';
import { KubeEvent } from '../../../eventing/kube/kinds.js';
import { ManagedClusterAddOn } from '../../../functions/_ocm/addon.js';
import { AVAILABLE, CLUSTER_LEASE, ManagedCluster } from '../../../functions/_ocm/cluster.js';
import clusterLease from '../../../functions/cluster-lease/index.js';
import { addon, ago, namespace, onlineCluster } from '../../support/fixtures.js';
import { bundleOf, eventually, hubfn, start } from '../../support/processes.js';
import { deploy, kindsOf, NEEDS_HUB, realHub, sender } from '../../support/real.js';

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

  await t.test('a new process whose own clock is 11 minutes ahead expires nothing, and says so', async (t) => {
    await renew(new Date());
    const fastClock = `data:text/javascript,const now = Date.now; Date.now = () => now() + 660000;`;
    const env = { NODE_OPTIONS: `--import=${encodeURI(fastClock)}` };
    for (const first of [(host) => host.send('update', ManagedCluster, east), (host) => host.tick()]) {
      const program = start(t, bundleOf('cluster-lease'), ['--port', '0', '--kubeconfig', hub.kubeconfig], { env });
      t.equal(await first(sender((await program.logged(/^listening/)).url)), 204);
      t.match(await program.logged(/clock is 1[01]m\w* ahead/), { level: 'warn' });
      t.strictSame([await statusOf(AVAILABLE), await statusOf(CLOCK)], ['True', 'True']);
    }
    const plan = await hubfn(['plan', '--only', 'cluster-lease', '--exit-code', '--kubeconfig', hub.kubeconfig], {
      env,
    });
    t.equal(plan.status, 0, 'nor would a plan');
  });

  await t.test("a cluster is unknown while its agent's clock is ten minutes behind", async (t) => {
    await renew(ago(600, new Date()));
    t.equal(await fn.tick(), 204);
    t.strictSame([await statusOf(AVAILABLE), await statusOf(CLOCK)], ['Unknown', 'False']);

    await renew(new Date());
    await eventually('the clock to agree', async () => (await fn.tick(), (await statusOf(CLOCK)) === 'True'));
    await kube.patch(ManagedCluster, east, { status: onlineCluster('east').status }, { subresource: 'status' });
  });

  await t.test("a tick notices the expiry of a denied cluster's lease, though its clock is ahead", async (t) => {
    await renew(ago(-2, new Date()));
    await kube.patch(ManagedCluster, east, { spec: { hubAcceptsClient: false, leaseDurationSeconds: 1 } });
    await eventually('the lease to expire', async () => (await fn.tick(), (await statusOf(AVAILABLE)) === 'Unknown'));

    const { taints } = (await kube.get(ManagedCluster, east)).spec;
    t.strictSame(taints, [{ key: 'cluster.open-cluster-management.io/unreachable', effect: 'NoSelect' }]);
    t.equal(conditionOf((await kube.list(ManagedClusterAddOn))[0], 'Available').status, 'Unknown');
    const event = (await kube.list(KubeEvent)).find(({ reason }) => reason === 'ManagedClusterLeaseUpdateStopped');
    t.match(event, { type: 'Warning', involvedObject: east });
  });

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
