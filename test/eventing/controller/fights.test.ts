import t from 'tap';
import { objectOf, secondsAfter, setLabels } from 'hubfn';
import { ClusterRole, RoleBinding } from 'hubfn/kinds';
import { ManagedCluster } from '../../../functions/_ocm/cluster.js';
import hubAccept from '../../../functions/hub-accept/index.js';
import { cluster, deleting, namespace, NOW } from '../../support/fixtures.js';
import { memoryHub } from '../../support/memory.js';
import { changed, copier, copiesIn, Copy, copy, Original, original, running } from '../../support/runtime.js';

/** `rounds` lets someone act, then runs the key, a number of times. It returns how many writes that took. */
function ring(objects, fn = copier(), event = changed(Original, 'a')) {
  const hub = memoryHub(objects);
  let now = NOW;
  const live = running(fn, hub, { now: () => now });
  const wait = (seconds) => (now = secondsAfter(now, seconds));
  async function rounds(count, run, secondsApart = 0) {
    live.calls.length = 0;
    for (let round = 0; round < count; round++) {
      wait(secondsApart);
      await run(round);
      await live.dispatch(event);
    }
    return live.calls.filter((call) => !/^(get|list) /.test(call)).length;
  }
  return { ...live, hub, rounds, wait };
}

const writer = (manager, time, fieldsV1) => ({ manager, time: `2030-01-01T11:00:0${time}Z`, fieldsV1 });
const undone = (...managedFields) => ({ ...copy('a', 'theirs'), metadata: { name: 'a', managedFields } });

t.test('backs off after ten rounds, for twice as long each time, up to half an hour', async (t) => {
  const { hub, rounds } = ring([original('a')]);
  const undo = () => hub.put(undone());
  t.equal(await rounds(50, undo), 10);
  for (const hold of [60, 120, 240, 480, 960, 1800, 1800]) {
    t.strictSame([await rounds(1, undo, hold - 1), await rounds(1, undo, 1)], [0, 1], `${hold} s`);
  }
});

const rivals = [
  {
    name: 'the owner of the field, though another wrote later',
    managers: [writer('argocd', 1, { 'f:spec': { 'f:text': {} } }), writer('kubectl', 2, { 'f:metadata': {} })],
    want: /^Copy a: field manager "argocd" keeps undoing a patch \(it differs\)\. Holding it back until 2030-01-01T12:01:00Z/,
  },
  {
    name: 'the last writer as a guess, and never itself',
    managers: [writer('kubectl', 1, {}), writer('pruner', 2, {}), writer('hubfn-copier', 3, {})],
    want: /another controller \(perhaps field manager "pruner", which wrote last\)/,
  },
  { name: 'nobody, without a trace', managers: [], want: /^Copy a: another controller keeps undoing/ },
];

for (const { name, managers, want } of rivals) {
  t.test(`reports a fight once, and names ${name}`, async (t) => {
    const { hub, rounds, said } = ring([original('a')]);
    await rounds(20, () => hub.put(undone(...managers)));
    t.equal(said('warn').length, 1);
    t.match(said('warn')[0], want);
  });
}

t.test('backs off from an object that someone keeps deleting, and from no other', async (t) => {
  const { hub, rounds, dispatch } = ring([original('a'), original('b')]);
  t.equal(await rounds(30, () => hub.drop({ ...Copy, name: 'a' })), 10);
  await dispatch(changed(Original, 'b'));
  t.strictSame(await copiesIn(hub), { b: 'hello' });
});

t.test('backs off from a controller that undoes two fields in turn', async (t) => {
  const plan = async (name, { kube }) => [setLabels(await kube.get(Copy, { name }), { x: '1', y: '1' }, 'wanted')];
  const { hub, rounds } = ring([copy('a')], copier({ plan }));
  const strip = (round) => hub.patch(Copy, { name: 'a' }, { metadata: { labels: { ['xy'[round % 2]]: null } } });
  t.ok((await rounds(100, strip)) <= 20);
});

t.test('a new wish is carried out during a hold', async (t) => {
  const { hub, rounds } = ring([original('a')]);
  await rounds(20, () => hub.put(undone()));
  await rounds(1, () => hub.put(original('a', 'new')));
  t.strictSame(await copiesIn(hub), { a: 'new' });
});

const peaceful = {
  'a user who toggles a setting': (hub, round) => hub.put(original('a', round % 2 ? 'on' : 'off')),
  'a user who adds and deletes in turn': (hub, round) =>
    round % 2 ? hub.put(original('a')) : hub.drop({ ...Original, name: 'a' }),
  'an object that is made anew each time': (hub) => (hub.drop({ ...Copy, name: 'a' }), hub.put(undone())),
};

for (const [name, run] of Object.entries(peaceful)) {
  t.test(`${name} is no fight`, async (t) => {
    const { hub, rounds, said } = ring([original('a'), copy('a')]);
    t.strictSame([await rounds(50, (round) => run(hub, round)), said('warn')], [50, []]);
  });
}

t.test('toggling so fast that each run sees both values is no fight', async (t) => {
  const hub = memoryHub([original('a'), copy('a')]);
  const around = (call, proceed) => (call.args[2]?.spec?.text === 'on' && hub.put(original('a', 'off')), proceed());
  const { dispatch, said } = running(copier(), hub, { around });
  for (let round = 0; round < 30; round++) {
    hub.put(original('a', 'on'));
    await dispatch(changed(Original, 'a'));
  }
  t.strictSame([await copiesIn(hub), said('warn')], [{ a: 'off' }, []]);
});

t.test('drift that comes less than once a minute is no fight', async (t) => {
  const { hub, rounds } = ring([original('a')]);
  t.equal(await rounds(30, () => hub.put(undone()), 61), 30);
});

const ROLE = 'open-cluster-management:managedcluster:east';
const acceptedEast = () => ring([cluster('east')], hubAccept.configure(), changed(ManagedCluster, 'east'));

t.test("never backs off from deleting a denied cluster's binding, and says so", async (t) => {
  const { hub, rounds, said } = acceptedEast();
  await rounds(1, () => {});
  const [{ metadata, ...binding }] = await hub.list(RoleBinding);
  await hub.patch(ManagedCluster, { name: 'east' }, { spec: { hubAcceptsClient: false } });
  await rounds(30, () => hub.put(objectOf(RoleBinding, { namespace: 'east', name: metadata.name }, binding)));
  t.strictSame(await hub.list(RoleBinding), []);
  t.match(said('warn'), [/keeps undoing a delete .* too important to hold back/]);
});

const obstacles = {
  async 'a write that is held back'({ hub, rounds }) {
    const strip = () => hub.patch(ManagedCluster, { name: 'east' }, { metadata: { finalizers: null } });
    return (await rounds(30, strip)) <= 10;
  },
  'a namespace that never finishes terminating': ({ hub }) => hub.put(namespace('east', deleting('example.com/stuck'))),
};

for (const [name, arrange] of Object.entries(obstacles)) {
  t.test(`takes excess rights away in spite of ${name}`, async (t) => {
    const { hub, rounds } = acceptedEast();
    await rounds(1, () => {});
    const { rules } = await hub.get(ClusterRole, { name: ROLE });
    t.ok(await arrange({ hub, rounds }), 'the obstacle stands');

    const everything = { apiGroups: ['*'], resources: ['*'], verbs: ['*'] };
    await rounds(1, () => hub.patch(ClusterRole, { name: ROLE }, { rules: [everything] }));
    t.strictSame((await hub.get(ClusterRole, { name: ROLE })).rules, rules);
  });
}

t.test('a write that goes through beside an urgent one is not said to be held back', async (t) => {
  const { hub, rounds, said } = acceptedEast();
  await rounds(1, () => {});
  const undo = async () => {
    await hub.patch(ManagedCluster, { name: 'east' }, { metadata: { finalizers: null } });
    await hub.patch(ClusterRole, { name: ROLE }, { rules: [{ apiGroups: ['*'], resources: ['*'], verbs: ['*'] }] });
  };
  t.equal(await rounds(15, undo), 30);
  t.match(said('warn').join(), /ManagedCluster east: .* too important to hold back/);
  t.notMatch(said('warn').join(), /Holding it back/);
});
