import { watchOf } from '../../support/runtime.js';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import t from 'tap';
import { ClusterRole, ConfigMap, Secret } from 'hubfn/kinds';
import { refTo } from '../../../eventing/kube/objects.js';
import { Forwarder } from '../../../eventing/source/forwarder.js';
import { Sink } from '../../../eventing/http/sink.js';
import { readSubscriptions, subscriptionConfigMap } from '../../../eventing/source/subscriptions.js';
import { decodeHttp } from '../../../eventing/http/decode.js';
import { createLog } from '../../../eventing/telemetry/log.js';
import { memoryHub } from '../../support/memory.js';
import { eventually, hubfn } from '../../support/processes.js';
import { attributesOf } from '../../support/router.js';

const SELECTOR = {
  matchLabels: { a: 'b' },
  matchExpressions: [
    { key: 'c', operator: 'Exists' },
    { key: 'd', operator: 'NotIn', values: ['e'] },
  ],
};
const subscriptions = [
  { name: 'secretive', watches: [watchOf(Secret)] },
  { name: 'other', watches: [watchOf({ kind: ConfigMap, namespace: 'a', selector: SELECTOR, events: ['add'] })] },
];

/** `answer` gives each request's status, when it likes. */
async function forwarding(t, answer = () => 202, options = {}) {
  const [requests, logs] = [[], []];
  const server = createServer(async (incoming, response) => {
    const request = { ...attributesOf(incoming.headers), headers: incoming.headers, body: await text(incoming) };
    requests.push(request);
    const status = await answer(request, requests.length);
    if (status === 'reset') response.destroy();
    else response.writeHead(status).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.teardown(() => server.close().closeAllConnections());

  const sink = new Sink(new URL(`http://127.0.0.1:${server.address().port}`), { retrySeconds: [0, 0], ...options });
  const log = createLog('warn', { write: (line) => logs.push(JSON.parse(line)) });
  const forwarder = new Forwarder(sink, { log, server: 'https://hub', namespace: 'hubfn', ...options });
  forwarder.subscriptions = subscriptions;
  let id = 0;
  const send = (name, verb = 'update', kind = Secret) => {
    const ref = refTo(kind, { namespace: kind.namespaced ? 'east' : undefined, name });
    forwarder.forward({ type: 'object', id: String(++id), time: new Date(0), verb, ref }, kind);
  };
  const sweeps = () => requests.filter(({ type }) => type.endsWith('.ping')).map(({ source }) => source);
  return { forwarder, send, requests, logs, sweeps, drain: () => forwarder.drain(100) };
}

const never = () => new Promise(() => {});

function gate() {
  let open;
  const opened = new Promise((resolve) => (open = () => resolve(202)));
  return { open, opened };
}

t.test("sends ApiServerSource's Reference event, with the overrides", async (t) => {
  const { send, drain, requests } = await forwarding(t, undefined, { extensions: { hub: 'east' } });
  send('admin', 'delete', ClusterRole);
  await drain();
  const [{ headers, body, ...attributes }] = requests;
  t.strictSame(attributes, {
    specversion: '1.0',
    id: '1',
    time: '1970-01-01T00:00:00.000Z',
    type: 'dev.knative.apiserver.ref.delete',
    source: 'https://hub',
    subject: '/apis/rbac.authorization.k8s.io/v1/namespaces//clusterroles/admin',
    apiversion: 'rbac.authorization.k8s.io/v1',
    kind: 'ClusterRole',
    namespace: '',
    name: 'admin',
    hub: 'east',
  });
  t.equal(headers['content-type'], 'application/json');
  t.strictSame(JSON.parse(body), refTo(ClusterRole, { name: 'admin' }));
});

t.test('a name that no header could carry arrives whole', async (t) => {
  const { send, drain, requests } = await forwarding(t);
  send('rôle 管理', 'add', ClusterRole);
  await drain();
  t.equal(decodeHttp(requests[0].headers, requests[0].body)[0].event.ref.name, 'rôle 管理');
});

for (const status of [404, 429, 500, 503, 'reset']) {
  t.test(`a failed send is retried under the same id: ${status}`, async (t) => {
    const { send, drain, requests, logs } = await forwarding(t, (_, nth) => (nth < 3 ? status : 202));
    send('a');
    await drain();
    t.strictSame([requests.map(({ id }) => id), logs], [['1', '1', '1'], []]);
  });
}

t.test('a refused event is dropped at once, and logged', async (t) => {
  const { send, drain, requests, logs } = await forwarding(t, () => 400);
  send('a');
  await drain();
  t.equal(requests.length, 1);
  t.match(logs, [{ msg: 'event dropped', eventId: '1', object: 'Secret east/a', reason: 'the sink answered 400' }]);
});

t.test('a sink that hangs is timed out, and the loss is made up for by a sweep', async (t) => {
  const hanging = ({ kind }) => (kind ? never() : 202);
  const { forwarder, send, drain, logs, sweeps } = await forwarding(t, hanging, { timeoutSeconds: 0.1 });
  send('a');
  await eventually('the drop', () => logs.length > 0);
  t.match(logs, [{ msg: 'event dropped', reason: 'no answer within 0.1 s' }]);
  await eventually('a sweep', () => (forwarder.settle(), sweeps().length > 0));
  await drain();
  t.strictSame([...new Set(sweeps())], ['/apis/v1/namespaces/hubfn/pingsources/secretive']);
});

t.test('a sweep stays owed until the sink takes it', async (t) => {
  const { forwarder, drain, sweeps } = await forwarding(t, (_, nth) => (nth <= 3 ? 503 : 202));
  forwarder.missed(ConfigMap);
  await eventually('a second round', () => (forwarder.settle(), sweeps().length > 3));
  await drain();
  t.equal(sweeps().length, 4);
});

t.test('behind a slow sink, events collapse, their number is bounded, and other kinds go on', async (t) => {
  const { open, opened } = gate();
  const slow = ({ kind }) => (kind === 'Secret' ? opened : 202);
  const { send, drain, requests, logs, sweeps } = await forwarding(t, slow, { concurrency: 1, capacity: 2 });
  for (const name of ['a', 'a', 'a', 'a']) send(name);
  send('a', 'delete');
  for (const name of ['b', 'c']) send(name);
  send('map', 'add', ConfigMap);
  await eventually('one of each kind', () => requests.length === 2);

  open();
  await drain();
  const secrets = requests.filter(({ kind }) => kind === 'Secret');
  t.strictSame(
    secrets.map(({ id }) => id),
    ['1', '4', '5'],
    'the one in flight, the latest update, and the deletion',
  );
  t.match(logs, [{ msg: 'events dropped: too many were waiting', kind: 'Secret', dropped: 2 }]);
  t.strictSame(sweeps(), ['/apis/v1/namespaces/hubfn/pingsources/secretive']);
});

t.test('draining gives up at its deadline, and says what it left', async (t) => {
  const { forwarder, send, logs } = await forwarding(t, never, { concurrency: 1 });
  for (const name of ['a', 'b', 'c']) send(name);
  await forwarder.drain(0.05);
  t.match(logs, [{ dropped: 2 }, { msg: 'event dropped', object: 'Secret east/a' }]);
});

t.test('a subscription survives its ConfigMap, and a spoilt one stops no other', async (t) => {
  const [spoilt, good] = subscriptions.map((subscription) => subscriptionConfigMap(subscription, 'hubfn'));
  const hub = memoryHub([{ ...spoilt, data: { 'watches.json': '[{"kind":{}}]' } }, good]);
  const complaints = [];
  const read = await readSubscriptions(hub, 'hubfn', (message) => complaints.push(message));
  t.strictSame(
    read.map((subscription) => subscriptionConfigMap(subscription, 'hubfn')),
    [good],
  );
  t.strictSame(read[0].watches[0].scope, subscriptions[1].watches[0].scope);
  t.match(complaints, [/^ConfigMap hubfn\/secretive-watches is ignored: watches.json: \[0\].kind.apiVersion/]);
});

const K_SINK = 'http://127.0.0.1:1';
const mistakes = [
  ['no sink', [], {}, /Give --sink URL, or set K_SINK/],
  ['a sink that is no URL', ['--sink', 'broker:80'], {}, /The sink must be a URL/],
  ['overrides that are not JSON', [], { K_SINK, K_CE_OVERRIDES: '{' }, /K_CE_OVERRIDES must be JSON/],
  ['an override of the type', [], { K_SINK, K_CE_OVERRIDES: '{"extensions":{"type":"x"}}' }, /K_CE_OVERRIDES/],
  ['two ways to choose', ['--deployed', '--only', 'hub-accept'], { K_SINK }, /Give one of them/],
];
for (const [name, args, env, stderr] of mistakes) {
  t.test(`hubfn watch refuses ${name}`, async (t) =>
    t.match(await hubfn(['watch', ...args], { env }), { status: 2, stderr }),
  );
}
