import t from 'tap';
import { andThen, emit, ensure, setAnnotations } from 'hubfn';
import { Outside } from '../../../eventing/controller/outside.js';
import { reconcile } from '../../../eventing/controller/reconcile.js';
import { ApiError } from '../../../eventing/kube/errors.js';
import { TestWire } from '../../../eventing/testing/wire.js';
import { ago, NOW } from '../../support/fixtures.js';
import { memoryHub } from '../../support/memory.js';
import {
  changed,
  copier,
  copiesIn,
  copy,
  Copy,
  original,
  Original,
  running,
  TICK,
  unavailable,
} from '../../support/runtime.js';

const TYPE = 'com.example.copied';
const HOST = 'https://inventory.example';

const announcer = (steps = (copying, event, record) => [copying, event, andThen, record], changes = {}) =>
  copier({
    emits: [TYPE],
    access: [{ kind: Original, verbs: ['patch'] }],
    async plan({ name }, { kube }) {
      const [from, to] = [await kube.get(Original, { name }), await kube.get(Copy, { name })];
      const event = emit(from, { type: TYPE, data: from.spec }, 'it is copied');
      return steps(ensure(to, copy(name), 'it differs'), event, setAnnotations(from, { told: from.spec.text }, 'told'));
    },
    ...changes,
  });

const fetcher = (changes = {}) =>
  copier({
    hosts: [{ url: HOST, refreshSeconds: 600 }],
    async plan({ name }, { kube, http }) {
      const { text } = await http.fetch(`${HOST}/${name}?key=hunter2`);
      return [ensure(await kube.get(Copy, { name }), copy(name, text), 'the inventory says so')];
    },
    ...changes,
  });

function live(fn, { answers, ...options } = {}) {
  const [hub, wire] = [memoryHub([original('a')]), new TestWire(answers)];
  const told = async () => (await hub.get(Original, { name: 'a' })).metadata.annotations?.told;
  return { hub, wire, told, ...running(fn, hub, { outside: new Outside(wire), ...options }) };
}

const failingOnce = (test, error) => {
  let failed = false;
  return (call, proceed) => (failed || !test(call) ? proceed() : ((failed = true), Promise.reject(error)));
};

t.test('an event goes once, however many sweeps and events follow', async (t) => {
  const { wire, dispatch, told } = live(announcer());
  for (const event of [TICK, TICK, changed(Original, 'a'), TICK]) await dispatch(event);
  t.match(wire.events, [{ type: TYPE, source: 'hubfn/copier', subject: 'a', data: { text: 'hello' } }]);
  t.strictSame([wire.events.length, await told()], [1, 'hello']);
});

t.test('an event waits for the writes before it', async (t) => {
  const { wire, dispatch } = live(announcer(), { around: failingOnce(({ verb }) => verb === 'create', unavailable()) });
  t.strictSame([await dispatch(TICK), wire.events.length], ['retry', 0]);
  t.strictSame([await dispatch(TICK), wire.events.length], ['done', 1]);
});

t.test('the record waits for the event, which is tried again', async (t) => {
  const { wire, dispatch, told } = live(announcer());
  wire.send = () => Promise.reject(new Error('the sink answered 503'));
  t.strictSame([await dispatch(changed(Original, 'a')), await told()], ['retry', undefined]);
  delete wire.send;
  t.strictSame([await dispatch(TICK), await told(), wire.events.length], ['done', 'hello', 1]);
});

t.test('a repeat has the same id; other data, or a new object of that name, has another', async (t) => {
  const around = failingOnce(({ verb }) => verb === 'patch', unavailable());
  const { hub, wire, dispatch } = live(announcer(), { around });
  await dispatch(TICK);
  await dispatch(TICK);
  await hub.patch(Original, { name: 'a' }, { spec: { text: 'other' } });
  await dispatch(TICK);
  await hub.delete(Original, { name: 'a' });
  hub.put(original('a'));
  await dispatch(TICK);
  const ids = wire.events.map(({ id }) => id);
  t.strictSame(
    ids.map((id) => ids.indexOf(id)),
    [0, 0, 2, 3],
  );
});

t.test('a conflict on the record does not repeat the event', async (t) => {
  const around = failingOnce(({ verb }) => verb === 'patch', new ApiError(409, 'Conflict', 'modified'));
  const { wire, dispatch, told } = live(announcer(), { around });
  await dispatch(TICK);
  t.strictSame([wire.events.length, await told()], [1, 'hello']);
});

t.test('no event goes while its record is held back', async (t) => {
  const [kube, wire] = [memoryHub([original('a'), copy('a')]), new TestWire()];
  const fights = { holds: () => true, learn: () => [] };
  await reconcile(announcer(), 'a', { kube, now: () => NOW, fights, outside: new Outside(wire) });
  t.strictSame(wire.events, []);
});

for (const [name, fn, message] of [
  [
    'an event that nothing records',
    announcer((copying, event) => [copying, event]),
    /Nothing records that com.example/,
  ],
  ['an undeclared type', announcer(undefined, { emits: [] }), /Add 'com.example.copied' to its emits/],
  ['a record that it may not write', announcer(undefined, { access: [] }), /may not patch Original a/],
  ['an undeclared host', fetcher({ hosts: [{ url: `${HOST}:8443` }] }), /Add \{ url: 'https:\/\/inventory.example' \}/],
]) {
  t.test(`${name} is refused before anything is done`, async (t) => {
    const { hub, wire, dispatch, said } = live(fn);
    t.equal(await dispatch(changed(Original, 'a')), 'failed');
    t.match(said('error'), [message]);
    t.strictSame([wire.events, wire.requests, await copiesIn(hub)], [[], [], {}]);
  });
}

t.test('a run calls once, and sweeps go by its answer until that is old', async (t) => {
  let [now, text] = [NOW, 'first'];
  const { hub, wire, dispatch } = live(fetcher(), { answers: () => ({ text }), now: () => now });
  const sweepAt = async (seconds) => (
    (now = ago(-seconds)),
    await dispatch(TICK),
    [wire.requests.length, await copiesIn(hub)]
  );
  t.strictSame(await sweepAt(0), [1, { a: 'first' }]);
  text = 'second';
  t.strictSame(await sweepAt(599), [1, { a: 'first' }]);
  t.strictSame(await sweepAt(600), [2, { a: 'second' }]);
  text = 'third';
  await hub.delete(Copy, { name: 'a' });
  t.strictSame(await sweepAt(601), [3, { a: 'third' }], 'no write rests on an old answer');
});

t.test("a host's outage is no answer", async (t) => {
  const { hub, dispatch, said } = live(fetcher(), { answers: () => ({ status: 503 }) });
  t.equal(await dispatch(changed(Original, 'a')), 'retry');
  t.strictSame([await copiesIn(hub), said('error')], [{}, [`GET ${HOST}/a answered 503`]]);
});

t.test('a dry run logs an event and a call, and does neither', async (t) => {
  const { wire, dispatch, said } = live([announcer(), fetcher({ name: 'fetcher' })], { dryRun: true });
  await dispatch(changed(Original, 'a'));
  t.strictSame([wire.events, wire.requests], [[], []]);
  t.ok(said('info').includes(`dry run: would emit ${TYPE} about a`));
  t.ok(said('info').includes(`waiting for the answer to GET ${HOST}/a, a call that a preview does not make`));
});

t.test('a preview does not show what a plan makes of the call that it withheld', async (t) => {
  const plan = ({ name }, { http }) => http.fetch(HOST).catch(() => [ensure(undefined, copy(name), 'as a fallback')]);
  const { writes, errors } = await reconcile(fetcher({ plan }), 'a', { kube: memoryHub(), now: () => NOW });
  t.strictSame([writes, errors], [[], []]);
});

for (const url of ['inventory.example', `${HOST}/v1`, 'https://*.example', 'https://me:pw@inventory.example']) {
  t.test(`${url} is no host`, async (t) =>
    t.throws(() => fetcher({ hosts: [{ url }] }), /hosts\[0\].url: give a scheme/),
  );
}
