import t from 'tap';
import { cluster } from '../../support/fixtures.js';
import { configOf, folderWith } from '../../support/project.js';

/** `name` stands on line 5, `declared` on line 9 and `body` on line 12. */
const source = (name, body = 'return [];', declared = '') => `import * as fn from 'hubfn';
import { ConfigMap, Namespace } from 'hubfn/kinds';
import { ManagedCluster } from 'hubfn/ocm';
export default fn.defineFunction({
  name: '${name}',
  summary: 'Has no access to a plan',
  for: ManagedCluster,
  access: [{ kind: ManagedCluster, verbs: ['patch'] }],
  ${declared}
  async plan(key, { kube }) {
    const cluster = await kube.get(ManagedCluster, key);
    ${body}
  },
});`;

const label = (key, value) => `return [fn.setLabels(cluster, { ${key}: ${value} }, 'why')];`;

function projectOf(t, sources) {
  const files = Object.fromEntries(Object.entries(sources).map(([name, text]) => [`${name}.ts`, text]));
  return folderWith(t, {
    ...files,
    'hubfn.config.ts': configOf(Object.keys(files)),
    'east.json': JSON.stringify(cluster('east')),
  });
}

const whileRunning = [
  {
    name: 'reads',
    body: 'await kube.get(Namespace, key); return [];',
    want: "reads.ts:12: reads may not get Namespace east. Add to its access: { kind: Namespace, verbs: ['get'] }",
  },
  {
    name: 'writes',
    body: "return [fn.urgently(fn.ensure(undefined, fn.objectOf(ConfigMap, { namespace: 'a', name: 'b' }), 'why'))];",
    want: "writes.ts:12: writes may not create ConfigMap a/b. Add to its access: { kind: ConfigMap, verbs: ['create'] }",
  },
  {
    name: 'restless',
    body: label('count', '`${cluster.metadata.labels?.count ?? ""}1`'),
    want: 'restless.ts:12: ManagedCluster east still needed writing after 12 passes: the plan keeps changing metadata.labels.count.',
  },
  {
    name: 'misspells',
    body: "return [fn.patch(cluster, {\n spec: { leaseDurationSecond: 1 } }, 'why')];",
    want: 'misspells.ts:13: ManagedCluster has no field spec.leaseDurationSecond. Did you mean spec.leaseDurationSeconds?',
  },
  { name: 'throws', body: 'return cluster.no.such;', want: 'throws.ts:12: Cannot read properties of undefined' },
  { name: 'throws-text', body: "throw 'no';", want: 'throws-text.ts:10: no' },
  { name: 'forgets', body: '', want: 'forgets.ts:10: A plan must return a list of steps.' },
  { name: 'hangs', body: 'await new Promise(() => {});', want: 'hangs.ts:10: the plan of hangs hangs.' },
  { name: 'strays', body: "void Promise.reject(new Error('lost')); return [];", want: 'strays.ts:12: lost' },
  {
    name: 'misroutes',
    declared: 'watches: [{ kind: ManagedCluster, key: (object) => object.no.such }],',
    want: 'misroutes.ts:9: Cannot read properties of undefined',
  },
];

t.test('each mistake is told at its line, and stops no other function', async (t) => {
  const sources = Object.fromEntries(
    whileRunning.map(({ name, body, declared }) => [name, source(name, body, declared)]),
  );
  const project = projectOf(t, { ...sources, sound: source('sound', label('sound', "'yes'")) });
  const { status, stdout, stderr } = await project.hubfn('replay', 'east.json', '-o', 'json');
  for (const { name, want } of whileRunning) t.match(stderr, want, name);
  t.equal(JSON.parse(stdout).items.find(({ kind }) => kind === 'ManagedCluster').metadata.labels.sound, 'yes');
  t.equal(status, 1);
});

t.test('two functions that write one field', async (t) => {
  const fight =
    /(red|blue).ts:12: \1 and (red|blue) \(\2.ts:12\) both write metadata.labels.colour of ManagedCluster east/;
  const rivals = (change = (text) => text) => ({
    red: change(source('red', label('colour', "'red'"))),
    blue: change(source('blue', label('colour', "'blue'"))),
    sound: source('sound', label('sound', "'yes'")),
  });
  const { status, stdout } = await projectOf(t, rivals()).hubfn('replay', 'east.json');
  t.match({ status, stdout }, { status: 1, stdout: fight });
  t.match(stdout, '+ label sound: yes');

  const deaf = (text) => text.replace('for: ManagedCluster', "for: { kind: ManagedCluster, events: ['add'] }");
  t.match(
    (await projectOf(t, rivals(deaf)).hubfn('replay', 'east.json')).stdout,
    fight,
    'though neither hears of the other',
  );

  const once = source('red', `if (cluster.metadata.labels?.colour) return []; ${label('colour', "'red'")}`);
  t.match(
    await projectOf(t, { ...rivals(), red: once }).hubfn('replay', 'east.json'),
    { status: 0 },
    'one that yields is no rival',
  );
});

t.test('an endless loop ends the process, at its line', async (t) => {
  const result = await projectOf(t, { a: source('a', 'for (;;);') }).hubfn('replay', 'east.json');
  t.match(result, { status: 1, stderr: /^hubfn: a.ts:12: .*a loop that never ends.\n$/ });
});

const atLoad = [
  ['a syntax error', { a: source('a', 'return [;') }, 'a.ts:12: Unexpected ";"'],
  [
    'a misspelt import',
    { a: "import { setLabel } from 'hubfn';\nexport default setLabel;" },
    /^a.ts:1: .*Did you mean .*setLabels/,
  ],
  [
    'a misspelt part',
    { a: source('a', '', 'wathces: [],') },
    'a.ts:9: function a has no option wathces. Did you mean watches?',
  ],
  [
    'a misspelt word in a part',
    { a: source('a', '', "watches: [{ kind: Namespace, events: ['updat'] }],") },
    /^a.ts:9: .*Did you mean update\?/,
  ],
  ['a name unfit for a Service', { a: source('Team_Label') }, 'a.ts:5: "Team_Label" cannot name a Service.'],
  ['a name used twice', { a: source('same'), b: source('same') }, 'b.ts:5: The name same is taken, at a.ts:5.'],
  ["a built-in function's name", { a: source('hub-accept') }, 'a.ts:5: A built-in function is named hub-accept.'],
  ['an entry that is no function', { a: 'export default {};' }, 'hubfn.config.ts:4: functions[0] is not a function.'],
];
for (const [name, sources, want] of atLoad) {
  t.test(name, async (t) => {
    const { status, stderr } = await projectOf(t, sources).hubfn('functions');
    t.match({ status, message: stderr.replace('hubfn: ', '') }, { status: 2, message: want });
  });
}
