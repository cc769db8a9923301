import { isDeepStrictEqual } from 'node:util';
import fc from 'fast-check';
import t from 'tap';
import applyMergePatch from 'tiny-merge-patch';
import { addFinalizers, ensure, objectOf, remove, removeFinalizers, withConditions } from 'hubfn';
import { ConfigMap } from 'hubfn/kinds';
import { differingFields } from '../../../eventing/kube/fields.js';
import { condition, deleting, NOW } from '../../support/fixtures.js';

const object = (metadata = {}, body = {}) => objectOf(ConfigMap, { namespace: 'ns', name: 'a', ...metadata }, body);

const differences = [
  { name: "others' fields are no difference", live: { a: 1, b: 2 }, wanted: { a: 1 }, patch: undefined },
  {
    name: 'only what differs is patched',
    live: { m: { a: 1, b: 2 } },
    wanted: { m: { a: 1, b: 3 } },
    patch: { m: { b: 3 } },
  },
  { name: 'null removes a field', live: { a: 1 }, wanted: { a: null }, patch: { a: null } },
  { name: 'null of an absent field is nothing', live: {}, wanted: { m: { a: null } }, patch: undefined },
  { name: 'undefined is no wish', live: { a: 1 }, wanted: { a: undefined }, patch: undefined },
  { name: 'false and empty text are values', live: {}, wanted: { a: false, b: '' }, patch: { a: false, b: '' } },
  { name: 'a number is not its text', live: { a: 1 }, wanted: { a: '1' }, patch: { a: '1' } },
  {
    name: "a default within a list's item is no difference",
    live: { l: [{ a: 1, d: 2 }] },
    wanted: { l: [{ a: 1 }] },
    patch: undefined,
  },
  { name: 'an extra item replaces the list', live: { l: [1, 2] }, wanted: { l: [1] }, patch: { l: [1] } },
  { name: 'an absent list is an empty one', live: { l: null }, wanted: { l: [], k: [] }, patch: undefined },
  {
    name: 'inherited names are not fields',
    live: {},
    wanted: { constructor: null, toString: 'x' },
    patch: { toString: 'x' },
  },
];
for (const { name, live, wanted, patch } of differences) {
  t.test(name, async (t) => t.strictSame(differingFields(live, wanted), patch));
}

t.test('a list can be compared more strictly', async (t) => {
  const [live, wanted] = [{ l: [{ a: 1, old: 2 }] }, { l: [{ a: 1 }] }];
  t.strictSame(differingFields(live, wanted, { l: isDeepStrictEqual }), wanted);
});

t.test('once a difference is patched, none is left', async (t) => {
  const key = fc.constantFrom('a', 'b', 'c');
  const { fields } = fc.letrec((tie) => ({
    fields: fc.dictionary(key, tie('value')),
    value: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(null, 0, 1, '', 'x', true),
      fc.array(tie('value'), { maxLength: 2 }),
      tie('fields'),
    ),
  }));
  const settles = (live, wanted) =>
    !differingFields(applyMergePatch(live, differingFields(live, wanted) ?? {}), wanted);
  t.equal(fc.check(fc.property(fields, fields, settles), { seed: 1, numRuns: 2000 }).counterexample, null);
});

t.test("ensure keeps others' finalizers and owners, and repairs its own", async (t) => {
  const owner = (kind, uid) => ({ apiVersion: 'v1', kind, name: 'o', uid });
  const live = object({ finalizers: ['theirs'], ownerReferences: [owner('Theirs', '1'), owner('Ours', 'old')] });
  const wanted = object({ finalizers: ['ours'], ownerReferences: [owner('Ours', 'new')] });
  t.strictSame(ensure(live, wanted, 'why').patch, {
    metadata: { finalizers: ['theirs', 'ours'], ownerReferences: [owner('Theirs', '1'), owner('Ours', 'new')] },
  });
});

t.test('an object that is being deleted is not patched back, deleted again or given a finalizer', async (t) => {
  const leaving = object(deleting('theirs'));
  t.strictSame(
    [
      ensure(leaving, object({}, { data: { a: 'b' } }), 'why'),
      remove(leaving, 'why'),
      addFinalizers(leaving, ['ours'], 'why'),
    ],
    [undefined, undefined, undefined],
  );
});

t.test('removeFinalizers takes only the named ones', async (t) => {
  t.strictSame(removeFinalizers(object({ finalizers: ['a', 'b'] }), ['a'], 'why').patch, {
    metadata: { finalizers: ['b'] },
  });
  t.equal(removeFinalizers(object({ finalizers: ['b'] }), ['a'], 'why'), undefined);
});

t.test("a condition's transition time moves with its status only", async (t) => {
  const present = [condition('A', 'True'), condition('B', 'True'), condition('C', 'True')];
  const wanted = [
    { type: 'B', status: 'True', reason: 'Reworded' },
    { type: 'A', status: 'False' },
  ];
  t.strictSame(withConditions(present, wanted, NOW), [
    { ...present[0], status: 'False', lastTransitionTime: '2030-01-01T12:00:00Z' },
    { ...present[1], reason: 'Reworded' },
    present[2],
  ]);
});
