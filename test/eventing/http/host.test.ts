import { PassThrough } from 'node:stream';
import t from 'tap';
import { KubeEvent } from '../../../eventing/kube/kinds.js';
import { ApiError } from '../../../eventing/kube/errors.js';
import { EventRecorder } from '../../../eventing/telemetry/event-recorder.js';
import { MAX_BATCH_EVENTS } from '../../../eventing/http/decode.js';
import { buildHost, MAX_ARRIVING_BYTES, MAX_BODY_BYTES, MAX_OPEN_EVENTS } from '../../../eventing/http/host.js';
import hubAccept from '../../../functions/hub-accept/index.js';
import { cluster, namespace } from '../../support/fixtures.js';
import { memoryHub } from '../../support/memory.js';
import { eventually } from '../../support/processes.js';
import { capturedLog, copier, copiesIn, Copy, gate, names, original, running } from '../../support/runtime.js';
import { unavailable } from '../../support/runtime.js';

const event = (name, more = {}) => ({
  specversion: '1.0',
  id: `about-${name}`,
  source: 'https://hub',
  type: 'dev.knative.apiserver.resource.update',
  apiversion: 'example.com/v1',
  kind: 'Original',
  name,
  ...more,
});

function hosted(t, hub, options = {}, fn = copier()) {
  const live = running(fn, hub, options);
  const app = buildHost(live.dispatcher, live.metrics, options.answerSeconds);
  t.teardown(() => app.close());
  const post = (payload, { url = '/', headers = {} } = {}) => {
    const type = `application/cloudevents${Array.isArray(payload) ? '-batch' : ''}+json`;
    return Promise.resolve(app.inject({ method: 'POST', url, payload, headers: { 'content-type': type, ...headers } }));
  };
  return { ...live, app, post };
}

const failing = (error) => ({ around: (call, proceed) => (call.isWrite ? Promise.reject(error) : proceed()) });
const stalledAt = (stall) => ({ around: (_call, proceed) => stall.wait().then(() => proceed()) });

t.test('answers with an empty 204, and only once the work is done', async (t) => {
  const [hub, stall] = [memoryHub([original('a')]), gate()];
  const { post } = hosted(t, hub, stalledAt(stall));
  const answer = post(event('a')).then(async ({ statusCode, body }) => [statusCode, body, await copiesIn(hub)]);
  await stall.reached;
  stall.open();
  t.strictSame(await answer, [204, '', { a: 'hello' }]);
});

const answers = [
  { name: 'a kind that is not ours', sent: event('a', { kind: 'Pod' }), status: 204, result: 'ignored' },
  { name: 'a type that is not ours', sent: event('a', { type: 'com.example' }), status: 204, result: 'ignored' },
  { name: 'a tick', sent: event('a', { type: 'dev.knative.sources.ping' }), status: 204, result: 'done' },
  { name: 'a lasting fault', options: failing(new ApiError(403, 'Forbidden', 'no')), status: 204, result: 'failed' },
  { name: 'a passing fault', options: failing(unavailable()), status: 503, result: 'retry' },
  { name: 'a missing CRD', lacks: Copy, status: 204, result: 'idle' },
];

for (const { name, sent = event('a'), options, lacks, status, result } of answers) {
  t.test(`${name} gets ${status} and is counted`, async (t) => {
    const hub = memoryHub([original('a')]);
    if (lacks) hub.setInstalled(lacks, false);
    const { post, app, said } = hosted(t, hub, options);
    t.equal((await post(sent)).statusCode, status);
    t.match((await app.inject('/metrics')).body, new RegExp(`hubfn_events_total{type="\\w+",result="${result}"} 1`));
    t.equal(said('error').length, options ? 1 : 0);
  });
}

t.test('one passing fault makes a batch 503, and its other events are served', async (t) => {
  const hub = memoryHub([original('a'), original('b')]);
  const around = ({ name }, proceed) => (name === 'a' ? Promise.reject(unavailable()) : proceed());
  t.equal((await hosted(t, hub, { around }).post([event('a'), event('b')])).statusCode, 503);
  t.strictSame(await copiesIn(hub), { b: 'hello' });
});

t.test('the probes stay green while the API server is down', async (t) => {
  const { app } = hosted(t, memoryHub(), { around: () => Promise.reject(unavailable()) });
  for (const path of ['/healthz', '/readyz']) t.equal((await app.inject(path)).statusCode, 200);
});

const long = '€'.repeat(5000);
const refusals = [
  { name: 'no event', sent: {}, status: 400 },
  { name: 'a name that leaves its path', sent: event('../secrets'), status: 400 },
  { name: 'a long attribute name', sent: event('a', { [long]: 1 }), status: 400 },
  { name: 'a broken URL', sent: event('a'), url: `/%zz${'x'.repeat(5000)}`, status: 400 },
  { name: 'a broken content type', sent: '{}', headers: { 'content-type': ';'.repeat(5000) }, status: 400 },
  { name: 'deep nesting', sent: '['.repeat(1e6), status: 400 },
  { name: 'too large a body', sent: event('a', { data: 'x'.repeat(MAX_BODY_BYTES) }), status: 413 },
  { name: 'too large a batch', sent: Array(MAX_BATCH_EVENTS + 1).fill(event('a')), status: 413 },
];

for (const { name, sent, status, ...request } of refusals) {
  t.test(`${name} gets a short ${status}, and no request reaches the API server`, async (t) => {
    const { post, calls } = hosted(t, memoryHub([original('a')]));
    const { statusCode, rawPayload } = await post(sent, request);
    t.strictSame([statusCode, calls], [status, []]);
    t.ok(rawPayload.length < 700, `${rawPayload.length} bytes`);
  });
}

t.test('an object as large as etcd allows fits', async (t) => {
  t.equal((await hosted(t, memoryHub()).post(event('a', { data: 'x'.repeat(3 * 2 ** 20) }))).statusCode, 204);
});

t.test('past the limit on waiting keys, new keys get 503 and waiting ones are still let in', async (t) => {
  const [hub, stall] = [memoryHub(['a', 'b', 'c'].map((name) => original(name))), gate()];
  const { post } = hosted(t, hub, { ...stalledAt(stall), concurrentKeys: 1, maxWaitingKeys: 1 });
  const admitted = post([event('a'), event('b'), event('b')]);
  await stall.reached;
  t.match(await post(event('c')), { statusCode: 503, body: /too many keys/, headers: { 'retry-after': '1' } });
  stall.open();
  t.strictSame([(await admitted).statusCode, await copiesIn(hub)], [204, { a: 'hello', b: 'hello' }]);
  t.equal((await post(event('c'))).statusCode, 204);
});

t.test('past the limit on open events, even those of one key get 503', async (t) => {
  const stall = gate();
  const { post } = hosted(t, memoryHub(), stalledAt(stall));
  const batches = names(MAX_OPEN_EVENTS / MAX_BATCH_EVENTS + 1).map(() =>
    post(Array(MAX_BATCH_EVENTS).fill(event('a'))),
  );
  t.match(await Promise.race(batches), { statusCode: 503, body: /too many events/ });
  stall.open();
  t.equal((await Promise.all(batches)).filter(({ statusCode }) => statusCode === 503).length, 1);
});

t.test('large bodies that are still arriving shut out further large ones, and never small ones', async (t) => {
  const { post } = hosted(t, memoryHub());
  const large = event('a', { data: 'x'.repeat(100_000) });
  const slow = names(MAX_ARRIVING_BYTES / MAX_BODY_BYTES).map(() => new PassThrough());
  const pending = slow.map((body) => post(body, { headers: { 'transfer-encoding': 'chunked' } }));

  await eventually('a refusal', async () => (await post(large)).statusCode === 503);
  t.equal((await post(event('a'))).statusCode, 204);
  for (const body of slow) body.end('not JSON');
  await Promise.all(pending);
  t.equal((await post(large)).statusCode, 204);
});

t.test('an event whose body lies changes nothing', async (t) => {
  const hub = memoryHub([namespace('default'), cluster('east', { spec: { hubAcceptsClient: false } })]);
  const observers = [new EventRecorder(hub, capturedLog().log)];
  const { post } = hosted(t, hub, { observers }, hubAccept.configure());
  const about = (name, verb, data) =>
    event(name, { apiversion: data.apiVersion, kind: data.kind, type: `dev.knative.apiserver.resource.${verb}`, data });
  await post(about('east', 'add', cluster('east')));
  const before = hub.objects();

  const role = { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'ClusterRole' };
  const lies = [
    about('east', 'update', cluster('east', { spec: { hubAcceptsClient: true } })),
    about('east', 'delete', cluster('east')),
    about('ghost', 'add', cluster('ghost')),
    about('registration', 'add', cluster('registration')),
    about('open-cluster-management:managedcluster:work', 'delete', role),
  ];
  t.equal((await post(lies)).statusCode, 204);
  t.strictSame(hub.objects(), before);
});

t.test('a failure is recorded as a Kubernetes Event once, and only on an object that exists', async (t) => {
  const hub = memoryHub([namespace('default'), original('a')]);
  const observers = [new EventRecorder(hub, capturedLog().log)];
  const { post } = hosted(t, hub, { observers }, copier({ plan: () => Promise.reject(new Error('broken')) }));
  for (const name of ['a', 'a', 'ghost']) await post(event(name));
  const recorded = (await hub.list(KubeEvent)).map(({ involvedObject, message }) => [involvedObject.name, message]);
  t.strictSame(recorded, [['a', 'broken']]);
});

t.test(
  'an event that waits too long is accepted, and its work is done even if the process is told to stop',
  async (t) => {
    const [hub, stall] = [memoryHub([original('a'), original('b')]), gate()];
    const { post, dispatcher } = hosted(t, hub, { ...stalledAt(stall), concurrentKeys: 1, answerSeconds: 0.001 });
    const answers = await Promise.all([post(event('a')), post(event('b'))]);
    t.strictSame(
      answers.map(({ statusCode }) => statusCode),
      [202, 202],
    );
    const stopped = dispatcher.stop();
    stall.open();
    await stopped;
    t.strictSame(await copiesIn(hub), { a: 'hello', b: 'hello' });
  },
);
