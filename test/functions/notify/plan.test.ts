import t from 'tap';
import { objectOf } from 'hubfn';
import { ConfigMap } from 'hubfn/kinds';
import { testHub } from 'hubfn/testing';
import { ManagedCluster } from '../../../functions/_ocm/cluster.js';
import { FUNCTIONS } from '../../../functions/index.js';
import notify from '../../../functions/notify/index.js';
import { loadSetup } from '../../../infra/settings/settings.js';
import { deleting } from '../../support/fixtures.js';
import { names } from '../../support/runtime.js';
import { inState, LEDGER, rollout } from './fixtures.js';

async function watching(objects) {
  const hub = await testHub(notify, { objects });
  await hub.sweep();
  /** The events of the next `seconds`, in brief. */
  async function told(seconds = 120) {
    const sent = hub.events.length;
    for (let passed = 0; passed < seconds; passed += 30) await hub.advance(30);
    return hub.events.slice(sent).map(({ type, subject }) => `${type} ${subject}`);
  }
  return { hub, told, set: (names, state) => hub.apply([names].flat().map((name) => inState(name, state, hub.now))) };
}

for (const [from, to, want] of [
  ['pending', 'available', ['accepted']],
  ['pending', 'unjoined', ['accepted']],
  ['available', 'denied', ['denied']],
  ['denied', 'available', ['accepted']],
  ['available', 'unknown', ['lost']],
  ['available', 'unavailable', ['lost']],
  ['unknown', 'unavailable', []],
  ['unknown', 'available', ['back']],
  ['unjoined', 'available', []],
  ['unknown', 'denied', ['denied']],
  ['unknown', 'unknown', []],
]) {
  t.test(`from ${from} to ${to}: ${want.join() || 'no event'}`, async (t) => {
    const { told, set } = await watching(inState('east', from));
    t.strictSame(await told(), [], 'what it finds at first is no news');
    await set('east', to);
    t.strictSame(
      await told(600),
      want.map((what) => `hubfn.cluster.${what} east`),
    );
  });
}

t.test('a cluster is detached once it is gone, also if another has taken its name', async (t) => {
  const { hub, told, set } = await watching([inState('east', 'available'), inState('west', 'pending')]);
  const { uid } = hub.get(ManagedCluster, { name: 'east' }).metadata;
  await hub.patch(ManagedCluster, { name: 'east' }, { metadata: deleting('example.com/hold') });
  await hub.delete(ManagedCluster, { name: 'west' });
  t.strictSame(await told(), []);
  await hub.patch(ManagedCluster, { name: 'east' }, { metadata: { finalizers: null } });
  await set('east', 'available');
  t.strictSame(await told(), ['hubfn.cluster.detached east', 'hubfn.cluster.accepted east']);
  t.strictSame(hub.events[0].data, { cluster: 'east', uid });
});

t.test('each loss of one cluster has its own id, and a brief one is not told', async (t) => {
  const { hub, told, set } = await watching(inState('east', 'available'));
  for (const [state, seconds] of [
    ['unknown', 30],
    ['available', 90],
    ['unknown', 90],
    ['available', 90],
    ['unknown', 90],
  ]) {
    await set('east', state);
    await told(seconds);
  }
  t.strictSame(
    hub.events.map(({ type }) => type.split('.')[2]),
    ['lost', 'back', 'lost'],
  );
  t.equal(new Set(hub.events.map(({ id }) => id)).size, 3);
});

t.test('an outage of 3,500 clusters that spreads over two minutes is one event, and its end another', async (t) => {
  const fleet = names(3500, 'c'.repeat(59));
  const { hub, told, set } = await watching(fleet.map((name) => inState(name, 'available')));
  for (const state of ['unknown', 'available']) {
    for (const part of [fleet.slice(0, 2), fleet.slice(2, 900), fleet.slice(900, -1), fleet.slice(-1)]) {
      await set(part, state);
      await told(30);
    }
    await told(60);
  }
  const data = { count: 3500, total: 3500, clusters: fleet.slice(0, 100) };
  t.has(hub.events, [
    { type: 'hubfn.fleet.lost', data },
    { type: 'hubfn.fleet.back', data },
  ]);
  t.equal(hub.events.length, 2);
  t.ok(
    JSON.stringify(hub.get(ConfigMap, LEDGER)).length < 512 * 1024,
    'the ledger is well within what a ConfigMap holds',
  );
});

for (const [lost, total, want] of [
  [9, 30, 9],
  [10, 30, 1],
  [3, 6, 3],
  [3, 5, 1],
  [2, 2, 2],
]) {
  t.test(`${lost} lost of ${total} make ${want} events`, async (t) => {
    const { told, set } = await watching(names(total).map((name) => inState(name, 'available')));
    await set(names(lost), 'unknown');
    t.equal((await told()).length, want);
  });
}

t.test('losses that never stop are told after five minutes', async (t) => {
  const { hub, told, set } = await watching(names(30).map((name) => inState(name, 'available')));
  for (const name of names(10)) {
    t.strictSame(hub.events, []);
    await set(name, 'unknown');
    await told(30);
  }
  t.match(hub.events, [{ type: 'hubfn.fleet.lost', data: { count: 10, since: '2030-01-01T12:00:00Z' } }]);
});

t.test("each of a rollout's stops is told once", async (t) => {
  const { hub, told } = await watching(rollout('Progressing'));
  t.strictSame(await told(), []);
  for (const since of ['2030-01-01T12:05:00Z', '2030-01-01T12:10:00Z']) {
    await hub.apply(rollout('Stopped', since));
    t.strictSame(await told(), ['hubfn.rollout.stopped addon-render']);
    t.strictSame(hub.events.at(-1).data, {
      function: 'addon-render',
      since,
      cause: 'a new image',
      message: 'east is unhealthy',
    });
  }
});

t.test('a mangled outbox is named', async (t) => {
  const hub = await testHub(notify, {
    objects: objectOf(ConfigMap, LEDGER, { data: { _outbox: '{', _filledAt: 'x' } }),
  });
  await t.rejects(hub.sweep(), /ConfigMap hubfn\/hubfn-notify: data._outbox is not a list of events/);
});

t.test("its ledger is in hubfn's namespace", async (t) => {
  const { functions, sections } = await loadSetup(FUNCTIONS, { only: ['notify'], namespace: 'ops' });
  t.strictSame([functions[0].keys, sections.notify], [['ops/hubfn-notify'], { namespace: 'ops' }]);
});
