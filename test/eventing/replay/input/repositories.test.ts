import { chmodSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { parse } from 'yaml';
import { readInputs } from '../../../../eventing/replay/input/index.js';
import { toYaml } from '../../../../eventing/support/yaml.js';
import { NEEDS_KUBECTL, withKubectl } from '../../../support/kubectl.js';
import { CLUSTER, clusterNamed, displayed, eventAbout, kinds, lines, read } from './support.js';

const manifest = (name) => toYaml(clusterNamed(name));

/** Reads a tree of files, or these paths within it. */
async function readTree(t, tree, ...paths) {
  const root = t.testdir(tree);
  const local = (text) => text.replaceAll(`${root}/`, '').replaceAll(root, '.');
  try {
    const { inputs, warnings } = await readInputs(paths.length > 0 ? paths.map((path) => join(root, path)) : [root], {
      kinds,
    });
    const objects = inputs.map(({ object }) => object);
    const files = inputs.map(({ origin }) => local(origin.file));
    return { root, objects, files, names: objects.map(({ metadata }) => metadata.name), warnings: warnings.map(local) };
  } catch (error) {
    if (error.name !== 'UsageError') throw error;
    return { root, error: local(error.message) };
  }
}

function setPath(t, path) {
  const before = process.env.PATH;
  process.env.PATH = path;
  t.teardown(() => (process.env.PATH = before));
}

t.test('kustomizations that only list files need no program, and what they leave out is not read', async (t) => {
  setPath(t, '');
  const { files, warnings } = await readTree(t, {
    'kustomization.yaml': 'resources: [west.yaml, sites/east]\npatches: []\nlabels:\n',
    'west.yaml': manifest('west'),
    'retired.yaml': manifest('retired'),
    sites: {
      east: { 'kustomization.yml': 'kind: Kustomization\r\nresources:\r\n- c.yaml\r\n', 'c.yaml': manifest('east') },
    },
  });
  t.strictSame(files, ['west.yaml', 'sites/east/c.yaml']);
  t.strictSame(warnings, []);
});

t.test('an empty kustomization is refused, since a preview would take all its objects for deleted', async (t) => {
  t.match((await readTree(t, { 'kustomization.yaml': '', 'c.yaml': manifest('east') })).error, /is empty/);
});

const OVERLAYS = {
  base: { 'kustomization.yaml': 'resources: [c.yaml]', 'c.yaml': manifest('east') },
  extra: { 'kustomization.yaml': 'apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\nnamePrefix: x' },
  prod: { 'kustomization.yaml': 'resources: [../base]\nlabels: [{ pairs: { env: prod } }]' },
};

t.test('an overlay without kustomize or kubectl says what it needs', async (t) => {
  setPath(t, '');
  t.match((await readTree(t, OVERLAYS)).error, /^prod: .*Put kustomize or kubectl on PATH/);
});

t.test("the user's kustomize is given the folder and no flag", async (t) => {
  const script = `#!/bin/sh\necho "{apiVersion: v1, kind: Thing, metadata: {name: a}, args: '$*'}"`;
  const bin = t.testdir({ kustomize: script });
  chmodSync(join(bin, 'kustomize'), 0o755);
  setPath(t, bin);
  await t.test('rendering', async (t) => {
    const { root, objects } = await readTree(t, OVERLAYS, 'prod');
    t.equal(objects[0].args, `build ${root}/prod`);
  });
});

t.test('with kubectl', { skip: NEEDS_KUBECTL }, async (t) => {
  setPath(t, withKubectl());

  t.test('an overlay is rendered, and its base and components are not read by themselves', async (t) => {
    const { objects, files, warnings } = await readTree(t, OVERLAYS);
    t.strictSame(
      objects.map(({ metadata }) => metadata),
      [{ name: 'east', labels: { env: 'prod' } }],
    );
    t.strictSame([files, warnings], [['<kustomize build prod>'], []]);
  });

  t.test('two overlays of one object are warned of', async (t) => {
    const test = { 'kustomization.yaml': 'resources: [../base]' };
    t.match((await readTree(t, { ...OVERLAYS, test })).warnings, [/ManagedCluster east also comes from prod/]);
  });

  t.test('a listed file that is missing is an error', async (t) => {
    t.match((await readTree(t, { 'kustomization.yaml': 'resources: [gone.yaml]' })).error, /failed: .*gone\.yaml/);
  });

  t.test('an exec function is not run', async (t) => {
    const annotations = { 'config.kubernetes.io/function': 'exec: { path: ./run.sh }' };
    const root = t.testdir({
      'kustomization.yaml': 'resources: [c.yaml]\ntransformers: [fn.yaml]',
      'c.yaml': manifest('east'),
      'fn.yaml': toYaml({ apiVersion: 'example.com/v1', kind: 'Fn', metadata: { name: 'fn', annotations } }),
      'run.sh': '#!/bin/sh\n: > ran\ncat',
    });
    chmodSync(join(root, 'run.sh'), 0o755);
    await t.rejects(readInputs([root], { kinds }), { name: 'UsageError', message: /switches on no plugin/ });
    t.notOk(existsSync(join(root, 'ran')));
  });
});

t.test('a generator that is a plugin is read as an object, with a warning', async (t) => {
  const site = toYaml({ apiVersion: 'example.com/v1', kind: 'Site', metadata: { name: 'site' } });
  const { names, warnings } = await readTree(t, { 'kustomization.yaml': 'generators: [site.yaml]', 'site.yaml': site });
  t.strictSame(names, ['site']);
  t.match(warnings, [/^kustomization.yaml:1: its generators are plugins, which are not run/]);
});

const chart = { 'Chart.yaml': 'apiVersion: v2\nname: a', templates: { 'c.yaml': 'name: {{ .Values.name }}' } };

for (const path of ['chart', 'chart/Chart.yaml']) {
  t.test(`${path} is called a Helm chart`, async (t) => {
    t.match((await readTree(t, { chart }, path)).error, /is a Helm chart.*helm template NAME chart /);
  });
}

t.test('a chart among other files is passed over, with the command', async (t) => {
  const { names, warnings } = await readTree(t, { chart, 'east.yaml': manifest('east') });
  t.strictSame(names, ['east']);
  t.match(warnings, [/^chart\/Chart.yaml:1: .*helm template NAME chart /]);
});

const SIDE_FILES = {
  'install-config.yaml': 'apiVersion: v1\nbaseDomain: example.com\nmetadata:\n  name: east\n',
  'alarms.json': '{}',
  'health.json': '[{"endpoint":"a","health":true}]',
  'kind.yaml': 'kind: Cluster\napiVersion: kind.x-k8s.io/v1alpha4\nnodes: []\n',
  'kubeconfig.yaml': 'apiVersion: v1\nkind: Config\nclusters: []\n',
  'mkdocs.yml': 'emoji: !!python/name:material.twemoji\n',
  'play.yaml': '- hosts: all\n  tasks:\n  - k8s: { definition: { apiVersion: v1, kind: Namespace } }\n',
  'values.yaml': 'kind: small\nname: {{ name }}\n',
};

t.test("other programs' files in a folder get one warning", async (t) => {
  const { names, warnings } = await readTree(t, { ...SIDE_FILES, 'empty.yaml': '', 'east.yaml': manifest('east') });
  t.strictSame(names, ['east']);
  t.match(warnings, { length: 1, 0: /^alarms.json:1: .*passed over. \(And in 8 more places/ });
});

for (const name of Object.keys(SIDE_FILES)) {
  t.test(`${name} is refused when named`, async (t) => {
    t.match((await readTree(t, SIDE_FILES, name)).error, new RegExp(`^${name}:\\d+: `));
  });
}

const BROKEN = {
  'without a kind': manifest('east').replace(/kind.*\n/, ''),
  'without an apiVersion': manifest('east').replace(/apiVersion.*\n/, ''),
  'without metadata': lines(CLUSTER.slice(0, 2)),
  'with a misspelt kind field': 'apiVersion: apps/v1\nKind: Deployment\nmetadata: { name: a }',
  'with a tab': lines(CLUSTER, '\tlabels: {}'),
  'in a List': 'apiVersion: v1\nkind: List\nitems:\n- { kind: Namespace, metadata: { name: a } }',
  'after a document that is none': `title: sites\n---\n${manifest('east')}`,
};

for (const [name, text] of Object.entries(BROKEN)) {
  t.test(`a manifest ${name} is not passed over`, async (t) => {
    t.match((await readTree(t, { 'c.yaml': text })).error, /^c.yaml:\d+: /);
  });
}

const events = ['east', 'west'].map((name) => eventAbout(clusterNamed(name)));
const PREFIXES = [' ', '\t', '[pod/display-1/app] ', '2030-01-01T12:00:00.5Z ', '[pod/a/b] 2030-01-01T12:00:00Z '];
const LOGS = [
  ...[...PREFIXES, '    [pod/a/b] ', 'display-1 app '].map((prefix) => ({ prefix, log: events.flatMap(displayed) })),
  ...PREFIXES.map((prefix) => ({ prefix, log: events.map((event) => JSON.stringify(event)) })),
];

for (const { prefix, log } of LOGS) {
  t.test(`a log of ${log.length} lines that begin with ${JSON.stringify(prefix)}`, async (t) => {
    const { inputs, objects } = await read(t, lines(log.map((line) => prefix + line)));
    t.strictSame(
      objects,
      events.map(({ data }) => data),
    );
    t.equal(inputs[1].origin.line, log.length / 2 + 1);
  });
}

t.test('one page of a list is warned of', async (t) => {
  const page = { apiVersion: 'v1', kind: 'List', metadata: { continue: 'abc' }, items: [clusterNamed('east')] };
  t.match((await read(t, page)).warnings, [/^in:1: this is one page of a longer list/]);
});

t.test('output quotes whatever some reader takes for a number', async (t) => {
  const texts = [
    '3E8635',
    '1e999',
    '0x1FFFFFFFFFFFFFFFFF',
    '1_000',
    '1,000',
    '12:30:45',
    '0o17',
    '089',
    '+.5',
    'e5',
    '=',
  ];
  for (const text of texts) t.equal(toYaml(text), `"${text}"\n`);
  for (const version of ['1.1', '1.2']) t.strictSame(parse(toYaml(texts), { version }), texts);
  t.equal(toYaml(['2.4.9', '10.0.0.1', '5m', '3E86F5']), '- 2.4.9\n- 10.0.0.1\n- 5m\n- 3E86F5\n');
});
