import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import t from 'tap';
import { conditionOf, objectOf } from 'hubfn';
import { Secret } from 'hubfn/kinds';
import { refOf } from '../../../eventing/kube/objects.js';
import { ACCEPTED, ManagedCluster } from '../../../functions/_ocm/cluster.js';
import hubAccept from '../../../functions/hub-accept/index.js';
import { cluster } from '../../support/fixtures.js';
import { hubfn } from '../../support/processes.js';
import { deploy, kindsOf, NEEDS_HUB, realHub } from '../../support/real.js';
import { listen } from '../../support/stub-server.js';
import { cloudEvent, linesOf } from './support.js';

const updateOf = (name) => cloudEvent('apiserver.ref.update', refOf(cluster(name)));

/** Sends the inputs to a sink that gives these answers in turn, and then 202. */
async function send(t, inputs, answers = []) {
  const requests = [];
  const sink = createServer(async (request, response) => {
    requests.push({ headers: request.headers, body: await text(request) });
    response.writeHead(answers.shift() ?? 202, { 'retry-after': '0', location: '/elsewhere' }).end();
  });
  const url = `http://127.0.0.1:${await listen(t, sink)}`;
  return { requests, ...(await hubfn(['replay', '--to', url, linesOf(t, ...inputs)])) };
}

t.test('a dead letter goes out as it first came, in binary mode', async (t) => {
  const letter = { ...updateOf('east'), kind: 'ManagedCluster', knativeerrorcode: '503' };
  const { status, requests } = await send(t, [letter]);
  const [{ headers, body }] = requests;
  t.equal(status, 0);
  t.match(headers, { 'ce-id': 'event', 'ce-type': letter.type, 'ce-kind': 'ManagedCluster' });
  t.equal(headers['ce-knativeerrorcode'], undefined);
  t.strictSame(JSON.parse(body), letter.data);
});

t.test("a manifest goes as a Reference event, and a Secret's data never goes", async (t) => {
  const secret = objectOf(Secret, { namespace: 'east', name: 'token' }, { data: { token: 'aHVudGVyMg==' } });
  const { requests } = await send(t, [secret, cloudEvent('apiserver.resource.update', secret)]);
  t.strictSame(
    requests.map(({ body }) => JSON.parse(body)),
    [refOf(secret), { ...secret, data: { token: 'REDACTED' } }],
  );
});

t.test('a passing fault is retried; a refusal or a redirect is reported, and the rest still go', async (t) => {
  const { status, stdout, requests } = await send(t, ['a', 'b', 'c', 'd'].map(updateOf), [503, 202, 400, 307]);
  t.strictSame([status, requests.map(({ body }) => JSON.parse(body).name)], [1, ['a', 'a', 'b', 'c', 'd']]);
  t.match(stdout, /^202 after 2 attempts .* a .*\n400 .* b .*\n307 .* c .*\n202 .* d .*\n2 of 4 events taken/);
});

t.test('a URL with a password is refused without being repeated', async (t) => {
  const { status, stderr } = await hubfn([
    'replay',
    '--to',
    'http://me:hunter2@127.0.0.1:1',
    linesOf(t, updateOf('a')),
  ]);
  t.strictSame([status, stderr.includes('hunter2')], [2, false]);
});

t.test('a running function does the work that a dead letter asked for', NEEDS_HUB, async (t) => {
  const hub = await realHub(t, kindsOf(hubAccept.configure()));
  const { url } = await deploy(t, hub, hubAccept);
  await hub.add(cluster('east'));
  t.match(await hubfn(['replay', '--to', url, linesOf(t, updateOf('east'))]), { status: 0, stdout: /^204 / });
  t.equal(conditionOf(await hub.kube.get(ManagedCluster, { name: 'east' }), ACCEPTED).status, 'True');
});
