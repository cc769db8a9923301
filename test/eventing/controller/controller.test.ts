import { setImmediate as turn } from 'node:timers/promises';
import t from 'tap';
import { conditionOf, create, ifInstalled, objectOf, remove } from 'hubfn';
import { ConfigMap, Lease, Secret } from 'hubfn/kinds';
import { AVAILABLE, ManagedCluster } from '../../../functions/_ocm/cluster.js';
import clusterLease from '../../../functions/cluster-lease/index.js';
import { ago, cluster, lease, NOW, onlineCluster } from '../../support/fixtures.js';
import { memoryHub } from '../../support/memory.js';
import { eventually } from '../../support/processes.js';
import { changed, copier, copiesIn, Copy, copy, gate, names, Original, original } from '../../support/runtime.js';
import { running, TICK, unavailable } from '../../support/runtime.js';

const originals = (count) => names(count).map((name) => original(name));
const stallWhen = (test, stall) => async (call, proceed) => {
  if (test(call)) await stall.wait();
  return proceed();
};
const isWrite = (call) => call.isWrite;
const only = (verb, calls) => calls.filter((call) => call.startsWith(verb));

t.test('one run per key: events during a run collapse into one more run', async (t) => {
  const [stall, runs] = [gate(), []];
  const { dispatch } = running(copier(), memoryHub([original('a')]), {
    around: stallWhen(isWrite, stall),
    observers: [{ ran: (_fn, { key }) => void runs.push(key) }],
  });
  const first = dispatch(changed(Original, 'a'));
  await stall.reached;
  const later = names(100).map(() => dispatch(changed(Original, 'a')));
  t.equal(await dispatch(changed(Original, 'b')), 'done', 'another key does not wait');
  t.strictSame(runs, ['b']);

  stall.open();
  await Promise.all([first, ...later]);
  t.strictSame(runs, ['b', 'a', 'a']);
});

t.test('no more keys run at once than the setting allows', async (t) => {
  const stall = gate();
  const { dispatch, calls } = running(copier(), memoryHub(originals(20)), {
    around: stallWhen(isWrite, stall),
    concurrentKeys: 3,
  });
  const sweep = dispatch(TICK);
  await stall.reached;
  await turn();
  t.equal(only('create', calls).length, 3);
  stall.open();
  await sweep;
  t.equal(only('create', calls).length, 20);
});

t.test('a function does not hear of verbs that its watch leaves out', async (t) => {
  const { dispatch, calls } = running(copier(), memoryHub());
  t.strictSame([await dispatch(changed(Copy, 'a', 'add')), calls], ['ignored', []]);
});

t.test('after a write, inputs are read again, and the response stands for the written object', async (t) => {
  const hub = memoryHub([original('a', 'old')]);
  const around = (call, proceed) => (call.verb === 'create' && hub.put(original('a', 'new')), proceed());
  const { dispatch, calls } = running(copier(), hub, { around });
  await dispatch(changed(Original, 'a'));
  t.strictSame(await copiesIn(hub), { a: 'new' });
  t.strictSame(only('get Copy', calls), ['get Copy a']);
});

t.test('a sweep reaches the same state when any one event is dropped', async (t) => {
  const events = [changed(Original, 'new', 'add'), changed(Original, 'edited'), changed(Original, 'gone', 'delete')];
  for (const dropped of events) {
    const hub = memoryHub([original('new'), original('edited', 'bye'), copy('edited'), copy('gone')]);
    const { dispatch } = running(copier(), hub);
    await Promise.all(events.filter((event) => event !== dropped).map(dispatch));
    t.notSame(await copiesIn(hub), { edited: 'bye', new: 'hello' });
    await dispatch(TICK);
    t.strictSame(await copiesIn(hub), { edited: 'bye', new: 'hello' }, dropped.id);
  }
});

t.test('a converged sweep makes one list per kind and nothing else', async (t) => {
  const hub = memoryHub(names(2000).flatMap((name) => [original(name), copy(name)]));
  const { dispatch, calls } = running(copier(), hub);
  t.strictSame([await dispatch(TICK), calls], ['done', ['list Original', 'list Copy']]);
});

t.test('a sweep fetches an object that it may not list once, however many keys need it', async (t) => {
  const fn = copier({
    owns: [],
    access: [{ kind: Secret, verbs: ['get'] }],
    plan: async (_name, { kube }) => (await kube.get(Secret, { namespace: 'hub', name: 'pull' }), []),
  });
  const { dispatch, calls } = running(fn, memoryHub(originals(200)));
  await dispatch(TICK);
  await dispatch(TICK);
  t.strictSame(calls, ['list Original', 'get Secret pull', 'list Original', 'get Secret pull']);
});

t.test('ticks that arrive during a scan share one more sweep', async (t) => {
  const [stall, sweeps] = [gate(), []];
  const fn = copier({ watches: [{ kind: ConfigMap, key: 'all' }] });
  const { dispatch, calls } = running(fn, memoryHub(originals(3)), {
    around: stallWhen(({ verb }) => verb === 'list', stall),
    observers: [{ swept: (_fn, sweep) => sweeps.push(sweep) }],
  });
  const shared = { ...changed(ConfigMap, 'images'), ref: { ...ConfigMap, namespace: 'hub', name: 'images' } };
  const ticks = names(500).flatMap(() => [dispatch(TICK), dispatch(shared)]);
  await stall.reached;
  t.strictSame(calls, ['list Original', 'list Copy'], 'one scan at a time');
  stall.open();
  t.strictSame([new Set(await Promise.all(ticks)), sweeps.length], [new Set(['done']), 2]);
});

t.test("an event is served ahead of a sweep's backlog", async (t) => {
  const stall = gate();
  const { dispatch, calls } = running(copier(), memoryHub(originals(100)), {
    around: stallWhen(isWrite, stall),
    concurrentKeys: 1,
  });
  const sweep = dispatch(TICK);
  await stall.reached;
  const event = dispatch(changed(Original, 'n0099'));
  stall.open();
  await Promise.all([sweep, event]);
  t.strictSame(only('create', calls).slice(0, 3), ['create Copy n0000', 'create Copy n0099', 'create Copy n0001']);
});

t.test("events for the backlog's own keys do not hold up an event for another", async (t) => {
  const [hub, stall] = [memoryHub(originals(100)), gate()];
  const { dispatch, calls } = running(copier(), hub, { around: stallWhen(isWrite, stall), concurrentKeys: 1 });
  const sweep = dispatch(TICK);
  await stall.reached;
  hub.put(original('new'));
  const events = [...names(100), 'new'].map((name) => dispatch(changed(Original, name)));
  stall.open();
  await Promise.all([sweep, ...events]);
  t.strictSame(only('create', calls).slice(0, 2), ['create Copy n0000', 'create Copy new']);
});

t.test('a tick during a catch-up notices an expired lease, and serves it first', async (t) => {
  const untainted = names(100).map((name) => cluster(name));
  const [hub, stall] = [memoryHub([...untainted, onlineCluster('west'), lease('west', NOW)]), gate()];
  const { dispatch, calls, dispatcher } = running(clusterLease.configure(), hub, {
    around: stallWhen(isWrite, stall),
    concurrentKeys: 1,
  });
  const catchUp = dispatch(TICK);
  await stall.reached;
  hub.put(lease('west', ago(300)));
  const next = dispatch(TICK);
  await eventually('the second scan to end', () => !dispatcher.controllers[0].scanning);
  stall.open();
  await Promise.all([catchUp, next]);

  t.strictSame(only('patch', calls).slice(0, 2), ['patch ManagedCluster n0000', 'patch ManagedCluster west']);
  t.equal(conditionOf(await hub.get(ManagedCluster, { name: 'west' }), AVAILABLE).status, 'Unknown');
  t.equal(only(`list ${Lease.kind}`, calls).length, 2);
});

for (const verb of ['list', 'create']) {
  t.test(`a sweep ends at its deadline though a ${verb} hangs, and the next one does the rest`, async (t) => {
    const [hub, stall] = [memoryHub(originals(20)), gate()];
    const { dispatch, said, calls } = running(copier(), hub, {
      around: stallWhen((call) => call.verb === verb, stall),
      concurrentKeys: 1,
      sweepDeadlineSeconds: 0.2,
    });
    t.equal(await dispatch(TICK), 'retry');
    t.strictSame(said('error'), ['the sweep did not finish: it passed its deadline of 0.2 s']);
    stall.open();
    await turn();
    t.ok(only('create', calls).length <= 1, 'its backlog is dropped');

    await eventually('a whole sweep', async () => (await dispatch(TICK)) === 'done');
    t.equal((await hub.list(Copy)).length, 20);
  });
}

t.test('one malformed object among thousands fails alone, and is named', async (t) => {
  const hub = memoryHub([...originals(3000), original('n1500', 42)]);
  const { dispatch, said, lines } = running(copier(), hub);
  t.equal(await dispatch(TICK), 'done');
  t.equal((await hub.list(Copy)).length, 2999);
  t.equal(said('error').length, 1);
  t.match(said('error')[0], /^Original n1500: spec\.text: .*expected string/);
  t.match(lines.at(-1), { msg: 'swept', keys: 3000, mended: 2999, failed: 1 });
});

for (const verb of ['list', 'get']) {
  t.test(`a failed ${verb} of the parents deletes no child`, async (t) => {
    const hub = memoryHub([copy('a')]);
    const around = (call, proceed) =>
      call.verb === verb && call.kind === Original ? Promise.reject(unavailable()) : proceed();
    t.equal(await running(copier(), hub, { around }).dispatch(TICK), 'retry');
    t.strictSame(await copiesIn(hub), { a: 'hello' });
  });
}

t.test('a missing kind is said once, deletes nothing, and stops no other function', async (t) => {
  const hub = memoryHub([copy('a'), cluster('east')]);
  hub.setInstalled(Original, false);
  const { dispatch, said } = running([copier(), clusterLease.configure()], hub);
  for (const event of [TICK, changed(Copy, 'a'), TICK]) t.equal(await dispatch(event), 'idle');
  t.strictSame(said('warn'), ['Original (example.com/v1) is not installed on this cluster; idle until it is']);
  t.strictSame([said('error'), await copiesIn(hub)], [[], { a: 'hello' }]);
  t.equal((await hub.get(ManagedCluster, { name: 'east' })).spec.taints.length, 1);

  hub.setInstalled(Original, true);
  t.equal(await dispatch(TICK), 'done');
  t.ok(said('info').includes('Original is installed now; resuming'));
});

t.test('a missing optional kind idles nothing', async (t) => {
  const hub = memoryHub([original('a')]);
  hub.setInstalled(Secret, false);
  const fn = copier({
    access: [{ kind: Secret, verbs: ['list'], optional: true }],
    async plan({ name }, { kube }) {
      await ifInstalled(kube.list(Secret), []);
      return (await kube.get(Copy, { name })) ? [] : [create(copy(name), 'it is missing')];
    },
  });
  t.strictSame([await running(fn, hub).dispatch(TICK), await copiesIn(hub)], ['done', { a: 'hello' }]);
});

t.test('a dry run logs each write and makes none', async (t) => {
  const hub = memoryHub([original('a'), copy('b')]);
  const { dispatch, said } = running(copier(), hub, { dryRun: true });
  await dispatch(TICK);
  t.strictSame(said('info'), ['dry run: would create Copy a', 'dry run: would delete Copy b']);
  t.strictSame(await copiesIn(hub), { b: 'hello' });
});

const beyondItsDeclaration = {
  'get Secret hub/pull': async (kube) => [await kube.get(Secret, { namespace: 'hub', name: 'pull' })],
  'list secrets': (kube) => kube.list(Secret),
  'delete Original a': async (kube) => [remove(await kube.get(Original, { name: 'a' }), 'why not')],
  'create ConfigMap hub/a': async () => [create(objectOf(ConfigMap, { namespace: 'hub', name: 'a' }), 'why not')],
};

for (const [what, plan] of Object.entries(beyondItsDeclaration)) {
  t.test(`an undeclared ${what} fails before it reaches the hub`, async (t) => {
    const { dispatch, said, calls } = running(
      copier({ plan: (_name, { kube }) => plan(kube) }),
      memoryHub([original('a')]),
    );
    t.equal(await dispatch(changed(Original, 'a')), 'failed');
    t.match(said('error'), [`copier may not ${what}. Add to its access: { kind: `]);
    t.strictSame(only(what.split(' ')[0], calls), []);
  });
}

t.test('a write that always conflicts is given up as a passing fault', async (t) => {
  const hub = memoryHub([original('a', 'new'), copy('a')]);
  const around = (call, proceed) => (call.isWrite && hub.put(copy('a')), proceed());
  const { dispatch, said } = running(copier(), hub, { around });
  t.equal(await dispatch(changed(Original, 'a')), 'retry');
  t.match(said('error'), [/^Copy a still needed writing after 12 passes/]);
});

t.test('stopping finishes the run in progress, and hands back what waits', async (t) => {
  const [hub, stall] = [memoryHub(originals(5)), gate()];
  const { dispatch, dispatcher } = running(copier(), hub, { around: stallWhen(isWrite, stall), concurrentKeys: 1 });
  const answers = [dispatch(changed(Original, 'n0000')), dispatch(changed(Original, 'n0001')), dispatch(TICK)];
  await stall.reached;
  const stopped = dispatcher.stop();
  answers.push(dispatch(changed(Original, 'n0002')), dispatch(TICK));
  stall.open();
  await stopped;
  t.strictSame(await copiesIn(hub), { n0000: 'hello' });
  t.strictSame(await Promise.all(answers), ['done', 'retry', 'retry', 'retry', 'retry']);
});

t.test("a survey's series come and go with their subjects", async (t) => {
  const survey = async ({ kube }) => {
    const samples = (await kube.list(Original)).map(({ metadata: { name } }) => ({ labels: { name }, value: 1 }));
    return { gauges: [{ name: 'seen', help: 'Seen.', samples }] };
  };
  const hub = memoryHub();
  const { dispatch, metrics } = running(copier({ survey }), hub);
  const series = async () => (await dispatch(TICK), (await metrics.render()).match(/^hubfn_seen.*/gm));
  t.equal(await series(), null);
  hub.put(original('a'));
  t.strictSame(await series(), ['hubfn_seen{name="a"} 1']);
  await hub.delete(Original, { name: 'a' });
  t.equal(await series(), null);
});
