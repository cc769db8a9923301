import t from 'tap';
import { objectOf } from 'hubfn';
import { ConfigMap } from 'hubfn/kinds';
import { imageManifest } from '../../support/addons.js';
import { addon, addonConfig, cluster } from '../../support/fixtures.js';
import { hubfn, scratchFile } from '../../support/processes.js';
import { names } from '../../support/runtime.js';
import { AT_NOON, linesOf, replayed } from './support.js';

const CLUSTERS = names(40, 'c');
const FIRST = CLUSTERS.slice(0, 3);

const GOOD = imageManifest('2.5.0');
const BAD = { ...GOOD, data: { ...GOOD.data, search_collector: 'registry.example/acm/search_collector:typo' } };

function mirrored(name, labels = {}) {
  const registries = [{ source: 'registry.example/acm', mirror: `mirror-of-${name.slice(1)}.example/acm` }];
  const annotations = { 'open-cluster-management.io/image-registries': JSON.stringify({ registries }) };
  return cluster(name, { metadata: { labels, annotations } });
}

const FLEET = [GOOD, ...CLUSTERS.flatMap((name) => [mirrored(name), addonConfig(name, ['searchCollector'])])];

const reachedIn = ({ items }) =>
  items
    .filter((item) => item.kind !== 'ConfigMap' && /:typo/.test(JSON.stringify(item)))
    .map(({ metadata }) => metadata.namespace);

for (const flags of [
  ['--preset', 'acm'],
  ['--preset', 'ocm', '--only', 'addon-render', '--agents'],
]) {
  t.test(`with ${flags.join(' ')}, a bad image reaches only the first wave while the clock stands still`, async (t) => {
    const unrelated = CLUSTERS.map((name) => mirrored(name, { region: 'north' }));
    const result = await replayed(t, [...FLEET, BAD, ...unrelated], flags);
    t.strictSame(reachedIn(result), FIRST);
    t.match(result.report, 'a change to ConfigMap ocm/images-2.5.0 goes to 40 clusters in waves of 3, 10, 10, 10, 7');
  });
}

t.test('without a preset or the setting, nothing is held and no record is kept', async (t) => {
  const result = await replayed(t, [...FLEET, BAD], ['--only', 'addon-enable']);
  t.strictSame(reachedIn(result), CLUSTERS);
  t.notMatch(result.dump, 'hubfn-rollout');
});

t.test('a rollout is rehearsed from a dump', async (t) => {
  const flags = ['--preset', 'acm'];
  const { items } = await replayed(t, FLEET, [...flags, '--agents']);
  // As on a hub where the brake has never run.
  const state = ['--state', linesOf(t, ...items.filter(({ metadata }) => metadata.namespace !== 'hubfn'))];
  const play = (inputs) => replayed(t, inputs, [...flags, ...state, '--agents', '--advance', '1h']);

  const plan = await hubfn(['plan', ...AT_NOON, ...flags, ...state, linesOf(t, BAD)]);
  t.match(plan.stdout, 'a change to ConfigMap ocm/images-2.5.0 goes to 40 clusters in waves of 3, 10, 10, 10, 7');
  t.notMatch(plan.stdout, 'installNamespace', 'what was read as metadata does not show its spec as added');
  t.match(plan.stdout, 'From your change: 40 to patch', 'plan shows the whole change');

  const switchedOff = linesOf(
    t,
    ...CLUSTERS.map((name) => addonConfig(name, [], { spec: { searchCollector: { enabled: false } } })),
  );
  const own = await hubfn(['plan', ...AT_NOON, ...flags, ...state, switchedOff]);
  t.match(own.stdout, '40 to delete');
  t.notMatch(own.stdout, 'waves', "clusters' own edits do not go in waves, however many");
  const offline = ['plan', ...flags, '--offline', '--base', linesOf(t, ...FLEET), linesOf(t, BAD, ...FLEET.slice(1))];
  t.match((await hubfn(offline)).stdout, 'a change to ConfigMap ocm/images-2.5.0 goes to 40 clusters in waves');

  t.strictSame(reachedIn(await play([BAD])), CLUSTERS, 'healthy clusters let it through as time passes');

  const failure = addon('c0001', 'search-collector', { available: 'False' });
  const stopped = await play([BAD, { ...failure, spec: undefined }]);
  t.strictSame(reachedIn(stopped), FIRST);
  const dump = ['--state', scratchFile(t, 'hub.json', stopped.dump)];
  const { rollouts } = JSON.parse((await hubfn(['rollout', 'status', '-o', 'json', ...dump])).stdout);
  t.match(rollouts, [{ function: 'addon-enable', state: 'Stopped', message: /on c0001/, reached: 3, waiting: 37 }]);
  t.match(await hubfn(['rollout', 'status', 'addon-enabel', ...dump]), {
    status: 2,
    stderr: /Did you mean addon-enable/,
  });

  const annotations = { 'hubfn/request': 'approve' };
  const approval = objectOf(ConfigMap, { namespace: 'hubfn', name: 'hubfn-rollout-addon-enable', annotations });
  t.equal(reachedIn(await replayed(t, [approval], [...flags, ...dump])).length, 13, 'an approval opens one more wave');
  t.strictSame(reachedIn(await replayed(t, [GOOD], [...flags, ...dump])), [], 'undoing it mends them');
});

t.test('a wrong setting is named with its line', async (t) => {
  const refusal = async (line) => {
    const config = scratchFile(t, 'hubfn.yaml', `runtime:\n  rollout:\n    ${line}\n`);
    return (await hubfn(['functions', '--config', config])).stderr;
  };
  t.match(await refusal('except: [addon-labell]'), /hubfn.yaml:3: .*Did you mean addon-label/);
  t.match(await refusal('soakSecond: 5'), /hubfn.yaml:3: .*Did you mean soakSeconds/);
  t.match(await refusal('firstWaveSelector: { matchLabels: { "a b": c } }'), /hubfn.yaml:3: .*cannot be a label's key/);
});
