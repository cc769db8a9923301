import { setTimeout as sleep } from 'node:timers/promises';
import t from 'tap';
import { conditionOf, objectOf } from 'hubfn';
import { ClusterRole, Deployment, Lease } from 'hubfn/kinds';
import { KNATIVE_KINDS } from '../../../eventing/knative/kinds.js';
import { KubeEvent } from '../../../eventing/kube/kinds.js';
import { ManagedClusterAddOn } from '../../../functions/_ocm/addon.js';
import { CLUSTER_SET_LABEL, ManagedClusterSet } from '../../../functions/_ocm/cluster-set.js';
import { ACCEPTED, AVAILABLE, CLUSTER_LEASE, JOINED, ManagedCluster } from '../../../functions/_ocm/cluster.js';
import { SAMPLE_IMAGE_MANIFEST } from '../../../functions/_ocm/models/sample-hub.js';
import { CertificateSigningRequest } from '../../../functions/csr-approve/csr.js';
import { PRESETS } from '../../../functions/presets.js';
import { setupOf } from '../../support/catalogue.js';
import { startDeployed } from '../../support/deployed.js';
import { addonConfig, cluster, condition, namespace } from '../../support/fixtures.js';
import { CLI, eventually, hubfn, scratchFile, start } from '../../support/processes.js';
import { kindsOf, NEEDS_HUB, realHub } from '../../support/real.js';
import { actingAsAgent, csr } from '../csr-approve/fixtures.js';
import { startElector } from './elector.js';
import { ADDONS_LOCK, goDeployment, HUBFN, LOCK, REGISTRATION } from './fixtures.js';

const NAMES = [...PRESETS.find(({ name }) => name === 'acm').functions, 'take-over'];
const east = { name: 'east' };

t.test('a hub is taken over with --preset acm, and handed back', NEEDS_HUB, async (t) => {
  const hub = await realHub(t, [...kindsOf(...setupOf(NAMES).functions), ...KNATIVE_KINDS]);
  const { kube } = hub;
  await hub.add(
    namespace(ADDONS_LOCK.namespace),
    SAMPLE_IMAGE_MANIFEST,
    goDeployment(['--enabled-registration-drivers=csr,grpc']),
  );
  const [registration, addons] = [LOCK, ADDONS_LOCK].map((lock) => startElector(t, kube, lock));
  await eventually('the Go controllers to lead', () => registration.leading && addons.leading);

  // With no wait before a lock is taken again, a stall of the machine costs only time.
  const settings = { runtime: { sweepLeaseSeconds: 6 }, 'take-over': { lockSeconds: 5, retakeAfterSeconds: 0 } };
  const flags = ['--take-over', '--config', scratchFile(t, 'hubfn.yaml', settings)];
  const { services, tick } = await startDeployed(t, hub, ['--preset', 'acm', ...flags]);
  const ticking = new Set(NAMES);
  t.teardown(() => ticking.clear());
  const tickers = NAMES.map(async (name) => {
    while (ticking.has(name)) await Promise.all([tick(name), sleep(1000)]);
  });

  const holderOf = async (lock) => (await kube.get(Lease, lock)).spec.holderIdentity;
  const takenOver = (lock, go) =>
    eventually(`${lock.name} to be taken`, async () => (await holderOf(lock)) === HUBFN && !go.leading);
  const clusterWhere = (what, test) => eventually(what, async () => test(await kube.get(ManagedCluster, east)));
  const doctor = async () => (await hubfn(['doctor', '--kubeconfig', hub.kubeconfig])).stdout;

  await t.test('it holds back from a controller with a job that hubfn lacks, and takes the other lock', async (t) => {
    await services['take-over'].logged(/^not taking over from OCM's registration controller: its driver grpc/);
    await takenOver(ADDONS_LOCK, addons);
    t.equal((await kube.get(Lease, LOCK)).metadata.annotations, undefined, 'the lock was never held');
    t.match(await doctor(), /fail +not taking over from .*grpc/);
  });

  await t.test('without that job it takes the lock, and the Go controller stands by', async (t) => {
    await kube.patch(Deployment, REGISTRATION, goDeployment());
    await takenOver(LOCK, registration);
    const taken = ({ reason, involvedObject }) => reason === 'TakenOver' && involvedObject.name === LOCK.name;
    await eventually('its Event', async () => (await kube.list(KubeEvent)).some(taken));
    const well = [
      /ok +hubfn holds registration-controller-lock/,
      /ok +OCM's registration controller stands by/,
      /ok +csr-approve swept/,
      /ok +csr-approve renews/,
    ];
    await eventually('doctor to say so', async () => {
      const report = await doctor();
      return well.every((line) => line.test(report));
    });
    const metrics = async () => (await fetch(`${services['take-over'].url}/metrics`)).text();
    t.ok(
      await eventually('the gauge', async () =>
        /^hubfn_lock_held\{.*"registration-controller-lock".*\} 1$/m.test(await metrics()),
      ),
    );
  });

  await t.test('a cluster joins, and gets its lease and add-ons', async (t) => {
    await hub.add(cluster('east'));
    const accepted = await clusterWhere('acceptance', (c) => conditionOf(c, ACCEPTED));
    t.equal(accepted.status, 'True');
    await eventually('its lease', () => kube.get(Lease, { namespace: 'east', name: CLUSTER_LEASE }));
    const conditions = [accepted, condition(JOINED, 'True'), condition(AVAILABLE, 'True')];
    await kube.patch(ManagedCluster, east, { status: { conditions } }, { subresource: 'status' });
    await hub.add(addonConfig('east', ['policyController']));
    const name = 'config-policy-controller';
    await eventually('its add-on', () => kube.get(ManagedClusterAddOn, { namespace: 'east', name }));
    await clusterWhere(
      "the add-on's label",
      ({ metadata }) => metadata.labels?.[`feature.open-cluster-management.io/addon-${name}`],
    );
  });

  await t.test('it renews its certificate', async (t) => {
    await (await actingAsAgent(t, hub)).create(CertificateSigningRequest, await csr('renewal'));
    const approval = async () =>
      conditionOf(await kube.get(CertificateSigningRequest, { name: 'renewal' }), 'Approved');
    t.equal((await eventually('approval', approval)).status, 'True');
  });

  const setIsEmpty = (status) =>
    eventually(`ClusterSetEmpty=${status}`, async () => {
      const set = await kube.get(ManagedClusterSet, { name: 'prod' });
      return conditionOf(set, 'ClusterSetEmpty')?.status === status;
    });

  await t.test('it enters a set', async (t) => {
    await hub.add(objectOf(ManagedClusterSet, { name: 'prod' }, { spec: { managedNamespaces: [{ name: 'apps' }] } }));
    await setIsEmpty('True');
    await kube.patch(ManagedCluster, east, { metadata: { labels: { [CLUSTER_SET_LABEL]: 'prod' } } });
    await setIsEmpty('False');
    t.strictSame(await clusterWhere('its namespaces', (c) => c.status.managedNamespaces), [
      { clusterSet: 'prod', name: 'apps' },
    ]);
  });

  await t.test('it detaches', async (t) => {
    await kube.delete(ManagedCluster, east);
    await clusterWhere('the cluster to go', (present) => !present);
    await setIsEmpty('True');
    t.equal(await kube.get(ClusterRole, { name: 'open-cluster-management:managedcluster:east' }), undefined);
    t.strictSame(await kube.list(ManagedClusterAddOn, { namespace: 'east' }), []);
  });

  await t.test('when one function stops, its controller takes its lock back', async (t) => {
    await takenOver(LOCK, registration);
    ticking.delete('csr-approve');
    await services['csr-approve'].stop('SIGKILL');
    await services['take-over'].logged(
      /^(handing back to OCM's registration controller: .*|waiting for a sweep by )csr-approve/,
    );
    await eventually('the hand-back', () => registration.leading);
    await takenOver(ADDONS_LOCK, addons);
    const report = await doctor();
    t.match(report, /fail +csr-approve has finished no good sweep/);
    t.match(report, /ok +OCM's registration controller renews agents' certificates/);
  });

  await t.test('each function kept within its own account', async (t) => {
    ticking.clear();
    await Promise.all([...tickers, ...Object.values(services).map(({ stop }) => stop())]);
    const ours = hub.server.requests().filter(({ user }) => user.username.startsWith('system:serviceaccount:hubfn:'));
    t.strictSame(
      new Set(ours.map(({ user }) => user.username.split(':').at(-1)).sort()),
      new Set([...NAMES, 'watcher'].sort()),
    );
    t.strictSame(
      ours.filter(({ responseStatus }) => responseStatus?.code === 403).map(({ requestURI }) => requestURI),
      [],
    );
  });

  await t.test('when hubfn is killed, the Go controller carries on by itself', async (t) => {
    const dev = start(t, CLI, [
      'dev',
      '--preset',
      'ocm',
      ...flags,
      '--sweep-seconds',
      '1',
      '--kubeconfig',
      hub.kubeconfig,
    ]);
    await takenOver(LOCK, registration);
    await dev.stop('SIGKILL');
    await eventually('the hand-back', () => registration.leading);
    t.match(await holderOf(LOCK), /^go_/);
  });

  await t.test('by default a restarted hubfn waits before it takes the lock again', async (t) => {
    const dev = start(t, CLI, [
      'dev',
      '--preset',
      'ocm',
      '--take-over',
      '--sweep-seconds',
      '1',
      '--kubeconfig',
      hub.kubeconfig,
    ]);
    await dev.logged(/^waiting for 30m of health/);
    t.match(await holderOf(LOCK), /^go_/);
  });
});
