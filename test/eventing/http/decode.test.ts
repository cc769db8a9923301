import { HTTP } from 'cloudevents';
import t from 'tap';
import { Lease } from 'hubfn/kinds';
import { refTo } from '../../../eventing/kube/objects.js';
import { decodeHttp, MAX_BATCH_EVENTS, MAX_NESTING } from '../../../eventing/http/decode.js';
import { toCloudEvent } from '../../../eventing/controller/events.js';
import { fuzzDecoders } from '../../reliability/fuzz.js';

const ref = { apiVersion: 'v1', kind: 'Secret', namespace: 'east', name: 'pull' };
const attributes = {
  specversion: '1.0',
  id: 'one',
  source: 'https://hub',
  type: 'dev.knative.apiserver.ref.update',
  apiversion: 'v1',
  kind: 'Secret',
  namespace: 'east',
  name: 'pull',
};
const decoded = { type: 'object', id: 'one', time: undefined, verb: 'update', ref };
const onlyData = { apiversion: undefined, kind: undefined, namespace: undefined, name: undefined };

const given = (fields) => Object.entries(fields).filter(([, value]) => value !== undefined);
const binary = (changes = {}, body = JSON.stringify(ref), contentType = 'application/json') => [
  Object.fromEntries([
    ...given({ ...attributes, ...changes }).map(([name, value]) => [`ce-${name}`, value]),
    ...(contentType ? [['content-type', contentType]] : []),
  ]),
  body,
];
const structured = (changes = {}, contentType = 'application/cloudevents+json') => [
  { 'content-type': contentType },
  JSON.stringify({ ...attributes, ...changes }),
];
const batch = (events) => [{ 'content-type': 'application/cloudevents-batch+json' }, JSON.stringify(events)];
const nested = (depth) => '['.repeat(depth) + ']'.repeat(depth);
const eventsIn = (request) => decodeHttp(...request).map(({ event }) => event);

const accepted = {
  'binary mode': binary(),
  'structured mode': structured(),
  'a batch': batch([attributes]),
  'a charset': binary(onlyData, JSON.stringify(ref), 'application/json; charset=utf-8'),
  'a charset without a space': binary(onlyData, JSON.stringify(ref), 'Application/JSON;charset=UTF-8'),
  'a structured charset without a space': structured({}, 'application/cloudevents+json;charset=UTF-8'),
  'a text body with no content type': binary({}, 'hello', null),
  'no body': binary({}, ''),
  'JSON behind white space': binary(onlyData, ` \n${JSON.stringify(ref)}`),
  'JSON behind a byte order mark': binary(onlyData, `\uFEFF${JSON.stringify(ref)}`),
  'percent-encoded headers': binary({ name: '%70ull' }),
  'null for an absent attribute': structured({ subject: null, time: null }),
  "a Broker's own extensions": binary({ knativearrivaltime: '2030-01-01T12:00:00Z', knativebrokerttl: '255' }),
  data_base64: structured({ ...onlyData, datacontenttype: 'application/json', data_base64: btoa(JSON.stringify(ref)) }),
  'a whole object, named only by its data': structured({
    ...onlyData,
    type: 'dev.knative.apiserver.resource.update',
    data: { apiVersion: 'v1', kind: 'Secret', metadata: { namespace: 'east', name: 'pull' } },
  }),
  'data that names another object than the attributes do': binary({}, JSON.stringify({ ...ref, name: 'other' })),
  'nesting up to the limit': binary({}, nested(MAX_NESTING)),
  'brackets within a string': binary({}, JSON.stringify(`\\"${'['.repeat(1000)}`)),
};

for (const [name, request] of Object.entries(accepted)) {
  t.test(`accepts ${name}`, async (t) => t.strictSame(eventsIn(request), [decoded]));
}

const refused = [
  ['a plain POST', [{ 'content-type': 'application/json' }, '{}'], /not a CloudEvent/],
  ...['id', 'type', 'source', 'specversion'].flatMap((name) => [
    [`binary mode without ${name}`, binary({ [name]: undefined }), `attribute ${name} is required`],
    [`structured mode without ${name}`, structured({ [name]: undefined }), `attribute ${name} is required`],
  ]),
  ['an unknown specversion', binary({ specversion: '2.0' }), /must be "1.0"/],
  ['a time that is none, instead of taking the present', binary({ time: 'yesterday' }), /time must be like/],
  ['an empty subject', binary({ subject: '' }), /subject/],
  ['ce-datacontenttype', binary({ datacontenttype: 'text/xml' }), /use Content-Type/],
  ['truncated JSON', binary({}, '{"a":'), /not valid JSON/],
  ['text that claims to be JSON', binary({}, 'garbage'), /not valid JSON/],
  ['another event format', structured({}, 'application/cloudevents+avro'), /only the JSON event format/],
  ['an array in structured mode', [structured()[0], '[]'], /must be a JSON object/],
  ['an object in batch mode', batch(attributes), /must be a JSON array/],
  ['a batch with one bad event', batch([attributes, {}]), /is required/],
  ['an attribute that shadows a method', structured({ validate: 1 }), /not a valid CloudEvent/],
  ['nesting past the limit', binary({}, nested(MAX_NESTING + 1)), /nests deeper/],
  ['an id too long to keep', structured({ id: 'x'.repeat(513) }), /id is longer/],
  ['a kind too long to keep', structured({ kind: 'x'.repeat(513) }), /kind is longer/],
  ['an object without a name', binary({ name: undefined }, '{}'), /does not give its object's name/],
  ['a name that is a number', structured({ name: 7 }), /must be a string/],
  ...['..', '.', 'a/b', 'a%2Fb', 'a%252Fb', 'a%00', 'a%0Ab'].map((name) => [
    `the name ${name}`,
    binary({ name }),
    /not a valid Kubernetes name/,
  ]),
  ...['..', 'East', 'a?watch=1'].map((namespace) => [
    `the namespace ${namespace}`,
    binary({ namespace }),
    /namespace is not a valid name/,
  ]),
];

for (const [name, request, message] of refused) {
  t.test(`refuses ${name}`, async (t) => {
    t.throws(() => eventsIn(request), { name: 'BadEventError', status: 400, message });
  });
}

t.test('a batch may be empty or full, and no more', async (t) => {
  t.strictSame(eventsIn(batch([])), []);
  t.equal(eventsIn(batch(Array(MAX_BATCH_EVENTS).fill(attributes))).length, MAX_BATCH_EVENTS);
  t.throws(() => eventsIn(batch(Array(MAX_BATCH_EVENTS + 1).fill(attributes))), { status: 413 });
});

t.test('an empty namespace means a cluster-scoped object, whatever the data says', async (t) => {
  t.strictSame(eventsIn(binary({ namespace: '' }))[0].ref, { apiVersion: 'v1', kind: 'Secret', name: 'pull' });
});

t.test('keeps the time that was sent', async (t) => {
  const [{ time }] = eventsIn(binary({ time: '2030-01-01T13:00:00.123456789+01:00' }));
  t.equal(time.toISOString(), '2030-01-01T12:00:00.123Z');
});

t.test('any ping is a tick, and other types are not ours', async (t) => {
  t.match(eventsIn(binary({ type: 'dev.knative.sources.ping' }, '', null)), [{ type: 'tick' }]);
  t.match(eventsIn(binary({ type: 'dev.knative.apiserver.ref.patch' })), [{ type: 'other' }]);
});

t.test('reads back what the watcher sends', async (t) => {
  const event = { ...decoded, time: new Date(0), ref: refTo(Lease, { namespace: 'east', name: 'lease' }) };
  Object.assign(event, { version: 12 });
  for (const mode of ['binary', 'structured']) {
    const { headers, body } = HTTP[mode](toCloudEvent(event, Lease, 'https://hub'));
    t.strictSame(eventsIn([headers, body]), [event], mode);
  }
});

t.test('whatever is sent, the outcome is a refusal or events with safe names', async (t) => {
  const { accepted, refused } = fuzzDecoders({ runs: 3000, seed: 1 });
  t.ok(accepted > 100 && refused > 100, `both outcomes were met: ${accepted} and ${refused}`);
});

t.test('a header is unquoted, and percent-decoded once', async (t) => {
  const cases = [
    ['subject', 'Euro%20%e2%82%AC%2520', 'Euro €%20'],
    ['subject', '100% of%20it', '100% of it'],
    ['subject', '"a \\"b\\"%21"', 'a "b"!'],
    ['subject', '%C0%A0', '%C0%A0'],
    ['source', 'https%3A%2F%2Fhub', 'https://hub'],
    ['source', 'https://hub/a%20b/%E2%82%AC%25', 'https://hub/a%20b/%E2%82%AC%25'],
    ['source', 'https://hub/a%2520b', 'https://hub/a%20b'],
  ];
  for (const [name, sent, want] of cases) t.equal(decodeHttp(...binary({ [name]: sent }))[0].cloudEvent[name], want);
});

t.test('a leap second counts as the second before it', async (t) => {
  for (const time of ['2016-12-31T23:59:60.5Z', '2016-12-31T15:59:60.5-08:00']) {
    for (const mode of [binary, structured])
      t.strictSame(eventsIn(mode({ time }))[0].time, new Date('2016-12-31T23:59:59.5Z'));
  }
  t.throws(() => eventsIn(binary({ time: '2016-12-31T23:59:61Z' })), /time must be like/);
});
