import { cpSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { ApiError } from '../../../eventing/kube/errors.js';
import { MemoryHub } from '../../../eventing/kube/memory/memory-hub.js';
import { trippedBy } from '../../../infra/cli/plan/gates.js';
import { addonConfig, cluster, onlineCluster } from '../../support/fixtures.js';
import { gitRepository } from '../../support/git.js';
import { binding, byLabels, clusterSet, GRC, placement } from '../../support/placements.js';
import { hubfn, ROOT } from '../../support/processes.js';
import { forecastOf } from '../../support/repository.js';
import { AT_NOON, cloudEvent, dumpOf, imported, linesOf } from './support.js';

const [MAIN, BRANCH] = ['main', 'branch'].map((side) => join(ROOT, 'examples/pull-request', side));
const offline = (args, options = {}) => hubfn(['plan', '--offline', ...AT_NOON, ...args], options);
const GATES = ['delete', 'detach', 'deny', 'unplace'];

t.test('the example, as data and as the comment that the docs show', async (t) => {
  const { status, stdout, stderr } = await offline([
    '--base',
    MAIN,
    BRANCH,
    '-o',
    'json',
    '--fail-on',
    'deny, unplace',
  ]);
  t.strictSame([status, stderr], [1, 'failed: --fail-on deny,unplace\n']);
  const { detached, denied, placements } = JSON.parse(stdout);
  const dependents = ['Policy policies/audit-logging', 'Policy policies/etcd-encryption'];
  t.strictSame([detached, denied], [['quito'], ['osaka']]);
  t.strictSame(placements, [
    { namespace: 'policies', name: 'grc', added: [], removed: ['lisbon', 'quito'], dependents },
  ]);

  const comment = (await offline(['--base', MAIN, BRANCH, '-o', 'markdown'])).stdout;
  const quoted = readFileSync(join(ROOT, 'docs/pull-requests.md'), 'utf8')
    .match(/^>.*\n/gm)
    .join('')
    .replace(/^> ?/gm, '');
  t.equal(comment.slice(0, comment.indexOf('\n<details')), quoted);
});

t.test('each gate trips on its own kind of change', async (t) => {
  const rest = [binding('global'), placement('prod', byLabels({ env: 'prod' }))];
  const prod = cluster('a', { metadata: { labels: { env: 'prod' } } });
  const tripped = async (was, ...is) => trippedBy(await forecastOf([was, ...rest], [...is, ...rest]), GATES).join();
  t.equal(await tripped(cluster('a'), prod, cluster('b')), '');
  t.equal(await tripped(prod, cluster('a')), 'unplace');
  t.equal(await tripped(cluster('a'), { ...cluster('a'), spec: {} }), 'delete,deny');
  t.equal(await tripped(prod), 'delete,detach,unplace');
  t.equal(await tripped({ apiVersion: 'example.com/v1', kind: 'Unread', metadata: { name: 'x' } }), 'delete');
});

t.test('on a dump, a detach is followed to its end, and the files give the Placements that it lacks', async (t) => {
  const [east, west] = ['east', 'west'].map((name) => imported(name, ['policyController']));
  const rest = [...west, clusterSet('global', {}), binding('global'), placement('grc', byLabels({ [GRC]: 'true' }))];
  const dump = await dumpOf(t, [...east, ...west]);
  const input = rest.map((object) => JSON.stringify(object)).join('\n');
  const { stdout } = await hubfn(['plan', ...AT_NOON, '--state', dump, '--base', linesOf(t, ...east, ...rest), '-'], {
    input,
  });
  t.match(stdout, /^1 cluster detached, 1 leaves Placement policies\/grc\n/);
  t.match(
    stdout,
    '- ManifestWork east/east-klusterlet-addon-crds',
    'the last work goes only once the agent has let the others go',
  );
  t.notMatch(stdout, /waits for|west/);
});

t.test('a hub that hides its Placements is not taken to have none', async (t) => {
  const hub = new MemoryHub([onlineCluster('a')]);
  const refusal = () => Promise.reject(new ApiError(403, 'Forbidden', 'placements are forbidden'));
  const live = {
    get: hub.get.bind(hub),
    list: (kind, options) => (kind.kind === 'Placement' ? refusal() : hub.list(kind, options)),
  };
  const result = await forecastOf([cluster('a')], [cluster('a', { metadata: { labels: { x: '1' } } })], { live });
  t.match(result.summary.statements.at(-1).message, 'Placements are not previewed: placements are forbidden');
  t.strictSame(trippedBy(result, GATES), ['unplace']);
});

t.test('a Placement that the files bind to no set is named', async (t) => {
  const { summary } = await forecastOf([cluster('a'), placement('p')], [placement('p')]);
  t.match(summary.statements.at(-1).message, 'bind no ManagedClusterSet to Placement policies/p');
});

t.test('a git revision', async (t) => {
  const { folder, git, commit } = gitRepository(t);
  const cwd = join(folder, 'hub');
  cpSync(MAIN, cwd, { recursive: true });
  commit();
  git('mv', 'hub/clusters/berlin.yaml', 'hub/clusters/moved.yaml');
  t.match(await offline(['--base', 'main', '.', '--exit-code'], { cwd }), {
    status: 0,
    stdout: /^Your change: no changes/,
  });

  rmSync(join(cwd, 'policies'), { recursive: true });
  mkdirSync(join(cwd, 'new'));
  writeFileSync(join(cwd, 'new/a.json'), JSON.stringify(cluster('a')));
  const status = git('status', '--short');
  const { stdout } = await offline(['--base', 'HEAD', 'clusters', 'policies', 'new'], { cwd });
  t.match(stdout, /^4 clusters leave Placement policies\/grc, 1 accepted\n/, 'a path may be on one side only');
  t.equal(git('status', '--short'), status, 'the repository is left as it was');

  t.match(await offline(['--base', 'HEAD', 'clustres'], { cwd }), { status: 2, stderr: 'clustres: cannot be read' });
  t.match(await offline(['--base', 'mian', '.'], { cwd }), {
    status: 2,
    stderr: 'neither a file, a folder nor a git revision',
  });
  t.match(await offline(['--base', 'HEAD', '-'], { cwd }), { status: 2, stderr: 'not in this git repository' });
  writeFileSync(join(cwd, 'new/a.json'), '{"apiVersion": "v1", "kind": "Namespace"}');
  commit();
  t.match(await offline(['--base', 'HEAD', '.'], { cwd }), { status: 2, stderr: 'HEAD:hub/new/a.json:1' });
});

t.test("the comment has the warnings about the new side's files, which nobody would look for in a log", async (t) => {
  const misspelt = linesOf(t, cluster('a', { spec: { hubAcceptClient: false } }));
  const { stdout, stderr } = await offline(['--base', linesOf(t, cluster('a')), misspelt, '-o', 'markdown']);
  for (const text of [stdout, stderr]) t.match(text, 'Did you mean spec.hubAcceptsClient?');
});

t.test('bad usage', async (t) => {
  t.match(await offline([MAIN]), { status: 2, stderr: '--offline needs --base' });
  t.match(await offline(['--base', MAIN]), { status: 2, stderr: 'Name the new side too' });
  t.match(await offline(['--base', MAIN, MAIN, '--fail-on', 'denny']), { status: 2, stderr: 'Did you mean deny?' });
  const events = linesOf(t, cloudEvent('sources.ping', {}));
  t.match(await offline(['--base', events, MAIN]), { status: 2, stderr: 'input.json:1: --base compares manifests' });
});

t.test('clusters that a change does not reach still count as they would once settled', async (t) => {
  const site = (name, region, enabled) => [
    cluster(name, { metadata: { labels: { region } } }),
    addonConfig(name, enabled),
  ];
  const others = ['a', 'b', 'c'].flatMap((name) => site(name, name === 'c' ? 'west' : 'east', ['policyController']));
  const planned = async (base, head) => {
    const sides = [base, head].map((objects) => linesOf(t, ...others, ...objects));
    return JSON.parse((await offline(['--preset', 'acm', '-o', 'json', '--base', ...sides])).stdout);
  };
  const countOf = ({ changes }, set) =>
    changes.find(({ object }) => object.name === set).diff.match(/\d+(?= Managed)/g);

  const leaving = site('d', 'east', ['policyController']);
  t.strictSame(countOf(await planned(leaving, []), 'global'), ['4', '3']);
  const byGrc = clusterSet('grc', { matchLabels: { [GRC]: 'true' } });
  t.strictSame(countOf(await planned([byGrc, ...leaving], [byGrc]), 'grc'), ['4', '3']);

  const rules = (labels) => [binding('global'), placement('p', byLabels(labels))];
  const { placements } = await planned(rules({ region: 'west' }), rules({ region: 'east', [GRC]: 'true' }));
  t.match(placements, [{ added: ['a', 'b'], removed: ['c'] }]);
});
