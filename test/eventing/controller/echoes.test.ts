import t from 'tap';
import { secondsAfter, waitFor } from 'hubfn';
import { NOW } from '../../support/fixtures.js';
import { memoryHub } from '../../support/memory.js';
import { changed, copier, copiesIn, Copy, copy, gate, Original, original } from '../../support/runtime.js';
import { running, TICK, unavailable } from '../../support/runtime.js';

const versionIn = async (hub, kind) => Number((await hub.get(kind, { name: 'a' })).metadata.resourceVersion);

/** The event that the watcher would send for `a` as it is now. */
const latest = async (hub, kind, more) => ({ ...changed(kind, 'a'), version: await versionIn(hub, kind), ...more });

/** A function that has just run for `a`. `causesRun` tells whether these events, sent together, make it read again. */
async function afterRun(fn = copier(), options = {}) {
  const hub = memoryHub([original('a')]);
  const { dispatch, calls } = running(fn, hub, options);
  await dispatch(changed(Original, 'a'));
  async function causesRun(...events) {
    calls.length = 0;
    await Promise.all(events.map(dispatch));
    return calls.length > 0;
  }
  return { hub, causesRun };
}

t.test('an event for a version that the last run read or wrote causes no request', async (t) => {
  const { hub, causesRun } = await afterRun();
  t.notOk(await causesRun(await latest(hub, Original), await latest(hub, Copy)));
});

t.test('a newer version is served, also among echoes', async (t) => {
  const { hub, causesRun } = await afterRun();
  const echo = await latest(hub, Original);
  hub.put(original('a', 'new'));
  await causesRun(echo, echo, await latest(hub, Original), echo);
  t.strictSame(await copiesIn(hub), { a: 'new' });
});

t.test('a deletion, and an event without a version, always cause a run', async (t) => {
  const { hub, causesRun } = await afterRun();
  t.ok(await causesRun(await latest(hub, Copy, { verb: 'delete' })));
  t.ok(await causesRun(changed(Original, 'a')));
});

t.test('a forged version hides no later change', async (t) => {
  const { hub, causesRun } = await afterRun();
  await causesRun({ ...changed(Original, 'a'), version: 1e9 });
  hub.put(original('a', 'new'));
  await causesRun(await latest(hub, Original));
  t.strictSame(await copiesIn(hub), { a: 'new' });
});

t.test('a sweep repairs a key whatever was seen of it', async (t) => {
  const { hub, causesRun } = await afterRun();
  hub.put(copy('a', 'drifted'));
  await causesRun(TICK);
  t.strictSame(await copiesIn(hub), { a: 'hello' });
});

t.test('an echo that arrives during the run causes no second one', async (t) => {
  const [hub, stall] = [memoryHub([original('a')]), gate()];
  const around = (call, proceed) =>
    proceed().then((answer) => (call.isWrite ? stall.wait().then(() => answer) : answer));
  const { dispatch, calls } = running(copier(), hub, { around });
  const first = dispatch(changed(Original, 'a'));
  await stall.reached;
  const echo = dispatch(await latest(hub, Copy));
  stall.open();
  t.strictSame(await Promise.all([first, echo]), ['done', 'done']);
  t.strictSame(calls, ['get Original a', 'get Copy a', 'create Copy a', 'get Original a']);
});

t.test('nothing is taken as seen by a run that failed or waits, or that was long ago', async (t) => {
  const around = (call, proceed) => (call.isWrite ? Promise.reject(unavailable()) : proceed());
  const plan = async ({ name }, { kube }) => (await kube.get(Original, { name }), [waitFor('something')]);
  let now = NOW;
  const cases = [await afterRun(copier(), { around }), await afterRun(copier({ plan }))];
  cases.push(await afterRun(copier(), { now: () => now }));
  now = secondsAfter(NOW, 31);
  for (const { hub, causesRun } of cases) t.ok(await causesRun(await latest(hub, Original)));
});
