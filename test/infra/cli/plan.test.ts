import t from 'tap';
import { objectOf } from 'hubfn';
import { Lease } from 'hubfn/kinds';
import { refOf } from '../../../eventing/kube/objects.js';
import { PAUSE_ANNOTATION } from '../../../functions/_ocm/addon-config.js';
import { CLUSTER_LEASE } from '../../../functions/_ocm/cluster.js';
import { accountWith, permissionsOf } from '../../../infra/manifests/rbac.js';
import { withProgress } from '../../../infra/cli/progress.js';
import { setupOf } from '../../support/catalogue.js';
import { rbacInEffect } from '../../support/deployed.js';
import { addonConfig, cluster } from '../../support/fixtures.js';
import { CLI, eventually, hubfn, start } from '../../support/processes.js';
import { kindsOf, NEEDS_HUB, realHub } from '../../support/real.js';
import { AT_NOON, cloudEvent, dumpOf, imported, linesOf } from './support.js';

const FLEET = ['east', 'north', 'west'];
const GRC = 'policycontroller.addon.open-cluster-management.io';

const dataOf = async (args) => JSON.parse((await hubfn(['plan', '-o', 'json', ...args])).stdout);
const brief = (changes) => changes.map(({ cause, type, object, keys }) => `${cause} ${type} ${object.kind} ${keys}`);

t.test('plan --state', async (t) => {
  const dump = await dumpOf(
    t,
    FLEET.flatMap((name) => imported(name)),
  );
  const state = ['--state', dump, ...AT_NOON];
  const withGrc = (name) => addonConfig(name, ['policyController']);

  t.test('a converged hub has no changes', async (t) => {
    t.strictSame(await hubfn(['plan', ...state, '--exit-code']), {
      status: 0,
      stdout: 'Plan: no changes.\n',
      stderr: '',
    });
  });

  t.test('an empty dump does not pass for a hub that is in order', async (t) => {
    t.match(await hubfn(['plan', '--state', linesOf(t)]), { status: 2, stderr: '--state holds no object' });
  });

  t.test('an old dump without --now gets a warning that names its time', async (t) => {
    const renewTime = '2020-01-01T00:00:00.000000Z';
    const old = linesOf(t, objectOf(Lease, { namespace: 'east', name: CLUSTER_LEASE }, { spec: { renewTime } }));
    t.match((await hubfn(['plan', '--state', old])).stderr, 'add --now 2020-01-01T00:00:00Z.');
    t.equal((await hubfn(['plan', '--state', old, '--only', 'hub-accept'])).stderr, '');
  });

  t.test("a proposal's consequences are followed through all functions, and counted by cluster", async (t) => {
    const { totals, edits, changes } = await dataOf([...state, linesOf(t, withGrc('east'), withGrc('west'))]);
    t.strictSame(brief(edits), ['edit patch KlusterletAddonConfig east,west']);
    t.strictSame(brief(changes), [
      'proposed create ManifestWork east,west',
      'proposed create ManagedClusterAddOn east,west',
      'proposed create RoleBinding east,west',
      'proposed patch ManagedClusterAddOn east,west',
      'proposed patch ManagedCluster east,west',
      'proposed patch ManagedCluster east,west',
    ]);
    t.match(changes.at(-2), { function: 'addon-label', count: 2, diff: `+     ${GRC}: "true"` });
    t.match(changes.at(-1).diff, 'addon-policy-controller: unreachable', 'this follows from the new add-on');
    t.strictSame(totals, { create: 6, patch: 6, delete: 0 });
  });

  t.test('changes that differ are not grouped', async (t) => {
    const proposal = linesOf(t, withGrc('east'), addonConfig('west', ['applicationManager']));
    const { changes } = await dataOf([...state, '--only', 'addon-label', proposal]);
    t.strictSame(brief(changes), ['proposed patch ManagedCluster east', 'proposed patch ManagedCluster west']);
  });

  t.test('--exit-code tells a pipeline of changes', async (t) => {
    const proposal = linesOf(t, ...FLEET.map(withGrc));
    t.match(await hubfn(['plan', ...state, proposal]), { status: 0, stdout: '× 3 (east, north, west)' });
    t.equal((await hubfn(['plan', ...state, '--exit-code', proposal])).status, 1);
  });

  t.test('a deletion can be proposed', async (t) => {
    const proposal = linesOf(t, cloudEvent('apiserver.ref.delete', refOf(cluster('north'))));
    const { changes } = await dataOf([...state, '--only', 'hub-accept', proposal]);
    t.match(brief(changes), ['proposed delete ClusterRoleBinding north', 'proposed delete ClusterRole north']);
  });

  t.test('what is pending anyway stands apart from what a proposal causes or averts', async (t) => {
    const drifted = ['--state', linesOf(t, withGrc('east'), withGrc('north')), '--only', 'addon-label'];
    const undo = addonConfig('east', ['searchCollector'], { spec: { policyController: { enabled: false } } });
    const { changes, averted } = await dataOf([...state, ...drifted, linesOf(t, undo, withGrc('west'))]);
    t.strictSame(brief([...changes, ...averted]), [
      'proposed patch ManagedCluster west',
      'pending patch ManagedCluster north',
      'averted patch ManagedCluster east',
    ]);
  });

  t.test('--key explains a cluster for which nothing would change', async (t) => {
    const paused = addonConfig('east', [], { metadata: { annotations: { [PAUSE_ANNOTATION]: 'true' } } });
    const later = ['--state', dump, '--now', '2030-01-01T12:02:00Z'];
    const { stdout } = await hubfn(['plan', ...later, '--key', 'east', linesOf(t, paused)]);
    t.match(stdout, 'its lease was last renewed 2m ago; it expires at 2030-01-01T12:05:00Z');
    t.match(stdout, /addon-render notes: .*klusterletaddonconfig-pause/);
    t.notMatch(stdout, 'west');

    const pending = ['--state', linesOf(t, cluster('south', { spec: { hubAcceptsClient: false } })), '--key', 'south'];
    t.match((await hubfn(['plan', ...pending])).stdout, 'hub-accept waits for an administrator');
  });

  t.test('a misspelt --key does not pass for a cluster in order', async (t) => {
    t.match(await hubfn(['plan', ...state, '--key', 'eats']), { status: 2, stderr: 'no ManagedCluster eats' });
  });
  t.end();
});

t.test('plan on a live hub', NEEDS_HUB, async (t) => {
  const only = ['hub-accept', 'cluster-lease', 'addon-enable', 'addon-label'];
  const { functions } = setupOf(only);
  const hub = await realHub(t, kindsOf(...functions));
  await hub.add(...FLEET.flatMap((name) => imported(name)));

  const account = { namespace: 'hubfn', name: 'reader' };
  const reader = accountWith(
    account,
    functions.flatMap((fn) => permissionsOf(fn, { dryRun: true })),
  );
  await hub.add(...reader);
  await rbacInEffect(hub, reader);
  const live = ['--only', only.join(), '--kubeconfig', hub.server.kubeconfigFor(await hub.tokenFor(account))];

  const { changes } = await dataOf(live);
  t.strictSame([...new Set(hub.server.requests().map(({ verb }) => verb))].sort(), ['get', 'list'], 'it only reads');

  const dev = start(t, CLI, ['dev', '--only', only.join(), '--kubeconfig', hub.kubeconfig]);
  await eventually('a plan with no changes', async () => (await hubfn(['plan', ...live, '--exit-code'])).status === 0);
  await dev.stop();
  const countsOf = (kinds) => kinds.reduce((counts, kind) => ({ ...counts, [kind]: (counts[kind] ?? 0) + 1 }), {});
  const planned = changes
    .filter(({ type }) => type === 'create')
    .flatMap(({ object, keys }) => keys.map(() => object.kind));
  const made = dev.logs().filter(({ verb, outcome }) => verb === 'create' && outcome === 'made');
  t.strictSame(
    countsOf(planned),
    countsOf(made.map(({ object }) => object.split(' ')[0])),
    'dev made what was planned',
  );

  const overlaid = await dataOf([...live, linesOf(t, cluster('west', { spec: { hubAcceptsClient: false } }))]);
  t.match(brief(overlaid.changes), ['proposed delete RoleBinding west']);

  const nobody = { namespace: 'hubfn', name: 'nobody' };
  await hub.add(...accountWith(nobody, []));
  const refused = await hubfn(['plan', '--kubeconfig', hub.server.kubeconfigFor(await hub.tokenFor(nobody))]);
  t.strictSame([refused.status, refused.stdout], [1, ''], 'unreadable is not taken for empty');
  t.match(refused.stderr, /There is no plan, .* forbidden/);
});

t.test('a long read draws a bar on a terminal, and nowhere else', async (t) => {
  t.intercept(process, 'env', { value: { ...process.env, TERM: 'xterm' } });
  const drawn = { true: [], false: [] };
  const reads = [true, false].map((isTTY) =>
    withProgress({ isTTY, write: (text) => drawn[isTTY].push(text) }, async (report) => {
      report({ doing: 'Reading the hub', done: 1, total: 2, objects: 3500 });
      await eventually('a bar', () => drawn.true.length > 0);
    }),
  );
  await Promise.all(reads);
  t.match(drawn.true[0], /█{12}░{12} 3,500 objects$/);
  t.strictSame([drawn.true.at(-1), drawn.false], ['\r\u001b[2K', []]);
});
