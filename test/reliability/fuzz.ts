import assert from 'node:assert/strict';
import fc from 'fast-check';
import { RoleBinding } from 'hubfn/kinds';
import { objectPath } from '../../eventing/kube/client/paths.js';
import { BadEventError, decodeHttp } from '../../eventing/http/decode.js';

const VALID = {
  specversion: '1.0',
  id: 'one',
  source: 'https://hub',
  type: 'dev.knative.apiserver.ref.add',
  apiversion: 'v1',
  kind: 'Secret',
  namespace: 'east',
  name: 'pull',
};
const FIELDS = [
  ...Object.keys(VALID),
  ...['time', 'subject', 'dataschema', 'schemaurl', 'datacontenttype', 'datacontentencoding', 'data', 'data_base64'],
  ...['__proto__', 'constructor', 'validate', 'toJSON'],
];

const piece = fc.constantFrom('.', '..', '/', '\\', '%', '%2F', '%2e', '?', '#', ' ', '\n', '\0', '\ud800', 'é', 'a');
const text = fc.oneof(fc.string({ unit: piece, maxLength: 4 }), fc.string({ unit: 'binary' }));
const value = fc.oneof(text, fc.jsonValue({ maxDepth: 2 }), fc.constant(undefined));

// Random bytes would all fail at the first check, so a valid event is damaged in a few places.
const event = fc
  .array(fc.tuple(fc.constantFrom(...FIELDS, 'name', 'name', 'namespace'), value), { maxLength: 3 })
  .map((damage) => Object.fromEntries([...Object.entries(VALID), ...damage]));

const spliced = (json) =>
  fc.oneof(
    { weight: 4, arbitrary: json },
    {
      weight: 1,
      arbitrary: fc.tuple(json, fc.nat(200), text).map(([s, at, junk]) => s.slice(0, at) + junk + s.slice(at + 1)),
    },
  );

const binary = fc.tuple(
  fc.tuple(event, fc.oneof(fc.constantFrom('application/json', 'text/plain', undefined), text)).map(([fields, type]) =>
    Object.fromEntries([
      ...Object.entries(fields)
        .filter(([, value]) => typeof value === 'string')
        .map(([name, value]) => [`ce-${name.toLowerCase()}`, value]),
      ['content-type', type],
    ]),
  ),
  spliced(
    fc.oneof(
      fc.json({ maxDepth: 2 }),
      event.map((fields) => JSON.stringify({ metadata: fields })),
    ),
  ),
);
const inBody = (type, json) =>
  fc.tuple(fc.constant({ 'content-type': type }), spliced(json.map((body) => JSON.stringify(body))));
const request = fc.oneof(
  binary,
  inBody('application/cloudevents+json', event),
  inBody('application/cloudevents-batch+json', fc.array(event, { maxLength: 3 })),
);

function assertStaysInItsPath({ namespace = 'east', name }) {
  const url = new URL(objectPath(RoleBinding, { namespace, name }), 'https://hub');
  const segments = url.pathname.split('/').slice(4).map(decodeURIComponent);
  assert.deepEqual([segments, url.search, url.hash], [['namespaces', namespace, 'rolebindings', name], '', '']);
}

/** Throws, with the smallest request that shows it, if one leads to anything but a refusal or safe names. */
export function fuzzDecoders({ runs, seed }) {
  const outcomes = { accepted: 0, refused: 0 };
  const property = fc.property(request, ([headers, body]) => {
    try {
      for (const { event } of decodeHttp(headers, body)) if (event.type === 'object') assertStaysInItsPath(event.ref);
      outcomes.accepted++;
    } catch (error) {
      if (!(error instanceof BadEventError)) throw error;
      outcomes.refused++;
    }
  });
  fc.assert(property, { numRuns: runs, seed });
  return outcomes;
}
