import fc from 'fast-check';
import t from 'tap';
import { deepStrictEqual, equal, match, throws } from 'node:assert/strict';
import { parse, stringify } from 'yaml';
import { readDocuments } from '../../../../eventing/replay/input/documents.js';
import { Source } from '../../../../eventing/replay/input/source.js';
import { Warnings } from '../../../../eventing/replay/input/warnings.js';
import { toYaml } from '../../../../eventing/support/yaml.js';
import { clusterNamed, displayed, eventAbout, jsonLines, lines, read } from './support.js';

const check = (t, property, numRuns) => t.resolves(async () => fc.assert(property, { seed: 5, numRuns }));

const PIECES = [
  'y',
  'No',
  'on',
  'null',
  '~',
  '0',
  '1',
  '8',
  '0x',
  '0o',
  'e',
  '_',
  '.',
  '.inf',
  '-',
  '+',
  ':',
  ': ',
  ' #',
  '<<',
  '=',
];
const MARKS = [
  '\n',
  '\n\n',
  '\r',
  ' ',
  '\t',
  '---',
  '...',
  '"',
  "'",
  '\\',
  '{{',
  '}',
  '[',
  '*',
  '&',
  '!',
  '|',
  '%',
  '\u0085',
  '\u2028',
  '\uFEFF',
];
const text = fc.oneof(
  fc.string({ unit: fc.constantFrom(...PIECES), maxLength: 4 }),
  fc.string({ unit: fc.constantFrom(...PIECES, ...MARKS), maxLength: 6 }),
  fc.string({ unit: 'binary', maxLength: 6 }),
  fc.constantFrom('2030-01-01', '2030-01-01T12:00:00Z', '__proto__', 'constructor'),
);
const { fields } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    text,
    fc.boolean(),
    fc.constant(null),
    fc.double({ noNaN: true, min: -1e15, max: 1e15 }),
    fc.array(tie('value'), { maxLength: 3 }),
    tie('fields'),
  ),
  fields: fc.dictionary(text, tie('value'), { maxKeys: 4 }),
}));
const json = fields.map((value) => JSON.parse(JSON.stringify(value)));

const valuesIn = (content) => [...readDocuments(new Source('in', content), new Warnings())].map(({ value }) => value);

t.test('output YAML reads back the same, as Kubernetes reads it and as YAML 1.2', async (t) => {
  const property = fc.property(json, (value) => {
    const yaml = toYaml(value);
    deepStrictEqual(valuesIn(yaml), [value]);
    deepStrictEqual(parse(yaml), value);
  });
  await check(t, property, 1000);
});

t.test('JSON values are told apart, whatever their strings hold', async (t) => {
  const property = fc.property(
    fc.array(json),
    fc.constantFrom('', ' ', '\n', '\n---\n'),
    fc.nat(4),
    (values, gap, indent) => {
      deepStrictEqual(valuesIn(values.map((value) => JSON.stringify(value, null, indent)).join(gap)), values);
    },
  );
  await check(t, property, 300);
});

t.test('a repeated JSON key is refused, and none is imagined, whatever the strings hold', async (t) => {
  const property = fc.property(json, text, fc.constantFrom(':', ' : ', '\t:'), (value, key, colon) => {
    const member = `${JSON.stringify(key)}${colon}${JSON.stringify(value)}`;
    equal(valuesIn(`{${member}}`).length, 1);
    throws(() => valuesIn(`{${member},${member}}`), /^UsageError: in:\d+: /);
  });
  await check(t, property, 300);
});

const asList = (items) => ({ apiVersion: 'v1', kind: 'List', items });
const writer = fc.constantFrom(
  (objects) => objects.map(toYaml).join('---\n'),
  (objects) => toYaml(asList(objects)),
  (objects) =>
    stringify(asList(objects), {
      defaultStringType: 'QUOTE_DOUBLE',
      defaultKeyType: 'QUOTE_DOUBLE',
      doubleQuotedAsJSON: true,
      indentSeq: false,
    }),
  (objects) => JSON.stringify(asList(objects), null, '\t'),
  (objects) => jsonLines(...objects),
  (objects) => jsonLines(...objects.map((object) => ({ type: 'ADDED', object }))),
  (objects) =>
    JSON.stringify(
      objects.map((object) => eventAbout(object)),
      null,
      2,
    ),
  (objects) => lines(objects.flatMap((object) => displayed(eventAbout(object)))),
);
const encoder = fc.constantFrom(
  (content) => content,
  (content) => `\uFEFF${content}`,
  (content) => content.replaceAll('\n', '\r\n'),
  (content) => Buffer.from(`\uFEFF${content.replaceAll('\n', '\r\n')}`, 'utf16le'),
);
const clusters = fc
  .array(json, { minLength: 1, maxLength: 4 })
  .map((extras) => extras.map((extra, i) => ({ ...clusterNamed(`c${i}`), extra })));

t.test('every form and encoding gives the same objects', async (t) => {
  const property = fc.asyncProperty(clusters, writer, encoder, async (objects, write, encode) => {
    const result = await read(t, encode(write(objects)));
    deepStrictEqual(result.error ?? result.objects, objects);
  });
  await check(t, property, 200);
});

t.test('a wrong value is reported on its own line, in every form', async (t) => {
  const property = fc.asyncProperty(clusters, fc.nat(), writer, encoder, async (objects, pick, write, encode) => {
    const index = pick % objects.length;
    const content = write(objects.with(index, { ...objects[index], spec: { hubAcceptsClient: 'culprit' } }));
    const { error } = await read(t, encode(content));
    equal(error.split(':')[1], String(content.split('\n').findIndex((line) => line.includes('culprit')) + 1));
  });
  await check(t, property, 200);
});

t.test('a damaged file is read or refused with its line, and never crashes', async (t) => {
  const damage = fc.tuple(fc.nat(), fc.nat(12), fc.constantFrom('', ...PIECES, ...MARKS));
  const property = fc.asyncProperty(
    clusters,
    writer,
    fc.array(damage, { minLength: 1, maxLength: 3 }),
    async (objects, write, damages) => {
      const content = damages.reduce((whole, [pick, length, insert]) => {
        const at = pick % whole.length;
        return whole.slice(0, at) + insert + whole.slice(at + length);
      }, write(objects));
      const { error } = await read(t, content);
      if (error !== undefined) match(error, /^in:[1-9]\d*: \S/);
    },
  );
  await check(t, property, 500);
});
