import { gzipSync } from 'node:zlib';
import { writeFileSync } from 'node:fs';
import t from 'tap';
import { objectOf } from 'hubfn';
import { ClusterRole, Lease, microTimestamp, Secret } from 'hubfn/kinds';
import { eventually, scratchFile } from '../../../support/processes.js';
import { gate, names, Original, original } from '../../../support/runtime.js';
import { sendJson, statusOf, stubServer } from '../../../support/stub-server.js';

const a = { name: 'a' };
const ok = (response) => sendJson(response, 200, original('a'));
const refusal = (code, headers) => (response) => sendJson(response, code, statusOf(code), headers);
/** Gives these answers in turn, and the last one from then on. */
const inTurn =
  (...answers) =>
  (_request, response, index) =>
    (answers[index] ?? answers.at(-1))(response);

t.test('many requests share a few kept-alive connections', async (t) => {
  const { client, connections } = await stubServer(t, inTurn(ok), { concurrency: 4 });
  await Promise.all(names(200).map((name) => client.get(Original, { name })));
  t.ok(connections() <= 8, `${connections()} connections`);
});

t.test('a patch goes out as a merge patch, and a body as it was given', async (t) => {
  const { client, requests } = await stubServer(t, inTurn(ok));
  const spec = { 'x-kubernetes-preserve-unknown-fields': true, from: [{ default: 'é' }], enum: [null] };
  const object = objectOf(Original, a, { spec });
  await client.create(Original, object, { manager: 'hubfn-test' });
  await client.patch(Original, a, { status: { gone: null } }, { subresource: 'status' });
  await client.delete(Original, a, { uid: 'one' });

  const path = '/apis/example.com/v1/originals';
  t.strictSame(
    requests.map((r) => [r.method, r.path, r.headers['content-type'], JSON.parse(r.body)]),
    [
      ['POST', path, 'application/json', object],
      ['PATCH', `${path}/a/status`, 'application/merge-patch+json', { status: { gone: null } }],
      ['DELETE', `${path}/a`, 'application/json', { preconditions: { uid: 'one' }, propagationPolicy: 'Background' }],
    ],
  );
  t.strictSame(requests[0].query, { fieldManager: 'hubfn-test', fieldValidation: 'Strict' });
});

t.test("a Lease's time has six fraction digits", async (t) => {
  t.equal(microTimestamp(new Date('2022-06-23T18:10:50.278Z')), '2022-06-23T18:10:50.278000Z');
});

t.test('a name keeps its case and stays within its segment, and no namespace is assumed', async (t) => {
  const { client, requests } = await stubServer(t, inTurn(ok));
  await client.get(ClusterRole, { name: 'Ab:c?d#e' });
  await t.rejects(client.get(ClusterRole, { name: '..' }), /cannot be the name/);
  await t.rejects(client.list(Secret, { namespace: 'a/b' }), /cannot be the name/);
  await t.rejects(client.get(Lease, a), /has no namespace/);
  t.strictSame(
    requests.map(({ path }) => path),
    ['/apis/rbac.authorization.k8s.io/v1/clusterroles/Ab%3Ac%3Fd%23e'],
  );
});

const passing = {
  ...Object.fromEntries([401, 429, 500, 503].map((code) => [code, refusal(code)])),
  'a reset': (response) => response.socket.resetAndDestroy(),
  'a body that breaks off': (response) => response.write('{"a', () => response.destroy()),
  'a page that is not JSON': (response) => response.end('<html>'),
};

for (const [name, fault] of Object.entries(passing)) {
  t.test(`tries again after ${name}`, async (t) => {
    const { client, requests } = await stubServer(t, inTurn(fault, ok));
    t.strictSame([await client.get(Original, a), requests.length], [original('a'), 2]);
  });
}

const final = [
  ...[400, 403, 409, 422].map((status) => ({ name: String(status), status, answer: refusal(status), tries: 1 })),
  { name: 'a long Retry-After', status: 429, answer: refusal(429, { 'retry-after': '60' }), tries: 1 },
  { name: 'four failures', status: 500, answer: refusal(500, { 'retry-after': '0' }), tries: 4 },
];

for (const { name, status, answer, tries } of final) {
  t.test(`gives up after ${name}`, async (t) => {
    const { client, requests } = await stubServer(t, inTurn(answer));
    await t.rejects(client.get(Original, a), { status });
    t.equal(requests.length, tries);
  });
}

t.test('waits as long as Retry-After says', async (t) => {
  const { client } = await stubServer(t, inTurn(refusal(429, { 'retry-after': '1' }), ok));
  const started = performance.now();
  await client.get(Original, a);
  t.ok(performance.now() - started > 950);
});

for (const [name, hang] of Object.entries({ before: () => {}, within: (response) => response.write('{') })) {
  t.test(`times out on a server that hangs ${name} its answer`, async (t) => {
    const { client } = await stubServer(t, inTurn(hang), { timeoutSeconds: 0.1, attempts: 1 });
    await t.rejects(client.get(Original, a), { status: 0, message: /^cannot reach the API server/ });
  });
}

t.test('closing ends a request that hangs, and is not followed by a retry', async (t) => {
  const { client, requests } = await stubServer(t, () => {});
  const read = client.get(Original, a);
  await eventually('the request', () => requests.length > 0);
  client.close();
  await t.rejects(read, { status: 0 });
  t.equal(requests.length, 1);
});

t.test('a 404 means absent only if the API server says so of that object', async (t) => {
  const answers = inTurn(
    (response) => sendJson(response, 404, statusOf(404, 'NotFound', a)),
    (response) => response.writeHead(404).end('404 page not found\n'),
    (response) => response.writeHead(404).end('<html>nginx</html>'),
  );
  const { client } = await stubServer(t, answers, { attempts: 1 });
  t.equal(await client.get(Original, a), undefined);
  await t.rejects(client.get(Original, a), { name: 'KindMissingError' });
  await t.rejects(client.list(Original), { name: 'ApiError', status: 0, message: /in front of it answered 404/ });
});

t.test('a list whose continue token expires starts again, and holds each object once', async (t) => {
  const page = (name, token) => (response) =>
    sendJson(response, 200, { items: [original(name)], metadata: { continue: token } });
  const { client, requests } = await stubServer(t, inTurn(page('a', 'x'), refusal(410), page('a', 'y'), page('b')));
  t.strictSame(await client.list(Original), [original('a'), original('b')]);
  t.strictSame(
    requests.map(({ query }) => query.continue),
    [undefined, 'x', undefined, 'y'],
  );
});

t.test('readers of one object share a request, but never one that was sent before they asked', async (t) => {
  const stall = gate();
  const { client } = await stubServer(t, (_request, response, index) =>
    stall.wait().then(() => sendJson(response, 200, { index })),
  );
  const read = () => names(2).map(() => client.get(Original, a).then(({ index }) => index));
  const early = read();
  await stall.reached;
  const late = read();
  stall.open();
  t.strictSame(await Promise.all([...early, ...late]), [0, 0, 1, 1]);
});

for (const field of ['tokenFile', 'token-file']) {
  t.test(`follows ${field}, and reads it again once its token is refused`, async (t) => {
    const file = scratchFile(t, 'token', 'old\n');
    const answers = inTurn(ok, refusal(401), ok);
    const { client, requests } = await stubServer(t, answers, { user: { [field]: file } });
    await client.get(Original, a);
    writeFileSync(file, 'new\n');
    await client.get(Original, a);
    t.strictSame(
      requests.map(({ headers }) => headers.authorization).filter((_, i) => i !== 1),
      ['Bearer old', 'Bearer new'],
    );
  });
}

t.test('pages are compressed, are smaller for large objects, and stop when the caller gives up', async (t) => {
  const stop = new AbortController();
  const sizes = [10, 10_000, 10];
  const { client, requests } = await stubServer(t, (_request, response) => {
    const items = [{ metadata: { name: 'a' }, data: { a: 'x'.repeat(sizes.shift()) } }];
    if (sizes.length === 0) stop.abort(new Error('past its deadline'));
    response.writeHead(200, { 'content-encoding': 'gzip' });
    response.end(gzipSync(JSON.stringify({ items, metadata: { continue: 'more' } })));
  });
  await t.rejects(client.list(Secret, { signal: stop.signal }), /past its deadline/);
  t.strictSame(
    requests.map(({ query }) => query.limit),
    ['50', '500', '104'],
  );
});
