import { andThen, create, ensure, objectOf, requeueAt, secondsAfter, urgently, waitFor, withEvent } from 'hubfn';
import { ConfigMap } from 'hubfn/kinds';
import t from 'tap';
import { reconcile } from '../../../eventing/controller/reconcile.js';
import { replay } from '../../../eventing/replay/engine/replay.js';
import { namespace, NOW } from '../../support/fixtures.js';
import { memoryHub, written } from '../../support/memory.js';
import { changed, copier, copiesIn, copy, Copy, Original, original, running, TICK } from '../../support/runtime.js';

const runOnce = (fn, kube) => reconcile(fn, 'a', { kube, now: () => NOW });

t.test('a plan means the same after JSON', async (t) => {
  const plan = async (_key, { kube }) => [
    urgently(ensure(await kube.get(Copy, { name: 'a' }), copy('a'), 'first')),
    andThen,
    [withEvent(ensure(await kube.get(Copy, { name: 'b' }), copy('b'), 'second'), { type: 'Normal', reason: 'Made' })],
    waitFor('something'),
    requeueAt(secondsAfter(NOW, 5)),
  ];
  const direct = await runOnce(copier({ plan }), memoryHub());
  const viaJson = async (...args) => JSON.parse(JSON.stringify(await plan(...args)));
  t.strictSame(written(direct), ['create Copy a', 'create Copy b']);
  t.strictSame(await runOnce(copier({ plan: viaJson }), memoryHub()), direct);
});

for (const [name, plan] of Object.entries({ 'a bare object': [copy('a')], 'no list': create(copy('a'), 'why') })) {
  t.test(`a plan that returns ${name} is refused`, async (t) => {
    const { errors } = await runOnce(copier({ plan: async () => plan }), memoryHub());
    t.match(errors, [{ name: 'TerminalError', message: /^A plan/ }]);
  });
}

t.test('a list refuses an option that it would not honour', async (t) => {
  for (const options of [{ labels: { a: 'b' } }, { namespace: 'a' }, { selector: { matchLabels: { 'a b': 'c' } } }]) {
    const { errors } = await runOnce(copier({ plan: (_key, { kube }) => kube.list(Copy, options) }), memoryHub());
    t.match(errors, [{ name: 'TerminalError', message: /^A list of copies/ }]);
  }
});

t.test('ensure with prune drops the fields that it set before, and no others', async (t) => {
  const name = { namespace: 'east', name: 'a' };
  const hub = memoryHub([namespace('east')]);
  const converge = async (labels, body) => {
    const wanted = objectOf(ConfigMap, { ...name, labels }, body);
    const plan = async (_key, { kube }) => [ensure(await kube.get(ConfigMap, name), wanted, 'why', { prune: true })];
    t.strictSame((await runOnce(copier({ owns: [ConfigMap], plan }), hub)).errors, []);
    const { metadata, data, binaryData } = await hub.get(ConfigMap, name);
    return { labels: metadata.labels, data, binaryData };
  };
  await converge({ ours: 'x' }, { data: { kept: '1', dropped: '2' }, binaryData: { only: 'eA==' } });
  await hub.patch(ConfigMap, name, { metadata: { labels: { theirs: 'y' } }, data: { theirs: '3' } });

  t.strictSame(await converge(undefined, { data: { kept: '1' } }), {
    labels: { theirs: 'y' },
    data: { kept: '1', theirs: '3' },
    binaryData: undefined,
  });
});

const DUE = secondsAfter(NOW, 42);
const copierAtDue = () =>
  copier({
    plan: async ({ name }, { kube, now }) => [
      now < DUE ? undefined : ensure(await kube.get(Copy, { name }), copy(name), 'it is time'),
      requeueAt(DUE),
    ],
  });

for (const [cause, event] of Object.entries({ 'a run': changed(Original, 'a'), "a new process's sweep": TICK })) {
  t.test(`${cause} sets a timer for the time that its plan asks for`, async (t) => {
    const hub = memoryHub([original('a')]);
    let now = NOW;
    const ran = [];
    const observers = [{ ran: () => void ran.shift()?.() }];
    const { dispatch, timers } = running(copierAtDue(), hub, { now: () => now, observers });
    await dispatch(event);
    t.match([...timers], [{ ms: 42_000 }]);

    now = DUE;
    await new Promise((resolve) => (ran.push(resolve), [...timers][0].ring()));
    t.strictSame(await copiesIn(hub), { a: 'hello' });
    t.equal(timers.size, 0, 'a time that has come sets no other');
  });
}

t.test('a replay runs a key at the time that it asks for', async (t) => {
  const inputs = [{ type: 'manifest', object: original('a'), origin: { file: 'a.yaml', line: 1 } }];
  const objects = await replay({ functions: [copierAtDue()], inputs, now: NOW, advanceSeconds: 3600 }, () => {});
  t.same(new Date(objects.find(({ kind }) => kind === 'Copy').metadata.creationTimestamp), DUE);
});

t.test('what is thrown is retried with backoff, unless it is terminal by name', async (t) => {
  let thrown = new TypeError('broken');
  const { dispatch, timers } = running(copier({ plan: () => Promise.reject(thrown) }), memoryHub());
  const attempt = async () => [await dispatch(changed(Original, 'a')), ...[...timers].map(({ ms }) => ms)];

  t.strictSame(await attempt(), ['retry', 500]);
  t.strictSame(await attempt(), ['retry', 1000]);
  thrown = Object.assign(new Error('from another copy of the package'), { name: 'TerminalError' });
  t.strictSame(await attempt(), ['failed']);
  thrown = 'not even an error';
  t.strictSame(await attempt(), ['retry', 500]);
});
