import { truncateSync } from 'node:fs';
import t from 'tap';
import { readInputs } from '../../../../eventing/replay/input/index.js';
import { MAX_FILE_BYTES, MAX_NESTING } from '../../../../eventing/replay/input/limits.js';
import { toYaml } from '../../../../eventing/support/yaml.js';
import { scratchFile } from '../../../support/processes.js';
import { CLUSTER, clusterNamed, displayed, eventAbout, jsonLines, kinds, lines, read } from './support.js';

const east = clusterNamed('east');
const cluster = (...rest) => lines(CLUSTER, rest);
const named = (name) => lines(CLUSTER.slice(0, 3), `  name: ${name}`);
const CONFIG = ['apiVersion: agent.open-cluster-management.io/v1', 'kind: KlusterletAddonConfig'];
const config = (...spec) => lines(CONFIG, 'metadata: {namespace: east, name: east}', 'spec:', spec);
const pretty = JSON.stringify(east, null, 2);
const wrong = { ...clusterNamed('west'), spec: { hubAcceptsClient: 'yes please' } };
const list = { apiVersion: 'v1', kind: 'List', items: [east, wrong, east] };
const nested = (levels) => `${'['.repeat(levels - 1)}${']'.repeat(levels - 1)}`;
const aliases = Array.from({ length: 12 }, (_, i) => `a${i + 1}: &a${i + 1} [${Array(9).fill(`*a${i}`).join(', ')}]`);

const errors = [
  ['bad indentation', cluster('spec:', '    a: 1', '  b: 2'), /^in:7: not valid YAML: bad indentation/],
  ['a tab', cluster('spec:', '\ta: 1'), /^in:6: not valid YAML: tab .* Indent with spaces\.$/],
  ['a fault in a later document', cluster('---', ...CLUSTER, 'spec: ]'), /^in:10: not valid YAML/],
  ['a missing separator', cluster(...CLUSTER), /^in:5: the key apiVersion is given twice\. .*"---"/],
  ['a key given twice in JSON', pretty.replace('"spec"', '"kind": "X",\n"spec"'), /^in:7: the key kind is given twice/],
  ['a key given twice, before a space', pretty.replace('"spec"', '"kind" : "X",\n"spec"'), /^in:7: the key kind is/],
  ['a key given twice in JSON lines', jsonLines(east) + '{"a\\\\":1,"b":1,"b":2}', /^in:2: the key b is given twice/],
  ['a missing comma in JSON', pretty.replace('Cluster",', 'Cluster"'), /^in:3: not valid JSON/],
  ['JSON that is cut short', `\n${pretty.slice(0, -2)}`, /^in:2: the JSON that begins here is never closed/],
  ['a torn last line', `${jsonLines(east)}{"kind":"Man`, /^in:2: the file ends in the middle of this line/],
  ['a torn line among others', `${jsonLines(east)}{"kind":"Man\n${jsonLines(east)}`, /^in:2: not valid JSON/],
  ["kubectl's complaint among JSON", `${jsonLines(east)}error: lost\n${jsonLines(east)}`, /^in:[23]: /],
  ['a table', 'NAME   AGE\neast   5d\n', /^in:1: a Kubernetes object or an event must stand here, but this is text\.$/],
  ['an excerpt', lines(CLUSTER.slice(0, 2), '...', 'spec: {}'), /^in:3: "\.\.\." stands for lines that were left out/],
  ['an indented excerpt', cluster('spec:', '  ...', '  a: 1'), /^in:6: "\.\.\." stands for/],
  ['a C-style comment before JSON', `\n// exported\n${pretty}`, /^in:2: neither YAML nor JSON has comments/],
  ['a C-style comment within JSON', pretty.replace('"spec"', '/* a */\n"spec"'), /^in:7: neither YAML nor JSON/],
  ['a C-style comment within YAML', cluster('// a', 'spec: {}'), /^in:5: neither YAML nor JSON/],
  ['a code fence around YAML', `\`\`\`yaml\n${cluster()}\`\`\`\n`, /^in:1: this is a Markdown code fence/],
  ['a code fence after YAML', cluster('```'), /^in:5: this is a Markdown code fence/],
  ['a code fence after JSON', `${pretty}\n\`\`\``, /^in:11: this is a Markdown code fence/],
  ['a kind with a space', pretty.replace('dCluster', 'd Cluster'), /^in:3: kind must be one word like Namespace/],
  ['UTF-16 without its mark', Buffer.from(cluster(), 'utf16le'), /^in:1: this is not UTF-8/],
  ['a zip file', Buffer.from('504b030414000000', 'hex'), /^in:1: .* unpack it/],
  ['infinity', cluster('spec: {a: .inf}'), /^in:5: Kubernetes has no infinity/],
  [
    'a Kustomization',
    'apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n',
    /^in:1: .*kubectl kustomize/,
  ],

  ['a Helm action', `{{- if .Values.on }}\n${cluster()}{{- end }}\n`, /^in:1: this looks like an unrendered template/],
  [
    'a Helm action within',
    cluster('  labels:', '    a: b', '  {{- include "x" . }}', 'spec: {}'),
    /^in:7: .*unrendered template/,
  ],
  ['a bare template value', named('{{ .Name }}'), /^in:4: this looks like an unrendered template/],
  ['a bare template value with a tail', named('{{ .Name }}-edge'), /^in:4: .*unrendered template/],
  [
    'a bare template in a field that no function reads',
    cluster('spec:', '  x: {{ y }}'),
    /^in:6: .*unrendered template/,
  ],
  ['a Jinja loop', `{% for c in clusters %}\n${cluster()}`, /^in:1: .*unrendered template/],
  ['a variable in JSON', pretty.replace('true', '${ACCEPT}'), /^in:8: .*unrendered template/],
  ['a quoted template as a name', named('"{{ .Name }}"'), /^in:4: .*name holds the unrendered template {{ \.Name }}/],
  ['a placeholder as a name', named('<CLUSTER_NAME>'), /^in:4: .*name holds the placeholder <CLUSTER_NAME>\./],
  ['a variable within a name', named('edge-${SITE}'), /^in:4: .*placeholder \${SITE}/],
  [
    'a variable as a label',
    cluster('  labels:', '    site: $SITE'),
    /^in:6: .*labels\.site holds the placeholder \$SITE/,
  ],
  ['a variable as a boolean', cluster('spec:', '  hubAcceptsClient: $ACCEPT'), /^in:6: .*placeholder \$ACCEPT/],
  [
    'a placeholder in an unknown kind',
    'apiVersion: a/v1\nkind: B\nmetadata:\n  name: <x>\n',
    /^in:4: .*placeholder <x>/,
  ],

  [
    'a quoted boolean',
    cluster('spec:', '  hubAcceptsClient: "true"'),
    'in:6: ManagedCluster east: spec.hubAcceptsClient must be true or false, but is the text "true". Remove the quotes.',
  ],
  [
    'a number as a name',
    named('123'),
    'in:4: ManagedCluster: metadata.name must be text, but is the number 123. Put it in quotes.',
  ],
  [
    'a number as a label',
    cluster('  labels:', '    version: 4.10'),
    /^in:6: .*version must be text, .* Put it in quotes\.$/,
  ],
  [
    'a YAML 1.1 boolean as a label',
    cluster('  labels:', '    country: no'),
    /^in:6: .* the boolean false\. Put it in quotes\.$/,
  ],
  [
    "a bare True as a condition's status",
    cluster('status:', '  conditions:', '  - type: A', '    status: True'),
    /^in:8: .* Put it in quotes\.$/,
  ],
  ['a fraction as a count', cluster('spec: {leaseDurationSeconds: 1.5}'), /^in:5: .*must be a whole number/],
  ['a map as a list', cluster('spec:', '  taints:', '    key: a'), /^in:6: .*taints must be a list, but is a map/],
  [
    'a misspelt choice',
    config('  policyController:', '    proxyPolicy: customProxy'),
    /^in:6: .* Did you mean CustomProxy\?$/,
  ],
  ['a missing field', cluster('spec:', '  taints:', '  - key: a'), /^in:7: .*spec\.taints\[0\]\.effect is missing/],
  ['two faults, both', cluster('spec:', '  hubAcceptsClient: 1', '  taints: 2'), /^in:6: .*\nin:7: /],
  ['a fault within a YAML List', toYaml(list), /^in:15: ManagedCluster west: spec\.hubAcceptsClient must be/],
  ['a fault within a JSON List', JSON.stringify(list, null, 2), /^in:22: ManagedCluster west: spec\.hubAcceptsClient/],
  ["a fault within a logged event's data", lines('x', displayed(eventAbout(wrong))), /^in:23: ManagedCluster west/],
  ['a missing namespace', lines(CONFIG, 'metadata:', '  name: east'), /^in:3: .*metadata\.namespace is missing/],
  ['a missing name', lines(CLUSTER.slice(0, 2), 'metadata: {}'), /^in:3: .*metadata\.name is missing/],
  ['a misspelt name field', lines(CLUSTER.slice(0, 3), '  nmae: east'), /^in:4: .* Did you mean metadata\.name\?$/],
  ['a misspelt apiVersion', 'kind: A\napiversion: v1\n', /^in:2: apiVersion is missing\. .*apiversion/],
  ['a missing kind', 'apiVersion: v1\n', /^in:1: kind is missing/],
  ['a capital in a name', named('East'), /^in:4: .*"East" is not a valid name/],
  ['a dot in a namespace', 'apiVersion: v1\nkind: Namespace\nmetadata: {name: a.b}', /^in:3: .*not a valid name/],
  ['a space in a label', cluster('  labels: {a: b c}'), /^in:5: .*not a valid label value/],

  ['an event without an id', { ...eventAbout(east), id: undefined }, /^in:1: .*attribute id is required/],
  ['an event without a version', { ...eventAbout(east), specversion: undefined }, /^in:1: .*specversion is required/],
  ['an event with a bad time', { ...eventAbout(east), time: 'noon' }, /^in:1: .*time must be like/],
  [
    'a Resource event without its object',
    { ...eventAbout(east), data: undefined },
    /^in:1: .*must be the whole ManagedCluster east/,
  ],
  [
    'an event that carries another object',
    { ...eventAbout(east), name: 'west' },
    /^in:1: .*about ManagedCluster west, but/,
  ],
  [
    'an event without a namespace',
    eventAbout({ apiVersion: 'v1', kind: 'Secret', metadata: { name: 'a' } }, 'ref.add'),
    /^in:1: .*namespace of Secret a/,
  ],
  ['a placeholder in an event', eventAbout(clusterNamed('<NAME>'), 'ref.add'), /^in:1: .*placeholder <NAME>/],
  ['a request that is no event', { headers: { host: 'a' }, body: '' }, /^in:1: .*not a CloudEvent/],
  ['an unknown watch event', { type: 'CHANGED', object: east }, /^in:1: .*ADDED, MODIFIED or DELETED/],
  ['a log that ends within an event', lines(displayed(eventAbout(east)).slice(0, -2)), /^in:15: .*never closed/],

  ['deep JSON', `{"a":\n${nested(100_000)}}`, /^in:2: this nests deeper than 200 levels/],
  ['JSON just too deep', `{"a":\n${nested(MAX_NESTING + 1)}}`, /^in:2: this nests deeper/],
  ['deep JSON after another value', `${jsonLines(east)}{"a":${nested(100_000)}}`, /^in:2: this nests deeper/],
  ['deep YAML', cluster(`x: ${nested(100_000)}`), /^in:5: this nests deeper than 200 levels/],
  ['YAML just too deep', cluster(`x: ${nested(MAX_NESTING + 1)}`), /^in:5: this nests deeper/],
  ['an alias of itself', cluster('x: &x [*x]'), /^in:5: this nests deeper/],
  ['aliases that multiply', cluster(`a0: &a0 ${'x'.repeat(100)}`, ...aliases), /^in:\d+: aliases add more than 16 MiB/],
];

for (const [name, content, want] of errors) {
  t.test(`refuses ${name}`, async (t) => t.match((await read(t, content)).error, want));
}

t.test('takes nesting right up to the limit', async (t) => {
  t.equal((await read(t, cluster(`x: ${nested(MAX_NESTING)}`))).error, undefined);
  t.equal((await read(t, pretty.replace('"spec"', `"x": ${nested(MAX_NESTING)}, "spec"`))).error, undefined);
});

const secret = (...rest) => lines('apiVersion: v1', 'kind: Secret', 'metadata: {namespace: a, name: b}', rest);
const leaks = [
  secret('data: {key: hunter2!}'),
  secret('data: {key: <hunter2>}'),
  secret('data: hunter2'),
  secret('stringData: {key: 22222222}'),
  secret('stringData: [hunter2]'),
  secret('stringData:', '  key: *hunter2'),
  secret('stringData:', '  key: !hunter2 x'),
  secret('stringData:', '  key: "hunter2'),
  secret('stringData:', '  key: hunter2: x'),
  secret('stringData:', '  key: {{hunter2}}'),
  secret('---', 'hunter2'),
  '{"apiVersion":"v1","kind":"Secret","data":{"key":hunter2"}}',
  '{"apiVersion":"v1","kind":"Secret","data":{"key":"hunter2" "b":1}}',
];

t.test("never quotes a Secret's data", async (t) => {
  for (const content of leaks) {
    const { error } = await read(t, content);
    t.match(error, /^in:\d+: /, content);
    t.notMatch(error, /hunter|2222/);
  }
});

const typed = (apiVersion, kind) => ({ apiVersion, kind, metadata: { namespace: 'a', name: 'b' } });

const warnings = [
  [
    'a field in the wrong case',
    config('  policycontroller: {enabled: true}'),
    ['in:5: KlusterletAddonConfig has no field spec.policycontroller. Did you mean spec.policyController?'],
  ],
  ['a missing letter', cluster('spec:', '  hubAcceptClient: true'), [/^in:6: .* spec\.hubAcceptsClient\?$/]],
  ['swapped letters', config('  searchCollector: {enabeld: true}'), [/^in:5: .* spec\.searchCollector\.enabled\?$/]],
  ['a slip in metadata', cluster('  lables: {a: b}'), [/^in:5: .* metadata\.labels\?$/]],
  ['a slip in stringData', secret('stringdata: {a: b}'), [/^in:4: .* stringData\?$/]],
  [
    'a field that lost its indentation',
    cluster('spec:', 'hubAcceptsClient: true'),
    [/^in:6: .* spec\.hubAcceptsClient\?$/],
  ],
  [
    'a repeated slip, once',
    Array(3).fill(cluster('Spec: {}')).join('---\n'),
    [/^in:5: .* \(And in 2 more places\.\)$/],
  ],
  [
    'another version',
    typed('cluster.open-cluster-management.io/v1beta1', 'ManagedCluster'),
    [/^in:1: functions read ManagedCluster as .*\/v1, not/],
  ],
  ['a misspelt kind', typed(east.apiVersion, 'ManagedClusters'), [/^in:1: .*Did you mean ManagedCluster of/]],
  [
    'a misspelt group',
    typed('cluster.open-cluster-managment.io/v1', 'ManagedCluster'),
    [/Did you mean .*management\.io\/v1\?$/],
  ],
  [
    "a sibling's group",
    typed(east.apiVersion, 'KlusterletAddonConfig'),
    [/Did you mean KlusterletAddonConfig of agent\./],
  ],
  ['an empty file', '# nothing\n', ['in:1: this file holds no object or event, and is passed over.']],
  ['a number that cannot be kept exact', cluster('x: 9007199254740993'), [/^in:5: .* rounded/]],
  ['a failed watch', { type: 'ERROR', object: { code: 410 } }, [/^in:1: .*events may be missing/]],
  [
    'a log that begins within an event',
    lines([east, east].flatMap((o) => displayed(eventAbout(o))).slice(5)),
    [/^in:19: the log begins within/],
  ],

  [
    'nothing in fields of older releases',
    config(
      '  clusterName: east',
      '  clusterLabels: {a: b}',
      '  version: "2.0"',
      '  applicationManager: {argocdCluster: false}',
    ),
    [],
  ],
  [
    'nothing in fields that no function reads',
    cluster('  selfLink: /x', 'spec: {managedClusterClientConfigs: []}'),
    [],
  ],
  [
    "nothing in other projects' kinds",
    [
      typed('containerservice.azure.com/v1', 'ManagedCluster'),
      typed('iam.example.io/v1', 'Role'),
      typed(east.apiVersion, 'ManagedClusterSet'),
    ],
    [],
  ],
  [
    'nothing in the colons of an RBAC name',
    { ...typed('rbac.authorization.k8s.io/v1', 'Role'), metadata: { namespace: 'a', name: 'system:B' } },
    [],
  ],
];

for (const [name, content, want] of warnings) {
  t.test(`warns of ${name}`, async (t) => {
    const { warnings, error } = await read(t, content);
    t.equal(error ?? warnings.length, want.length);
    t.match(warnings, want);
  });
}

t.test('refuses paths that cannot be read', async (t) => {
  const refuses = (paths, message) => t.rejects(readInputs(paths, { kinds }), { name: 'UsageError', message });
  await refuses(['no-such.yaml'], 'no-such.yaml: cannot be read: no such file or directory.');
  await refuses([t.testdir({ 'notes.txt': '' })], /this folder holds no \.yaml/);
  await refuses(['-', '-'], /only once/);

  const sparse = scratchFile(t, 'huge.json', '');
  truncateSync(sparse, MAX_FILE_BYTES + 1);
  await refuses([sparse], /at most 500 MiB/);
});

t.test('a byte that is not UTF-8 is replaced, as by kubectl, and costs nothing in a comment', async (t) => {
  t.equal((await read(t, Buffer.from(cluster('# café'), 'latin1'))).error, undefined);
});
