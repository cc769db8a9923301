import { spawnSync } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import { basename, join } from 'node:path';
import t from 'tap';
import { readInputs } from '../../../../eventing/replay/input/index.js';
import { toYaml } from '../../../../eventing/support/yaml.js';
import { ROOT } from '../../../support/processes.js';
import { CLUSTER, clusterNamed, displayed, eventAbout, jsonLines, kinds, lines, read } from './support.js';

const both = [clusterNamed('east'), clusterNamed('west')];
const [east, west] = both;
const events = both.map((object) => eventAbout(object));
const pretty = (value) => `${JSON.stringify(value, null, 4)}\n`;
const list = { apiVersion: 'v1', items: both, kind: 'List', metadata: { resourceVersion: '' } };
const yaml = both.map(toYaml).join('---\n');
const utf16 = (text) => Buffer.from(`\uFEFF${text}`, 'utf16le');
const log = events.flatMap(displayed);

const request = ({ data, datacontenttype, ...attributes }) => ({
  method: 'POST',
  headers: {
    'content-type': datacontenttype,
    ...Object.fromEntries(Object.entries(attributes).map(([name, value]) => [`ce-${name}`, value])),
  },
  body: JSON.stringify(data),
});

// Each holds the same two clusters. `at` is the lines on which they begin.
const forms = [
  { name: 'YAML documents', content: yaml, at: [1, 8] },
  { name: 'empty documents and comments', content: `# c\n---\n---\n${yaml}--- # c\n~\n---\n`, at: [4, 11] },
  {
    name: 'directives and end markers',
    content: both.map((o) => `%YAML 1.1\n---\n${toYaml(o)}...\n`).join(''),
    at: [3, 12],
  },
  { name: 'documents indented as a whole', content: yaml.replace(/^(?!---|$)/gm, '    '), at: [1, 8] },
  { name: 'no last line end', content: yaml.trimEnd(), at: [1, 8] },
  { name: 'CRLF', content: yaml.replaceAll('\n', '\r\n'), at: [1, 8] },
  { name: 'CR', content: yaml.replaceAll('\n', '\r'), at: [1, 8] },
  {
    name: 'joined files, each with a byte order mark',
    content: both.map((o) => `\uFEFF---\n${toYaml(o)}`).join(''),
    at: [2, 9],
  },
  { name: 'UTF-16 from PowerShell', content: utf16(yaml.replaceAll('\n', '\r\n')), at: [1, 8] },
  { name: 'big-endian UTF-16', content: utf16(pretty(list)).swap16(), at: [4, 14] },
  { name: 'a YAML List', content: toYaml(list), at: [3, 9] },
  { name: 'a YAML List as kubectl indents it', content: toYaml(list).replace(/^ {2}(?=[- ])/gm, ''), at: [3, 9] },
  { name: 'a YAML List in flow style', content: `---\n${pretty(list).replace(/"(\w+)":/g, '$1:')}`, at: [5, 15] },
  { name: 'a YAML sequence', content: toYaml(both), at: [1, 7] },
  { name: 'a JSON List', content: pretty(list), at: [4, 14] },
  { name: 'a JSON array', content: pretty(both), at: [2, 12] },
  { name: 'a List in a List', content: toYaml({ ...list, items: [list] }), at: [5, 11] },
  { name: 'an empty List first', content: `{"apiVersion":"v1","kind":"List","items":null}\n---\n${yaml}`, at: [3, 10] },
  {
    name: 'a typed list whose items have no kind',
    content: {
      apiVersion: east.apiVersion,
      kind: 'ManagedClusterList',
      items: both.map(({ metadata, spec }) => ({ metadata, spec })),
    },
    at: [1, 1],
  },
  { name: 'concatenated JSON', content: both.map(pretty).join(''), at: [1, 11] },
  { name: 'JSON with nothing between', content: both.map((o) => JSON.stringify(o)).join(''), at: [1, 1] },
  { name: 'JSON and YAML in one file', content: `${pretty(east)}---\n${toYaml(west)}`, at: [1, 12] },
  { name: 'JSON with trailing commas', content: pretty(both).replaceAll('true', 'true,'), at: [2, 12] },
  {
    name: 'watch events',
    type: 'watch',
    content: jsonLines(
      { type: 'ADDED', object: east },
      { type: 'BOOKMARK', object: {} },
      { type: 'DELETED', object: west },
    ),
    at: [1, 3],
  },
  { name: 'CloudEvents in JSON Lines', type: 'event', content: jsonLines(...events), at: [1, 2] },
  {
    name: 'a batch of CloudEvents',
    type: 'event',
    content: `[\n${events.map((e) => JSON.stringify(e)).join(',\n')}]`,
    at: [2, 3],
  },
  {
    name: 'CloudEvents in YAML, with an unquoted version',
    type: 'event',
    content: events.map(toYaml).join('---\n').replaceAll('"1.0"', '1.0'),
    at: [1, 19],
  },
  {
    name: 'CloudEvents with base64 data',
    type: 'event',
    content: jsonLines(...events.map(({ data, ...rest }) => ({ ...rest, data_base64: btoa(JSON.stringify(data)) }))),
    at: [1, 2],
  },
  { name: 'captured requests', type: 'event', content: jsonLines(...events.map(request)), at: [1, 2] },
  {
    name: "a captured batch, with Go's headers",
    type: 'event',
    content: { headers: { 'Content-Type': ['application/cloudevents-batch+json'] }, body: JSON.stringify(events) },
    at: [1, 1],
  },
  { name: 'an event_display log', type: 'event', content: lines(log), at: [1, 25] },
  {
    name: "a log with kubectl's prefixes and timestamps",
    type: 'event',
    content: lines(log.map((line) => `[pod/display-0/user-container] 2030-01-01T12:00:00.123456789Z ${line}`)),
    at: [1, 25],
  },
  {
    name: 'a log with other lines before, within and after its events',
    type: 'event',
    content: lines(
      'Defaulted container "user-container"',
      log.toSpliced(18, 0, '{"level":"info"}'),
      'panic: x',
      '  at y',
    ),
    at: [2, 27],
  },
  {
    name: 'the interleaved logs of two pods',
    type: 'event',
    content: lines(
      displayed(events[0]).flatMap((line, i) => [`[pod/a/c] ${line}`, `[pod/b/c] ${displayed(events[1])[i]}`]),
    ),
    at: [1, 2],
  },
  {
    name: 'a log whose cloud was garbled',
    type: 'event',
    content: utf16(lines(log).replaceAll('☁️', 'Γÿü∩╕Å')),
    at: [1, 25],
  },
];

for (const { name, content, type = 'manifest', at } of forms) {
  t.test(`reads ${name}`, async (t) => {
    const { inputs, objects, warnings, error } = await read(t, content);
    t.strictSame({ error, objects, warnings }, { error: undefined, objects: both, warnings: [] });
    t.strictSame(
      inputs.map((input) => [input.type, input.origin.line]),
      at.map((line) => [type, line]),
    );
  });
}

t.test('keeps the verbs of watch events, and the times of CloudEvents', async (t) => {
  const watched = ['ADDED', 'MODIFIED', 'DELETED'].map((type) => ({ type, object: east }));
  const { inputs } = await read(t, jsonLines(...watched, { ...eventAbout(east, 'ref.delete'), namespace: 'stray' }));
  t.strictSame(
    inputs.slice(0, 3).map(({ verb }) => verb),
    ['add', 'update', 'delete'],
  );
  t.equal(inputs[3].object, undefined);
  t.strictSame(inputs[3].event, {
    type: 'object',
    id: 'id-east',
    time: new Date('2030-01-01T12:00:00Z'),
    verb: 'delete',
    ref: { apiVersion: east.apiVersion, kind: 'ManagedCluster', name: 'east' },
  });
});

const carried = (...body) => lines('apiVersion: example.io/v1', 'kind: Thing', 'metadata: {name: x}', body);

// The values are what kubectl 1.34 makes of the same text.
const values = [
  ['[y, Yes, ON, true, n, NO, off, False]', [true, true, true, true, false, false, false, false]],
  ['[yEs, oN, nil, "yes", !!str no]', ['yEs', 'oN', 'nil', 'yes', 'no']],
  ['[~, null, Null]', [null, null, null]],
  ['[0644, 0o17, 0x1F, -0b11, 1_000, +7, 08, 0b-1]', [420, 15, 31, -3, 1000, 7, 8, -1]],
  ['[1.10, 1e3, .5, 1., 12e03]', [1.1, 1000, 0.5, 1, 12000]],
  [
    '[1:30, 1.2.3, 0x, _1, 1e999, 2030-01-01, 2030-01-01T12:00:00Z]',
    ['1:30', '1.2.3', '0x', '_1', '1e999', '2030-01-01', '2030-01-01T12:00:00Z'],
  ],
  ['[!!int "3", !!binary aGk=, <<, =]', [3, 'hi', '<<', '=']],
  ['{1: a, on: b, 0x10: c, "<<": d}', { 1: 'a', true: 'b', 16: 'c', '<<': 'd' }],
  [
    '[&a {p: 1, q: 1}, {<<: *a, q: 2}, {q: 2, <<: *a}]',
    [
      { p: 1, q: 1 },
      { p: 1, q: 2 },
      { p: 1, q: 1 },
    ],
  ],
  ['{<<: [{p: 1}, {p: 2, q: 2}]}', { p: 1, q: 2 }],
  ['\'{{ fromSecret "a" "b" }} ${HOME} <NAME>\'', '{{ fromSecret "a" "b" }} ${HOME} <NAME>'],
  [
    '|\n  {{- range . }}\n  ...\n  ☁️  cloudevents.Event\n  Context Attributes,',
    '{{- range . }}\n...\n☁️  cloudevents.Event\nContext Attributes,\n',
  ],
];

for (const [text, want] of values) {
  t.test(`takes ${JSON.stringify(text)} as Kubernetes does`, async (t) => {
    const { objects, error } = await read(t, carried(`spec: ${text}`));
    t.strictSame(error ?? objects[0].spec, want);
  });
}

t.test('drops the nulls that the API server drops, and no others', async (t) => {
  const { objects } = await read(
    t,
    lines(
      [...CLUSTER, '  creationTimestamp: null', '  annotations:', '  labels: {bare: }', 'spec: {taints: ~}', 'status:'],
      ['---', 'apiVersion: work.open-cluster-management.io/v1', 'kind: ManifestWork'],
      ['metadata: {namespace: east, name: w}', 'spec: {workload: {manifests: [{kept: null}]}}'],
    ),
  );
  t.strictSame(objects[0], { ...east, metadata: { name: 'east', labels: { bare: '' } }, spec: {} });
  t.strictSame(objects[1].spec.workload.manifests, [{ kept: null }]);
});

t.test('drops the namespace of a cluster-scoped kind, though an alias shares it with a namespaced one', async (t) => {
  const { objects } = await read(
    t,
    lines(
      '- {apiVersion: v1, kind: Namespace, metadata: &m {name: east, namespace: east}}',
      '- {apiVersion: v1, kind: ConfigMap, metadata: *m}',
      '- {apiVersion: example.io/v1, kind: AccessList, metadata: *m, items: [1]}',
    ),
  );
  t.strictSame(
    objects.map(({ metadata }) => metadata.namespace),
    [undefined, 'east', 'east'],
  );
});

t.test("folds a Secret's stringData into its data", async (t) => {
  const secret = { apiVersion: 'v1', kind: 'Secret', metadata: { namespace: 'a', name: 'b' } };
  const { objects } = await read(t, { ...secret, data: { a: 'b2xk', b: 'b2xk' }, stringData: { b: 'né' } });
  t.strictSame(objects, [{ ...secret, data: { a: 'b2xk', b: 'bsOp' } }]);
});

t.test('generates names that differ from each other, and are the same in every run', async (t) => {
  const unnamed = { ...east, metadata: { generateName: 'edge-' } };
  const names = async () => (await read(t, [unnamed, unnamed])).objects.map(({ metadata }) => metadata.name);
  const [first, second] = await names();
  t.match(first, /^edge-[a-z\d]{5}$/);
  t.not(first, second);
  t.strictSame(await names(), [first, second]);
});

t.test('reads a folder in name order, with its subfolders, and passes over other files', async (t) => {
  const manifest = toYaml(east);
  const folder = t.testdir({
    'b.YML': manifest,
    a: { 'z.json': JSON.stringify(east) },
    'c.ndjson': JSON.stringify(east),
    'README.md': 'not: [yaml',
    '.github': { 'ci.yaml': 'on: push' },
  });
  symlinkSync(folder, join(folder, 'a/loop'));
  const { inputs } = await readInputs([folder], { kinds });
  t.strictSame(
    inputs.map(({ origin }) => basename(origin.file)),
    ['z.json', 'b.YML', 'c.ndjson'],
  );
});

t.test('reads standard input', async (t) => {
  const script = `
    const { readInputs } = await import('./eventing/replay/input/index.ts');
    const { inputs } = await readInputs(['-'], { kinds: [] });
    console.log(inputs.map(({ origin }) => origin.file + ':' + origin.line).join());`;
  const args = ['--import', 'tsx', '--input-type', 'module', '--eval', script];
  const { stdout } = spawnSync(process.execPath, args, { cwd: ROOT, env: {}, input: utf16(yaml), encoding: 'utf8' });
  t.equal(stdout, '<stdin>:1,<stdin>:8\n');
});
