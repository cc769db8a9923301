import { HTTP } from 'cloudevents';
import t from 'tap';
import { Secret } from 'hubfn/kinds';
import { refTo } from '../../../eventing/kube/objects.js';
import { toCloudEvent } from '../../../eventing/controller/events.js';
import { startWatching } from '../../../eventing/source/watcher.js';
import { eventually } from '../../support/processes.js';
import { capturedLog, Original, watchOf } from '../../support/runtime.js';
import { sendJson, statusOf, stubServer } from '../../support/stub-server.js';

const line = (type, name, resourceVersion) =>
  `${JSON.stringify({ type, object: { kind: 'PartialObjectMetadata', metadata: { namespace: 'east', name, resourceVersion } } })}\n`;

/** Each watch request gets the next of `answers`, and the last one stays open. Lists answer with versions 100, 200... */
async function watching(t, answers, watches = [watchOf(Secret)], options = {}) {
  let version = 0;
  const stub = await stubServer(
    t,
    ({ query }, response) => {
      if (query.watch) (answers.shift() ?? (() => response.flushHeaders()))(response);
      else sendJson(response, 200, { items: [], metadata: { resourceVersion: String((version += 100)) } });
    },
    options,
  );
  const [stop, seen, logs] = [new AbortController(), [], capturedLog()];
  t.teardown(() => stop.abort());
  await startWatching(
    stub.client,
    watches.map((watch) => ({ name: 'test', watch })),
    {
      log: logs.log,
      signal: stop.signal,
      onEvent: ({ verb, ref }) => seen.push(`${verb} ${ref.kind} ${ref.namespace}/${ref.name}`),
      onGap: () => seen.push('gap'),
    },
  );
  const starts = () => stub.requests.filter(({ query }) => query.watch).map(({ query }) => query.resourceVersion);
  return { ...stub, ...logs, seen, starts };
}

t.test('reports changes from now on, from metadata alone, however the lines are cut', async (t) => {
  const text = line('ADDED', 'é', '101') + line('BOOKMARK', '', '102') + line('MODIFIED', 'a') + line('DELETED', 'a');
  const byteByByte = (response) => Buffer.from(text).forEach((byte) => response.write(Buffer.of(byte)));
  const { seen, requests } = await watching(t, [byteByByte]);
  await eventually('three events', () => seen.length === 3);
  t.strictSame(seen, ['add Secret east/é', 'update Secret east/a', 'delete Secret east/a']);
  t.match(requests, [
    { query: { limit: '1' }, headers: { accept: /as=PartialObjectMetadataList;/ } },
    { query: { resourceVersion: '100', timeoutSeconds: '300' }, headers: { accept: /as=PartialObjectMetadata;/ } },
  ]);
});

t.test('declarations of the same objects share a watch, and hear only their verbs and names', async (t) => {
  const watches = [watchOf({ kind: Secret, events: ['delete'] }), watchOf({ kind: Secret, namePrefix: 'pull-' })];
  const text = line('ADDED', 'other') + line('ADDED', 'pull-a') + line('DELETED', 'other');
  const { seen, starts } = await watching(t, [(response) => response.write(text)], watches);
  await eventually('two events', () => seen.length >= 2);
  t.strictSame([seen, starts()], [['add Secret east/pull-a', 'delete Secret east/other'], ['100']]);
});

const refusing = (code) => (response) => sendJson(response, code, statusOf(code));
const interruptions = [
  { name: 'ends', answer: (r) => r.end(line('BOOKMARK', '', '150')), from: '150' },
  { name: 'is cut in mid-line', answer: (r) => r.write('{"type":"ADD', () => r.destroy()), from: '100' },
  { name: 'is never answered', answer: () => {}, options: { timeoutSeconds: 2 }, from: '100' },
  ...[401, 403, 429, 503].map((code) => ({ name: `gets ${code}`, answer: refusing(code), from: '100' })),
  { name: 'has expired', answer: (r) => r.end(`${JSON.stringify({ type: 'ERROR', object: statusOf(410) })}\n`) },
  { name: 'is ahead of a restored etcd', answer: refusing(504) },
  { name: 'loses its CRD', answer: refusing(404) },
];

t.test('interruptions', async (t) => {
  t.jobs = 4;
  for (const { name, answer, options, from } of interruptions) {
    t.test(
      `a watch that ${name} ${from ? 'resumes in its place' : 'starts afresh, and reports the gap'}`,
      async (t) => {
        const next = (response) => response.write(line('ADDED', 'a', '999'));
        const { seen, starts } = await watching(t, [answer, next], undefined, options);
        await eventually('the next event', () => seen.includes('add Secret east/a'));
        t.strictSame([starts(), seen.slice(0, -1)], from ? [['100', from], []] : [['100', '200'], ['gap']]);
      },
    );
  }
});

t.test('a garbled line is never quoted in the log', async (t) => {
  const { said } = await watching(t, [(response) => response.write('hunter2\n')]);
  await eventually('a warning', () => said('warn').length > 0);
  t.match(said('warn')[0], /is not JSON/);
  t.notMatch(said('warn')[0], /hunter2/);
});

t.test('a server that hangs up at once is not flooded, and is complained of once', async (t) => {
  const times = [];
  const hangUp = (response) => (times.push(performance.now()), response.destroy());
  const { said } = await watching(t, Array(100).fill(hangUp));
  await eventually('four attempts', () => times.length >= 4);
  // Only a lower bound, which a slow machine cannot break.
  t.ok(times[3] - times[0] > 1300, 'the pauses grow');
  t.equal(said('warn').length, 1);
});

t.test('a watch that goes silent without an error is given up', async (t) => {
  const { client } = await stubServer(t, (_request, response) => response.write(line('ADDED', 'a', '1')));
  const timers = t.capture(globalThis, 'setTimeout', setTimeout);
  const stream = client.watch(Secret, { scope: {}, signal: new AbortController().signal });
  await stream.next();
  const [giveUp] = timers.args().find(([, ms]) => ms === 315_000);
  const next = stream.next();
  giveUp();
  await t.rejects(next, { status: 0, message: /went silent/ });
});

t.test('tells each version, and which functions an update of other fields does not concern', async (t) => {
  const at = (resourceVersion, type, labels) => ({
    metadata: { namespace: 'east', name: 'a', uid: 'u', resourceVersion, labels },
    type,
  });
  const changes = [at('101', 'x'), at('102', 'y'), at('103', 'y', { a: 'b' }), at('104', 'z')];
  const { client, requests } = await stubServer(t, ({ query }, response) => {
    if (!query.watch) sendJson(response, 200, { items: [at('90', 'x')], metadata: { resourceVersion: '100' } });
    else response.write(changes.map((object) => `${JSON.stringify({ type: 'MODIFIED', object })}\n`).join(''));
  });
  const [stop, seen] = [new AbortController(), []];
  t.teardown(() => stop.abort());
  const subscribers = ['type', 'metadata.labels'].map((name) => ({
    name,
    watch: watchOf({ kind: Secret, fields: [name] }),
  }));
  await startWatching(client, subscribers, {
    log: capturedLog().log,
    signal: stop.signal,
    onEvent: ({ version, skip }) => seen.push([version, ...skip]),
  });
  await eventually('the events', () => seen.length === 3);
  t.strictSame(seen, [[102, 'metadata.labels'], [103, 'type'], [104]]);
  t.match(requests[1], { query: { resourceVersion: '100' }, headers: { accept: /^application\/json$/ } });
});

t.test("events have ApiServerSource's shape, empty namespace included", async (t) => {
  const event = { id: 'one', time: new Date(0), verb: 'add', ref: refTo(Original, { name: 'a' }) };
  const { headers, body } = HTTP.binary(toCloudEvent(event, Original, 'https://hub'));
  t.strictSame(headers, {
    'content-type': 'application/json',
    'ce-specversion': '1.0',
    'ce-id': 'one',
    'ce-time': '1970-01-01T00:00:00.000Z',
    'ce-type': 'dev.knative.apiserver.ref.add',
    'ce-source': 'https://hub',
    'ce-subject': '/apis/example.com/v1/namespaces//originals/a',
    'ce-apiversion': 'example.com/v1',
    'ce-kind': 'Original',
    'ce-namespace': '',
    'ce-name': 'a',
  });
  t.strictSame(JSON.parse(body), { apiVersion: 'example.com/v1', kind: 'Original', name: 'a' });
});
