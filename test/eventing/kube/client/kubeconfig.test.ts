import { delimiter, dirname, join } from 'node:path';
import t from 'tap';
import { loadKubeConfig } from '../../../../eventing/kube/client/kubeconfig.js';
import { scratchFile } from '../../../support/processes.js';
import { kubeconfigFor } from '../../../support/stub-server.js';

const configOf = (name, user) => kubeconfigFor(`https://${name}.invalid`, user, name);
const serverOf = async (choice) => (await loadKubeConfig(choice)).getCurrentCluster().server;

t.beforeEach(() => {
  process.env.KUBECONFIG = '/no/such/kubeconfig';
  delete process.env.KUBERNETES_SERVICE_HOST;
});

t.test('merges the files in KUBECONFIG, the first winning, and the options override them', async (t) => {
  const [east, west] = ['east', 'west'].map((name) => scratchFile(t, name, configOf(name)));
  process.env.KUBECONFIG = ['/no/such/file', scratchFile(t, 'empty', ''), east, west].join(delimiter);
  t.equal(await serverOf(), 'https://east.invalid');
  t.equal(await serverOf({ context: 'west' }), 'https://west.invalid');
  t.equal(await serverOf({ kubeconfig: west }), 'https://west.invalid');
});

t.test('a relative tokenFile is found beside its kubeconfig', async (t) => {
  const kubeconfig = scratchFile(t, 'config', configOf('east', { tokenFile: 'token' }));
  const { authProvider } = (await loadKubeConfig({ kubeconfig })).getCurrentUser();
  t.equal(authProvider.config.tokenFile, join(dirname(kubeconfig), 'token'));
});

t.test('with no kubeconfig, it says where it looked', async (t) => {
  await t.rejects(loadKubeConfig(), { name: 'UsageError', message: /^No kubeconfig at \/no\/such\/kubeconfig/ });
  await t.rejects(loadKubeConfig({ kubeconfig: '/no/file' }), { name: 'UsageError', message: /^\/no\/file cannot/ });
});

const faulty = [
  { name: 'a misspelt context', content: configOf('east'), context: 'eats', want: /Did you mean east\?/ },
  { name: 'no current context', content: { ...configOf('east'), 'current-context': '' }, want: /no current context/ },
  { name: 'a context without its cluster', content: { ...configOf('east'), clusters: [] }, want: /not in the file/ },
  { name: 'a server that is no URL', content: kubeconfigFor('ftp://east.invalid'), want: /must be a URL/ },
  {
    name: 'a field of the wrong type',
    content: configOf('east', { 'as-groups': 'a' }),
    want: /user east: as-groups is/,
  },
  { name: 'a missing certificate', content: configOf('east', { 'client-certificate': 'gone.crt' }), want: /gone.crt/ },
  {
    name: 'broken YAML, without quoting it',
    content: 'users:\n- token: hunter2\n  : [',
    want: /^(?!.*hunter2).*cannot be read/s,
  },
];

for (const { name, content, context, want } of faulty) {
  t.test(`explains ${name}`, async (t) => {
    const kubeconfig = scratchFile(t, 'config', content);
    await t.rejects(loadKubeConfig({ kubeconfig, context }), { name: 'UsageError', message: want });
  });
}
