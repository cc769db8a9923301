import t from 'tap';
import { parse } from 'yaml';
import { reconcile } from '../../../eventing/controller/reconcile.js';
import { FUNCTIONS } from '../../../functions/index.js';
import { objectsIn, renderManifests } from '../../../infra/manifests/render.js';
import { loadSetup } from '../../../infra/settings/settings.js';
import { cluster } from '../../support/fixtures.js';
import { memoryHub, written } from '../../support/memory.js';
import { scratchFile } from '../../support/processes.js';

const OCM = ['addon-label', 'cluster-lease', 'cluster-sets', 'csr-approve', 'hub-accept'];

const choices = [
  { choice: {}, want: ['addon-label', 'addon-render', 'cluster-lease', 'hosted-kubeconfig', 'hub-accept'] },
  { choice: { preset: 'ocm' }, want: OCM },
  { choice: { preset: 'acm' }, want: [...OCM, 'addon-enable', 'hosted-kubeconfig'] },
  { choice: { preset: 'ocm', only: ['addon-render', 'hub-accept'] }, want: [...OCM, 'addon-render'] },
];
for (const { choice, want } of choices) {
  t.test(`chooses the functions for ${JSON.stringify(choice)}`, async (t) => {
    const { functions } = await loadSetup(FUNCTIONS, choice);
    t.strictSame(functions.map(({ name }) => name).sort(), want.toSorted());
  });
}

t.test('refuses a misspelt preset, and a function that rivals one of the preset', async (t) => {
  await t.rejects(loadSetup(FUNCTIONS, { preset: 'OCM' }), { message: 'There is no preset OCM. Did you mean ocm?' });
  await t.rejects(loadSetup(FUNCTIONS, { preset: 'acm', only: ['addon-render'] }), { message: 'do the same job' });
});

const layers = [
  { name: 'no preset', choice: {}, text: '', want: { sweepLeases: false, namespace: 'hubfn' } },
  { name: 'a preset', text: 'runtime: {concurrency: 3}', want: { sweepLeases: true, concurrency: 3 } },
  { name: 'an empty heading over a preset', text: 'runtime:', want: { sweepLeases: true } },
  { name: 'the file over a preset', text: 'runtime: {sweepLeases: false}', want: { sweepLeases: false } },
  {
    name: 'a flag over the file',
    choice: { namespace: 'b' },
    text: 'runtime: {namespace: a}',
    want: { namespace: 'b' },
  },
];
for (const { name, choice = { preset: 'ocm' }, text, want } of layers) {
  t.test(`runtime settings from ${name}`, async (t) => {
    const { runtime } = await loadSetup(FUNCTIONS, { ...choice, config: scratchFile(t, 'hubfn.yaml', text) });
    t.has(runtime, want);
  });
}

t.test("a pod is told the preset's defaults and the namespace", async (t) => {
  const setup = await loadSetup(FUNCTIONS, { preset: 'ocm', namespace: 'east' });
  const objects = objectsIn(renderManifests(setup, { image: 'hubfn', namespace: 'east', source: 'watcher' }));
  const { data } = objects.find(({ metadata }) => metadata.name.startsWith('hub-accept-settings-'));
  t.has(parse(data['settings.yaml']).runtime, { sweepLeases: true, namespace: 'east' });
});

t.test("no cluster is given hubfn's own namespace, whatever that is called", async (t) => {
  const [hubAccept] = (await loadSetup(FUNCTIONS, { only: ['hub-accept'], namespace: 'platform' })).functions;
  const kube = memoryHub(['platform', 'kube-system', 'east'].map((name) => cluster(name)));
  const isGiven = async (name) =>
    written(await reconcile(hubAccept, name, { kube, now: () => new Date() })).includes(`create Namespace ${name}`);
  t.strictSame([await isGiven('platform'), await isGiven('kube-system'), await isGiven('east')], [false, false, true]);
});
