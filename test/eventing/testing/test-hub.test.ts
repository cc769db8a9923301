import t from 'tap';
import { andThen, defineFunction, emit, objectOf, requeueAt, secondsAfter, setLabels, timestamp, waitFor } from 'hubfn';
import { ConfigMap, Namespace } from 'hubfn/kinds';
import { replay, testHub } from 'hubfn/testing';
import { scratchFile } from '../../support/processes.js';

const labeller = (plan, more = {}) =>
  defineFunction({
    name: 'labeller',
    summary: 'Labels',
    for: Namespace,
    access: [{ kind: Namespace, verbs: ['patch'] }],
    async plan({ name }, context) {
      const namespace = await context.kube.get(Namespace, { name });
      return namespace ? plan(namespace, context) : [];
    },
    ...more,
  });

const seen = labeller((namespace) => [setLabels(namespace, { seen: 'yes' }, 'it is new')]);
const yaml = (name) => `apiVersion: v1\nkind: Namespace\nmetadata:\n  name: ${name}\n`;
const labelsOf = (hub, name) => hub.get(Namespace, { name }).metadata.labels;

t.test('files, text and objects are loaded, and nothing runs until the test says so', async (t) => {
  const files = [scratchFile(t, 'hub.yaml', yaml('a'))];
  const hub = await testHub(seen, { files, objects: [yaml('b'), objectOf(Namespace, { name: 'c' })] });
  t.equal(labelsOf(hub, 'a'), undefined);
  t.strictSame((await hub.run('a')).writes, ['patch Namespace a']);
  t.strictSame((await hub.sweep()).writes, ['patch Namespace b', 'patch Namespace c']);
  t.strictSame((await hub.sweep()).writes, []);
  t.equal(hub.list(Namespace, { selector: { matchLabels: { seen: 'yes' } } }).length, 3);
});

t.test('what a test does wakes the functions', async (t) => {
  const hub = await testHub(seen);
  t.strictSame((await hub.apply(yaml('a'))).writes, ['patch Namespace a']);
  await hub.patch(Namespace, { name: 'a' }, { metadata: { labels: { seen: 'no' } } });
  t.strictSame(labelsOf(hub, 'a'), { seen: 'yes' });
  await hub.delete(Namespace, { name: 'a' });
  t.strictSame(hub.list(Namespace), []);
});

t.test('the clock stops where a plan has asked it to', async (t) => {
  const ageing = labeller((namespace, { now }) => {
    const due = secondsAfter(namespace.metadata.creationTimestamp, 90);
    if (now < due) return [waitFor('its age'), requeueAt(due)];
    return namespace.metadata.labels ? [] : [setLabels(namespace, { at: timestamp(now).replaceAll(':', '.') }, 'old')];
  });
  const hub = await testHub(ageing);
  t.strictSame((await hub.apply(yaml('a'))).waits, ['its age']);
  t.strictSame((await hub.advance(89)).writes, []);
  await hub.advance(511);
  t.strictSame([labelsOf(hub, 'a'), hub.now], [{ at: '2030-01-01T12.01.30Z' }, new Date('2030-01-01T12:10:00Z')]);
  await t.rejects(hub.advance('10m'), /advance takes a number of seconds/);
});

const OUTSIDE = { emits: ['com.example.owned'], hosts: [{ url: 'https://inventory.example' }] };
const owning = labeller(async (namespace, { http }) => {
  const { json } = await http.fetch(`https://inventory.example/${namespace.metadata.name}`);
  return [
    emit(namespace, { type: 'com.example.owned', data: json }, 'found'),
    andThen,
    setLabels(namespace, json, 'told'),
  ];
}, OUTSIDE);

t.test('a test supplies the answers, and sees the events', async (t) => {
  const hub = await testHub(owning, { answers: { 'GET https://inventory.example/a': { json: { owner: 'web' } } } });
  t.match((await hub.apply(yaml('a'))).events, [{ type: 'com.example.owned', data: { owner: 'web' } }]);
  await hub.sweep();
  t.strictSame([labelsOf(hub, 'a'), hub.requests.length, hub.events.length], [{ owner: 'web' }, 1, 1]);
  await t.rejects(hub.apply(yaml('b')), /no answer for 'GET https:\/\/inventory.example\/b'/);
});

t.test('a mistake is thrown, and says where it is', async (t) => {
  const nosy = labeller((_namespace, { kube }) => kube.list(ConfigMap));
  await t.rejects(
    (await testHub(nosy)).apply(yaml('a')),
    /labeller failed on a: .*test-hub.test.ts:\d+: .*may not list/,
  );
  await t.rejects(testHub(seen, { object: [] }), /no option object. Did you mean objects/);
  await t.rejects(testHub(seen, { settings: { labeler: {} } }), /Did you mean labeller/);
  await t.rejects(testHub(seen, { settings: { labeller: { colour: 1 } } }), /settings of labeller do not fit/);
  await t.rejects(testHub(seen, { objects: 'apiVersion: v1\nkind: Namespace\nmetadata: {}' }), /<yaml>:\d/);
});

t.test('a replay throws with the diff unless its expectations are met', async (t) => {
  const files = [scratchFile(t, 'events.yaml', yaml('a'))];
  const expecting = (value) => [scratchFile(t, 'expected.yaml', `${yaml('a')}  labels: { seen: '${value}' }\n`)];
  t.match((await replay(seen, { files, expect: expecting('yes') })).report, /1 expectation met/);
  await t.rejects(replay(seen, { files, expect: expecting('no') }), /- +seen: .no.\n +\+ +seen: .yes./);
});

t.test('a replay shows events and calls', async (t) => {
  const files = [scratchFile(t, 'events.yaml', yaml('a'))];
  const telling = labeller(
    (namespace) => [
      emit(namespace, { type: 'com.example.owned' }, 'found'),
      andThen,
      setLabels(namespace, { a: 'b' }, 'told'),
    ],
    { ...OUTSIDE, name: 'teller' },
  );
  const { report } = await replay([telling, owning], { files, advanceSeconds: 3600 });
  t.equal(report.match(/teller would send com.example.owned about a: found/g).length, 1);
  t.equal(report.match(/labeller waits for the answer to GET https:\/\/inventory.example\/a, a call/g).length, 1);
});
