import { readFileSync } from 'node:fs';
import t from 'tap';
import { cluster } from '../../support/fixtures.js';
import { hubfn, scratchFile } from '../../support/processes.js';
import { AT_NOON, imported, linesOf } from './support.js';

const night = (...args) => hubfn(['replay', '--only', 'cluster-lease', 'examples/incident/night.jsonl', ...args]);
const headings = (report) => report.match(/^\d\d:\d\d:\d\d/gm);

t.test('--key tells one cluster, and leaves the final hub whole', async (t) => {
  const file = linesOf(t, ...imported('east'), ...imported('east-2'), ...imported('west'));
  const args = ['replay', ...AT_NOON, '--agents', '-o', 'json', file];
  const [whole, one] = await Promise.all([hubfn(args), hubfn([...args, '--key', 'east'])]);

  t.match(one.stderr, /\+ Namespace east\n[^]*\+ ManifestWork east\/[^]*\n2 events: /);
  t.notMatch(one.stderr, /east-2|west/);
  t.equal(JSON.parse(one.stdout).items.length, JSON.parse(whole.stdout).items.length);
});

t.test('--key takes its own part of a tick that touched the fleet', async (t) => {
  const { stdout } = await night('--key', 'north');
  t.match(stdout, /02:05:30 tick\n.*\n {4}~ ManagedCluster north\n/);
  t.notMatch(stdout, /east|west/);
});

t.test('--since and --until include their own second', async (t) => {
  const [until, since] = await Promise.all([
    night('--until', '2030-01-01T02:05:15Z'),
    night('--since', '2030-01-01T03:05:30+01:00'),
  ]);
  t.strictSame(headings(until.stdout), ['02:05:15']);
  t.equal(headings(since.stdout)[0], '02:05:30');
});

t.test('--summary counts the states at both ends of the window', async (t) => {
  const { stdout } = await night('--summary', '--until', '2030-01-01T02:06:00Z');
  t.match(stdout, /^ +available +3 → 0\n +unknown +0 → 3$/m);
  t.match(stdout, '2030-01-01T02:05:15Z available → unknown (east, north, west)');
  t.match(stdout, /Warnings\n.*3 of 3 clusters stopped renewing/);
  t.notMatch(stdout, /unknown → available|~ ManagedCluster/);
});

t.test('a failure outside the story still fails the replay', async (t) => {
  const [broken, config] = imported('local-cluster');
  broken.metadata.labels = { 'local-cluster': 'true' };
  broken.metadata.annotations = { 'open-cluster-management/nodeSelector': '{' };
  const file = linesOf(t, cluster('east'), broken, config);
  const { status, stdout } = await hubfn(['replay', ...AT_NOON, '--only', 'addon-enable', '--key', 'east', file]);
  t.equal(status, 1);
  t.match(stdout, 'A function failed in a part of the replay that is not shown.');
});

t.test('a focus that misses is an error, and no file is overwritten by a slip', async (t) => {
  const recording = scratchFile(t, 'night.jsonl', 'precious');
  const cases = [
    [['--key', 'eats'], 'no cluster or key eats. Did you mean east?'],
    [['--since', '2031-01-01T00:00:00Z'], 'runs from 2030-01-01T02:00:05Z to 2030-01-01T02:08:00Z'],
    [['--since', '2030-01-02T00:00:00Z', '--until', '2030-01-01T00:00:00Z'], '--since is later than --until'],
    [['--html', recording], 'such as night.html'],
    [['--html', 'no/such/folder.html'], 'The folder no/such does not exist'],
  ];
  for (const [args, message] of cases) {
    const { status, stdout, stderr } = await night(...args);
    t.strictSame({ status, stdout }, { status: 2, stdout: '' }, args.join(' '));
    t.match(stderr, message);
  }
  t.equal(readFileSync(recording, 'utf8'), 'precious');
});
