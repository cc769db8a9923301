import * as x509 from '@peculiar/x509';
import t from 'tap';
import { conditionOf } from 'hubfn';
import { refOf } from '../../../eventing/kube/objects.js';
import { route } from '../../../eventing/controller/routing.js';
import { ACCEPTED, agentGroup, CLUSTER_NAME_LABEL, JOINED } from '../../../functions/_ocm/cluster.js';
import { CertificateSigningRequest } from '../../../functions/csr-approve/csr.js';
import csrApprove from '../../../functions/csr-approve/index.js';
import { cluster, condition, deleting } from '../../support/fixtures.js';
import { converge, memoryHub, written } from '../../support/memory.js';
import { AGENT, csr, GROUP, pkcs10 } from './fixtures.js';

const settings = { bootstrapUsers: ['bootstrap'] };
const first = { username: 'bootstrap', groups: [] };
const keysFor = (object) => route(csrApprove.configure(), { type: 'object', verb: 'add', ref: refOf(object) });
const approval = async (kube, name = 'r') =>
  conditionOf(await kube.get(CertificateSigningRequest, { name }), 'Approved');

const subject = (...parts) => ({ request: { subject: parts } });
const withSubject = (part) => subject({ O: [GROUP] }, { CN: [AGENT] }, part);
const asking = (...extensions) => ({ request: { extensions } });
const unaccepted = (...conditions) => cluster('east', { spec: { hubAcceptsClient: false }, conditions });
const RSA = { name: 'RSASSA-PKCS1-v1_5', hash: 'SHA-256', modulusLength: 2048, publicExponent: Uint8Array.of(1, 0, 1) };
const CA = new x509.BasicConstraintsExtension(true);
const NOT_CA = new x509.BasicConstraintsExtension(false);

const valid = await pkcs10();
// The subject is edited after signing.
const edited = Buffer.from(Buffer.from(valid.rawData).toString('latin1').replace('agent1', 'agent2'), 'latin1');

const cases = [
  { name: 'a renewal' },
  { name: 'a renewal with an RSA key', request: { algorithm: RSA } },
  { name: 'a renewal with the group of all agents', ...withSubject({ O: [agentGroup('managed-clusters')] }) },
  { name: 'a renewal with a country in its subject', ...withSubject({ C: ['SE'] }) },
  {
    name: 'a renewal by a cluster that has joined',
    cluster: cluster('east', { conditions: [condition(JOINED, 'True')] }),
  },
  {
    name: 'a renewal whose extensions only describe a client certificate',
    ...asking(
      NOT_CA,
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature),
      new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.clientAuth]),
    ),
  },
  { name: 'a first request from a bootstrap user', spec: first },

  { name: 'a request without the label', metadata: { labels: {} }, why: /has no label/ },
  { name: 'an empty label', metadata: { labels: { [CLUSTER_NAME_LABEL]: '' } }, why: /no cluster can be named/ },
  { name: "another cluster's label", metadata: { labels: { [CLUSTER_NAME_LABEL]: 'west' } }, why: /organization must/ },
  { name: 'another signer', spec: { signerName: 'example.com/signer' }, why: /its signer is "example.com\/signer"/ },
  { name: 'a server usage', spec: { usages: ['client auth', 'server auth'] }, why: /its usages/ },
  { name: 'no client usage', spec: { usages: ['digital signature'] }, why: /its usages/ },
  { name: 'text that is no request', pem: 'hello', why: /not one certificate request/ },
  {
    name: 'a block that is no request',
    pem: x509.PemConverter.encode(Buffer.from('hello'), 'CERTIFICATE REQUEST'),
    why: /not one/,
  },
  { name: 'two requests in one', pem: `${valid.toString('pem')}\n${valid.toString('pem')}`, why: /not one/ },
  {
    name: 'a bad signature',
    pem: x509.PemConverter.encode(edited, 'CERTIFICATE REQUEST'),
    why: /signature does not verify/,
  },
  { name: 'a CA', ...asking(CA), why: /the rights of a CA/ },
  {
    name: 'an alternative name',
    ...asking(new x509.SubjectAlternativeNameExtension([{ type: 'dns', value: 'hub.example' }])),
    why: /subject alternative names/,
  },
  {
    name: 'certificate signing',
    ...asking(new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign)),
    why: /further key usages/,
  },
  {
    name: 'server authentication',
    ...asking(new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth])),
    why: /extended key usage 1.3.6.1.5.5.7.3.1/,
  },
  {
    name: 'an unknown extension',
    ...asking(new x509.Extension('1.2.3.4', false, Uint8Array.of(5, 0))),
    why: /extension 1.2.3.4/,
  },
  {
    name: 'a second list of extensions',
    request: { attributes: [new x509.ExtensionsAttribute([NOT_CA]), new x509.ExtensionsAttribute([CA])] },
    why: /attribute 1.2.840.113549.1.9.14/,
  },
  {
    name: 'a further group',
    ...withSubject({ O: ['example:admins'] }),
    why: /organization must be .* "example:admins"/,
  },
  {
    name: 'a further group beside the common name',
    ...subject({ O: [GROUP] }, { CN: [AGENT], O: ['example:admins'] }),
    why: /organization must/,
  },
  {
    name: 'only the group of all agents',
    ...subject({ O: [agentGroup('managed-clusters')] }, { CN: [AGENT] }),
    why: /organization must/,
  },
  { name: 'a user id in the subject', ...withSubject({ '1.3.6.1.4.1.57683.2': ['0'] }), why: /further attributes/ },
  { name: 'a second common name', ...withSubject({ CN: ['admin'] }), why: /common name must/ },
  ...[`${AGENT}:more`, `${GROUP}:`, `${GROUP}ern:agent1`].map((username) => ({
    name: `the common name ${username}`,
    ...subject({ O: [GROUP] }, { CN: [username] }),
    spec: { username },
    why: /common name must/,
  })),
  {
    name: "an add-on's request",
    ...subject({ O: ['addon'] }, { CN: ['addon'] }),
    metadata: { labels: { [CLUSTER_NAME_LABEL]: 'east', 'open-cluster-management.io/addon-name': 'search' } },
    why: /is an add-on's/,
  },
  { name: 'a renewal from outside the group', spec: { groups: [] }, why: /not in group/ },
  { name: 'a renewal for another agent', spec: { username: `${GROUP}:agent2` }, why: /not in bootstrapUsers/ },
  { name: 'a renewal by a denied cluster', cluster: unaccepted(), why: /is not accepted/ },
  {
    name: 'a renewal by a departing cluster',
    cluster: cluster('east', { metadata: deleting('x') }),
    why: /being deleted/,
  },
  { name: 'a renewal without its cluster', cluster: cluster('west'), why: /ManagedCluster east to be created/ },
  { name: 'a first request for a cluster not yet accepted', spec: first, cluster: unaccepted(), why: /to be accepted/ },
  { name: 'a first request from an unlisted user', spec: { username: 'someone' }, why: /"someone" is not in/ },
  {
    name: 'a first request for a name that has joined',
    spec: first,
    cluster: cluster('east', { conditions: [condition(JOINED, 'True')] }),
    why: /already joined/,
  },
  {
    name: 'a first request for a denied name',
    spec: first,
    cluster: unaccepted(condition(ACCEPTED, 'False')),
    why: /was denied/,
  },
  {
    name: 'a first request just after a denial',
    spec: first,
    cluster: unaccepted(condition(ACCEPTED, 'True')),
    why: /was denied/,
  },
];

for (const { name, cluster: existing = cluster('east'), why, ...parts } of cases) {
  t.test(why ? `leaves pending: ${name}` : `approves ${name}`, async (t) => {
    const kube = memoryHub([existing, await csr('r', parts)]);
    const result = await converge(t, csrApprove, 'r', kube, { settings });
    if (why) {
      t.strictSame(written(result), []);
      t.match(result.messages, [{ message: why }]);
    } else {
      t.match(await approval(kube), { status: 'True', reason: 'AutoApprovedByHubCSRApprovingController' });
    }
  });
}

for (const type of ['Approved', 'Denied', 'Failed']) {
  t.test(`leaves a request alone that is ${type}`, async (t) => {
    const kube = memoryHub([cluster('east'), await csr('r', { status: { conditions: [condition(type, 'True')] } })]);
    for (const key of ['r', ...keysFor(cluster('east'))]) {
      t.strictSame(written(await converge(t, csrApprove, key, kube)), []);
    }
  });
}

t.test('no user is a bootstrap user by default', async (t) => {
  const kube = memoryHub([cluster('east'), await csr('r', { spec: first })]);
  t.strictSame(written(await converge(t, csrApprove, 'r', kube)), []);
});

t.test('a request that arrives before its cluster ends the same as one that arrives after', async (t) => {
  const objects = [await csr('r', { spec: first }), cluster('east')];
  const ends = [];
  for (const order of [objects, objects.toReversed()]) {
    const kube = memoryHub();
    for (const object of order) {
      kube.put(object);
      for (const key of keysFor(object)) await converge(t, csrApprove, key, kube, { settings });
    }
    ends.push(await approval(kube));
  }
  t.equal(ends[0].status, 'True');
  t.strictSame(ends[0], ends[1]);
});

t.test("a cluster's event concerns its own requests alone", async (t) => {
  const kube = memoryHub([cluster('east'), cluster('west'), await csr('r')]);
  t.strictSame(written(await converge(t, csrApprove, keysFor(cluster('west'))[0], kube)), []);
  const [odd] = keysFor(cluster('east,other'));
  t.strictSame(written(await converge(t, csrApprove, odd, kube)), [], 'and no name can widen the selector');
});
