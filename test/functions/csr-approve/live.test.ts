import t from 'tap';
import { conditionOf } from 'hubfn';
import { ManagedCluster } from '../../../functions/_ocm/cluster.js';
import { CertificateSigningRequest, CLIENT_SIGNER } from '../../../functions/csr-approve/csr.js';
import csrApprove from '../../../functions/csr-approve/index.js';
import { cluster } from '../../support/fixtures.js';
import { deploy, kindsOf, NEEDS_HUB, realHub } from '../../support/real.js';
import { actingAsAgent, AGENT, csr, GROUP } from './fixtures.js';

t.test('csr-approve on a real API server, under its own account', NEEDS_HUB, async (t) => {
  const hub = await realHub(t, kindsOf(csrApprove.configure()));
  const { kube } = hub;
  const fn = await deploy(t, hub, csrApprove, { bootstrapUsers: ['admin'] });
  const approved = async (name) => conditionOf(await kube.get(CertificateSigningRequest, { name }), 'Approved')?.status;
  const agent = await actingAsAgent(t, hub);

  await t.test("a first request that comes before its cluster is approved on the cluster's event", async (t) => {
    await kube.create(CertificateSigningRequest, await csr('first'));
    t.equal(await fn.send('add', CertificateSigningRequest, { name: 'first' }), 204);
    t.equal(await approved('first'), undefined);
    await hub.add(cluster('east'));
    t.equal(await fn.send('add', ManagedCluster, { name: 'east' }), 204);
    t.equal(await approved('first'), 'True');
  });

  await t.test('a sweep approves a renewal, and not one for a further group', async (t) => {
    const subject = [{ O: [GROUP] }, { O: ['example:admins'] }, { CN: [AGENT] }];
    await agent.create(CertificateSigningRequest, await csr('renewal'));
    await agent.create(CertificateSigningRequest, await csr('greedy', { request: { subject } }));
    t.equal(await fn.tick(), 204);
    t.strictSame([await approved('renewal'), await approved('greedy')], ['True', undefined]);
    t.match(
      conditionOf(await kube.get(CertificateSigningRequest, { name: 'renewal' }), 'Approved').message,
      /renewing/,
    );
  });

  await t.test('writes nothing the second time', async (t) => {
    const before = fn.writeCount();
    t.strictSame([await fn.send('update', ManagedCluster, { name: 'east' }), await fn.tick()], [204, 204]);
    t.equal(fn.writeCount(), before);
  });

  t.strictSame(fn.errors(), []);
  const allows = (verb, resource, name) =>
    hub.allows(fn.account, { group: 'certificates.k8s.io', verb, resource, name });
  t.notOk(await allows('approve', 'signers', 'kubernetes.io/kubelet-serving'), 'may approve for no other signer');
  t.notOk(await allows('sign', 'signers', CLIENT_SIGNER));
  t.notOk(await allows('create', 'certificatesigningrequests'));
});
