import { join } from 'node:path';
import t from 'tap';
import toolchain from '../../../functions/toolchain-resources/index.js';

const section = (templates) => ({ side: 'host', namespace: 'tc', templates });
const namesIn = (settings) => toolchain.settings.parse(settings).templates.map(({ object }) => object.metadata.name);
const account = (name) => `apiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: ${name}\n`;
const ROLE = 'apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata:\n  name: r\n';

const faults = [
  { name: 'another variable', text: account('{{.Name}}'), want: /^t.yaml:4: \{\{.Name\}\} is unknown/ },
  { name: 'a pipeline', text: account('{{ .Namespace | quote }}'), want: /^t.yaml:4: .* is unknown/ },
  { name: 'an open brace', text: account('"{{.Namespace"'), want: /^t.yaml:4: .* is unknown/ },
  { name: 'bad syntax', text: `${account('a')}\tlabels: x`, want: /^t.yaml:5: / },
  { name: 'a repeated key', text: `${account('a')}kind: Role`, want: /^t.yaml:5: / },
  { name: 'an unknown alias', text: account('*gone'), want: /^t.yaml:4: .*gone/ },
  { name: 'prose', text: `${account('a')}---\nhello`, want: /^t.yaml:6: this document has no kind/ },
  {
    name: 'another kind',
    text: 'apiVersion: v1\nkind: Secret',
    want: /^t.yaml:2: kind Secret is not supported.*ServiceAccount/,
  },
  { name: 'another version', text: ROLE.replace('v1', 'v1beta1'), want: /^t.yaml:1: apiVersion/ },
  { name: 'no name', text: account(''), want: /^t.yaml:4: metadata.name/ },
  { name: 'a bad name', text: account('Big'), want: /^t.yaml:4: metadata.name: Not a valid name/ },
  {
    name: 'a misspelt field',
    text: `${ROLE}rules:\n- verbs: [get]\n  resourceName: [a]`,
    want: /^t.yaml:7: .* cannot hold rules\[0\].resourceName\./,
  },
  {
    name: 'a label that is no string',
    text: `${account('a')}  labels:\n    enabled: yes`,
    want: /^t.yaml:6: metadata.labels.enabled/,
  },
  {
    name: 'another namespace',
    text: `${account('a')}  namespace: other`,
    want: /^t.yaml:5: .* is outside namespace tc/,
  },
  {
    name: 'one object twice',
    text: `${account('a')}---\n${account('a')}`,
    want: /^t.yaml:6: ServiceAccount tc\/a is also at t.yaml:1/,
  },
  { name: 'nothing', text: '# empty\n---\nnull\n', want: /holds no object/ },
];

for (const { name, text, want } of faults) {
  t.test(`a template with ${name} stops start-up`, async (t) => {
    t.throws(() => toolchain.configure(section({ 't.yaml': text })), { name: 'TerminalError', message: want });
  });
}

t.test('a folder is read at any depth, in lexical order, and can be carried in the settings', async (t) => {
  const folder = t.testdir({
    'c.txt': `---\n${account('third')}---\nnull\n---\n${account('fourth')}---\n`,
    b: {
      'one.json': JSON.stringify({
        apiVersion: 'v1',
        kind: 'ConfigMap',
        metadata: { name: 'second', creationTimestamp: null },
      }),
    },
    'a.yaml': account('first'),
    '..data': { 'a.yaml': account('first') },
  });
  const want = ['first', 'second', 'third', 'fourth'];
  t.strictSame(namesIn(section(folder)), want);

  const portable = toolchain.portable(section(folder));
  t.strictSame(Object.keys(portable.templates).sort(), ['a.yaml', 'b/one.json', 'c.txt']);
  t.strictSame(namesIn(portable), want);
});

t.test('faults in a folder name the path', async (t) => {
  const folder = t.testdir({ bad: { 'a.yaml': account('{{.X}}') }, binary: { a: Buffer.of(0xc3, 0x28) }, empty: {} });
  const load = (name) => () => toolchain.configure(section(join(folder, name)));
  t.throws(load('bad'), { name: 'TerminalError', message: `${join(folder, 'bad/a.yaml')}:4:` });
  t.throws(load('binary'), { name: 'TerminalError', message: `${join(folder, 'binary/a')}:1:` });
  t.throws(load('absent'), { name: 'TerminalError', message: /absent cannot be read/ });
  t.throws(load('empty'), { name: 'TerminalError', message: /empty holds no object/ });
});
