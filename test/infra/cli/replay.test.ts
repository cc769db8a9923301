import t from 'tap';
import { parse } from 'yaml';
import { conditionOf, objectOf, secondsAfter } from 'hubfn';
import { ConfigMap, Namespace, Secret } from 'hubfn/kinds';
import { refOf } from '../../../eventing/kube/objects.js';
import { KlusterletAddonConfig } from '../../../functions/_ocm/addon-config.js';
import { ACCEPTED, AVAILABLE, ManagedCluster } from '../../../functions/_ocm/cluster.js';
import { ManifestWork } from '../../../functions/_ocm/work.js';
import { WAKE_ANNOTATION } from '../../../functions/hosted-kubeconfig/repair.js';
import { HostedCluster } from '../../../functions/hosted-kubeconfig/hosted-cluster.js';
import packageJson from '../../../package.json' with { type: 'json' };
import { addonConfig, ago, cluster, deleting, lease, NOW, onlineCluster } from '../../support/fixtures.js';
import { hubfn, scratchFile } from '../../support/processes.js';
import { AT_NOON, cloudEvent, dumpOf, imported, linesOf, replayed } from './support.js';

const GRC = 'policycontroller.addon.open-cluster-management.io';
const worksIn = (items) => items.filter(({ kind }) => kind === 'ManifestWork').map(({ metadata }) => metadata.name);

t.test('the tour of npm start goes from joining to expiry', async (t) => {
  const { status, stdout } = await hubfn([...packageJson.scripts.start.split(' ').slice(2), '-o', 'json']);
  const { items } = JSON.parse(stdout);
  const [east, hosted] = [ManagedCluster, HostedCluster].map(({ kind }) => items.find((item) => item.kind === kind));
  t.strictSame(
    {
      status,
      accepted: conditionOf(east, ACCEPTED).status,
      works: worksIn(items).map((name) => name.split('-').at(-1)),
      grc: east.metadata.labels[GRC],
      woken: hosted.metadata.annotations[WAKE_ANNOTATION],
      available: conditionOf(east, AVAILABLE).status,
    },
    {
      status: 0,
      accepted: 'True',
      works: ['crds', 'operator', 'policyctrl', 'workmgr'],
      grc: 'true',
      woken: '2030-01-01T12:00:00Z',
      available: 'Unknown',
    },
  );
});

t.test('the same input gives the same bytes, and YAML and JSON say the same', async (t) => {
  const file = linesOf(t, ...imported('no'), ...imported('123'));
  const play = async (format) => (await hubfn(['replay', ...AT_NOON, '--agents', '-o', format, file])).stdout;
  const [json, again, yaml] = [await play('json'), await play('json'), await play('yaml')];
  t.ok(json === again);
  t.strictSame(parse(yaml, { version: '1.1' }), JSON.parse(json));
});

t.test('without --agents the add-ons wait for their CRDs, and the report says so', async (t) => {
  const { items, report } = await replayed(t, imported('east'));
  t.strictSame(worksIn(items), ['east-klusterlet-addon-crds', 'east-klusterlet-addon-operator']);
  t.match(report, /addon-render waits for .*\n[^]*1 wait still open/);
});

t.test('loading --state runs nothing, and --advance 0s sweeps it', async (t) => {
  const state = ['--state', linesOf(t, cluster('east'))];
  const unrelated = objectOf(ConfigMap, { namespace: 'other', name: 'unrelated' });
  const loaded = await replayed(t, [unrelated], state);
  t.strictSame(
    loaded.items.map(({ kind, metadata }) => [kind, metadata.finalizers]),
    [
      ['ConfigMap', undefined],
      ['ManagedCluster', undefined],
    ],
  );
  const swept = await replayed(t, [unrelated], [...state, '--advance', '0s']);
  t.equal(conditionOf(swept.find(ManagedCluster, 'east'), ACCEPTED).status, 'True');
});

t.test("a replay's result is converged: a sweep of it writes nothing", async (t) => {
  const state = await dumpOf(t, [...imported('east', ['policyController']), ...imported('west')]);
  const { stdout } = await hubfn(['replay', ...AT_NOON, '--state', state, '--advance', '0s']);
  t.match(stdout, /0 events: nothing written\.\n$/);
});

t.test('the clock', async (t) => {
  const state = ['--only', 'cluster-lease', '--state', linesOf(t, onlineCluster('east'), lease('east', ago(10)))];
  const availability = ({ find }) => {
    const { status, lastTransitionTime } = conditionOf(find(ManagedCluster, 'east'), AVAILABLE);
    return status === 'True' ? status : `${status} since ${lastTransitionTime.slice(11)}`;
  };
  const ping = (seconds) => cloudEvent('sources.ping', undefined, secondsAfter(NOW, seconds));

  const cases = [
    { name: 'stops short of the grace', args: ['--advance', '289s'], want: 'True' },
    { name: 'reaches it', args: ['--advance', '290s'], want: 'Unknown since 12:04:50Z' },
    {
      name: 'stops on its way at the first tick after it',
      args: ['--advance', '365d'],
      want: 'Unknown since 12:05:00Z',
    },
    { name: 'follows the events', events: [ping(3600)], want: 'Unknown since 12:05:00Z' },
    {
      name: 'never goes back',
      events: [ping(200), ping(-3600)],
      args: ['--advance', '90s'],
      want: 'Unknown since 12:04:50Z',
    },
    { name: 'finds an agent renewing', args: ['--agents', '--advance', '365d'], want: 'True' },
  ];
  for (const { name, events = [ping(0)], args = [], want } of cases) {
    t.equal(availability(await replayed(t, events, [...state, ...args])), want, name);
  }
});

t.test('a Resource event stores or removes its object, and a Reference delete removes it', async (t) => {
  const add = cloudEvent('apiserver.resource.add', cluster('east'));
  const added = await replayed(t, [add], ['--only', 'hub-accept']);
  t.ok(added.find(Namespace, 'east'));

  for (const [mode, data] of Object.entries({ resource: cluster('east'), ref: refOf(cluster('east')) })) {
    const { items } = await replayed(t, [add, cloudEvent(`apiserver.${mode}.delete`, data)], ['--only', 'hub-accept']);
    const left = items.map(({ metadata }) => metadata.name).filter((name) => name.includes('east'));
    t.strictSame(left, ['east'], `${mode}: only its namespace stays`);
  }
});

t.test('a Reference event about an object that nobody gave says so', async (t) => {
  const { status, report } = await replayed(t, [cloudEvent('apiserver.ref.update', refOf(cluster('east')))]);
  t.equal(status, 0);
  t.match(report, 'ManagedCluster east updated, but neither the event nor the hub holds it');
});

t.test('a manifest is applied as kubectl would: what it drops goes, and what others added stays', async (t) => {
  const labelled = (labels) => cluster('east', { metadata: { labels } });
  const inputs = [
    labelled({ env: 'dev', team: 'a' }),
    addonConfig('east', ['policyController']),
    labelled({ env: 'prod' }),
  ];
  const { metadata } = (await replayed(t, inputs, ['--only', 'addon-label,hub-accept'])).find(ManagedCluster, 'east');
  t.strictSame([metadata.labels.env, metadata.labels.team, metadata.labels[GRC]], ['prod', undefined, 'true']);
  t.equal(metadata.finalizers.length, 2);
});

t.test('with --agents, a detach runs to its end', async (t) => {
  const leaving = cluster('east', { metadata: { deletionTimestamp: deleting().deletionTimestamp } });
  const { status, items, find } = await replayed(t, [...imported('east'), leaving], ['--agents']);
  t.strictSame([status, find(ManagedCluster, 'east'), worksIn(items)], [0, undefined, []]);
});

t.test('a function that fails names the object, spares the others, and makes the exit status 1', async (t) => {
  const metadata = {
    labels: { 'local-cluster': 'true' },
    annotations: { 'open-cluster-management/nodeSelector': 'not json' },
  };
  const inputs = [cluster('local-cluster', { metadata }), addonConfig('local-cluster'), ...imported('west')];
  const { status, report, items } = await replayed(t, inputs, ['--only', 'addon-enable']);
  t.equal(status, 1);
  t.match(report, /addon-enable failed: ManagedCluster local-cluster: annotation .*nodeSelector/);
  t.match(items.at(-1), { kind: 'ManagedClusterAddOn', metadata: { namespace: 'west', name: 'search-collector' } });
});

t.test('a bad file stops the replay before anything runs', async (t) => {
  const bad = scratchFile(t, 'bad.yaml', 'apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: x\n');
  const { status, stdout, stderr } = await hubfn(['replay', linesOf(t, cluster('east')), bad]);
  t.strictSame([status, stdout], [2, '']);
  t.match(stderr, /bad\.yaml:3: .*metadata\.namespace is missing/);
});

t.test('--diff shows each write in full', async (t) => {
  const inputs = [cluster('east'), addonConfig('east', ['policyController'])];
  const { report } = await replayed(t, inputs, ['--only', 'addon-label', '--diff']);
  t.match(report, new RegExp(`~ ManagedCluster east\\n +metadata:\\n +\\+ +labels:\\n +\\+ +${GRC}: "true"\\n`));
});

t.test('no secret and no control character gets out, in the report, its diffs or the final hub', async (t) => {
  const data = { '.dockerconfigjson': Buffer.from('{"auths":"hunter2"}').toString('base64') };
  const pull = { type: 'kubernetes.io/dockerconfigjson', data };
  const imagePullSecret = { namespace: 'hub', name: 'pull' };
  const config = scratchFile(t, 'settings.yaml', { 'addon-render': { imagePullSecret } });
  const spec = {
    proxyConfig: { httpProxy: 'http://me:hunter2@proxy.example.com' },
    searchCollector: { enabled: true, proxyPolicy: 'CustomProxy' },
  };
  const inputs = [
    objectOf(Secret, imagePullSecret, pull),
    ...imported('east'),
    cluster('east', { metadata: { annotations: { note: '\u001b[2J\u009b' } } }),
    addonConfig('east', [], { spec }),
  ];
  for (const args of [[], ['--diff']]) {
    const { report, dump, find } = await replayed(t, inputs, ['--agents', '--config', config, ...args]);
    t.match(
      JSON.stringify(find(ManifestWork, 'east-klusterlet-addon-operator', 'east')),
      '".dockerconfigjson":"REDACTED"',
    );
    t.equal(
      find(KlusterletAddonConfig, 'east', 'east').spec.proxyConfig.httpProxy,
      'http://me:REDACTED@proxy.example.com',
    );
    for (const leak of ['hunter2', data['.dockerconfigjson'], '\u001b', '\u009b'])
      t.notOk((report + dump).includes(leak));
  }
});

t.test('it reads standard input', async (t) => {
  const { stdout } = await hubfn(['replay', '--only', 'hub-accept', '-'], { input: JSON.stringify(cluster('east')) });
  t.match(stdout, /ManagedCluster east applied \(<stdin>:1\)[^]*\+ Namespace east/);
});

const misuses = [
  { args: [], want: 'Name the files to replay' },
  { args: ['--advance', '10', 'x'], want: 'Give a duration with its unit' },
  { args: ['--now', '2030-01-01', 'x'], want: 'Give a time with its zone' },
  { args: ['--state', '-', '-'], want: 'only once' },
  { args: ['no-such-file.yaml'], want: 'no-such-file.yaml' },
  { args: ['--to', 'http://127.0.0.1:1', '--agents', 'x'], want: 'cannot be used with' },
];
for (const { args, want } of misuses) {
  t.test(`exits 2 for: replay ${args.join(' ')}`, async (t) => {
    t.match(await hubfn(['replay', ...args]), { status: 2, stderr: want });
  });
}
