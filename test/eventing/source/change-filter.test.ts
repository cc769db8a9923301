import { ConfigMap } from 'hubfn/kinds';
import t from 'tap';
import { ChangeFilter } from '../../../eventing/source/change-filter.js';
import { namespace } from '../../support/fixtures.js';
import { NEEDS_HUB, realHub } from '../../support/real.js';
import { declared, Original, original } from '../../support/runtime.js';

const filterFor = (parts) => new ChangeFilter(declared(parts).watches.map((watch) => ({ name: 'test', watch })));
const ready = (status, other) => ({
  status: {
    conditions: [
      { type: 'Ready', status },
      { type: 'Other', status: other },
    ],
  },
});
const withMetadata = (more) => ({ metadata: { name: 'a', ...more } });

const FIELDS = [
  'spec',
  'metadata.labels[example.com/team]',
  'metadata.finalizers[a/ours]',
  'status.conditions[Ready]',
  'status.conditions[Other]=False',
];
const updates = [
  { name: 'a declared field', change: { spec: { text: 'new' } }, told: true },
  { name: 'a declared label', change: withMetadata({ labels: { 'example.com/team': 'a' } }), told: true },
  { name: 'a declared condition', change: ready('False'), told: true },
  { name: 'a deletion that begins', change: withMetadata({ deletionTimestamp: '2030-01-01T12:00:00Z' }), told: true },
  { name: 'an object of another uid', change: withMetadata({ uid: 'unseen' }), told: true },
  { name: 'a declared finalizer', change: withMetadata({ finalizers: ['a/ours'] }), told: true },
  { name: 'a condition, to its declared status', change: ready('True', 'False'), told: true },
  { name: 'a condition, to another status', change: ready('True', 'Unknown'), told: false },
  { name: 'another finalizer', change: withMetadata({ finalizers: ['a/theirs'] }), told: false },
  { name: 'another label', change: withMetadata({ labels: { other: 'a' } }), told: false },
  { name: 'another condition', change: { status: { conditions: [{ type: 'Ready', status: 'True' }] } }, told: false },
];

for (const { name, change, told } of updates) {
  t.test(`an update of ${name} is ${told ? 'told' : 'not told'}`, async (t) => {
    const filter = filterFor({ for: { kind: Original, fields: FIELDS } });
    const before = { ...original('a'), ...ready('True') };
    filter.concerned('add', before);
    t.strictSame(filter.concerned('update', { ...before, ...change }), told ? ['test'] : []);
  });
}

t.test('with no fields, only a deletion and each finalizer that it loses are told', async (t) => {
  const filter = filterFor({ for: { kind: Original, fields: [] } });
  const deletionTimestamp = '2030-01-01T12:00:00Z';
  const versions = [
    { finalizers: ['a/one', 'a/two'] },
    { finalizers: ['a/one', 'a/two'], deletionTimestamp },
    { finalizers: ['a/one', 'a/two'], deletionTimestamp, labels: { team: 'blue' } },
    { finalizers: ['a/two'], deletionTimestamp },
  ];
  filter.concerned('add', original('a'));
  const told = versions.map((more) => filter.concerned('update', { ...original('a'), ...withMetadata(more) }).length);
  t.strictSame(told, [0, 1, 0, 1]);
});

t.test('a function that reads metadata alone is told of nothing else', async (t) => {
  const filter = filterFor({ for: Original, access: [{ kind: Original, metadataOnly: true }] });
  const versions = [{ resourceVersion: '1' }, { resourceVersion: '2' }, { resourceVersion: '3', finalizers: ['a/b'] }];
  const told = versions.map((more) => filter.concerned('update', { ...original('a'), ...withMetadata(more) }).length);
  t.strictSame(told, [1, 0, 1]);
});

t.test("a function is not told of its own writes, and always of others'", NEEDS_HUB, async (t) => {
  const { kube, add } = await realHub(t);
  await add(namespace('east'));
  const filter = filterFor({ for: Original, owns: [{ kind: ConfigMap, events: ['add', 'update'] }] });
  const [own, other] = [{ manager: 'hubfn-test' }, { manager: 'kubectl' }];
  const create = async (name, writer) => {
    const object = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { namespace: 'east', name }, data: { a: '1' } };
    return filter.concerned('add', await kube.create(ConfigMap, object, writer)).length;
  };
  const patch = async (name, data, writer) =>
    filter.concerned('update', await kube.patch(ConfigMap, { namespace: 'east', name }, { data }, writer)).length;

  t.strictSame([await create('ours', own), await create('theirs', other)], [0, 1]);
  t.equal(await patch('theirs', { b: '2' }, own), 0);
  t.equal(await patch('theirs', { b: '3' }, other), 1, 'one that takes a field over');
  t.equal(await patch('ours', { a: null }, other), 1, 'one that only removes, and so leaves no entry');
});
