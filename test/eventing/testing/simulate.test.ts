import assert from 'node:assert';
import t from 'tap';
import {
  addFinalizers,
  andThen,
  create,
  defineFunction,
  emit,
  ensure,
  isDeleting,
  remove,
  removeFinalizers,
  setAnnotations,
} from 'hubfn';
import { simulate } from 'hubfn/testing';
import { copy, Copy, original, Original } from '../../support/runtime.js';

const FINALIZER = 'example.com/copy';
const steps = {
  add: original('a'),
  edit: (hub) => hub.patch(Original, { name: 'a' }, { spec: { text: 'edited' } }),
  other: original('b'),
  leave: (hub) => hub.delete(Original, { name: 'a' }),
};

const copier = (plan, more = {}) =>
  defineFunction({
    name: 'copier',
    summary: 'Copies',
    for: Original,
    owns: [Copy],
    access: [{ kind: Original, verbs: ['patch'] }],
    emits: ['com.example.copied'],
    plan: async ({ name }, { kube }) => plan(await kube.get(Original, { name }), await kube.get(Copy, { name })),
    ...more,
  });

const copying = (from, to) => ensure(to, copy(from.metadata.name, from.spec.text), 'it differs');
const marking = (from) => setAnnotations(from, { copied: 'true' }, 'it is copied');
const telling = (from, data) => [emit(from, { type: 'com.example.copied', data }, 'copied'), andThen, marking(from)];
const unlessGone = (plan) => (from, to) => (from ? plan(from, to) : [remove(to, 'its original is gone')]);

t.test('a sound function passes, through every kind of fault', async (t) => {
  const atRest = (hub) =>
    assert.deepEqual(
      hub.list(Copy).map(({ spec }) => spec),
      hub.list(Original).map(({ spec }) => spec),
    );
  const sound = copier(unlessGone((from, to) => [copying(from, to), telling(from)]));
  const { histories, faults } = await simulate(sound, { steps, atRest, histories: 40 });
  t.ok(histories > 40 && faults > 100);
});

t.test('the report is the shortest history', async (t) => {
  const markedFirst = copier(
    unlessGone((from) => (from.metadata.annotations ? [] : [marking(from), andThen, copying(from)])),
  );
  const { message } = await simulate(markedFirst, { steps }).catch((error) => error);
  t.match(
    message,
    /^Copy [ab] differs from the fault-free result:\nIt is missing.\n\nThe shortest failing history has 1 step and 1 fault:/,
  );
  t.match(message, /\n {2}step "\w+"\n.*add Original [ab]\n.*copier: update Original [ab]\n {4}! copier crashes/);
});

let counter = 0;
const faulty = {
  'an id that changes on a repeat': {
    fn: copier(unlessGone((from) => telling(from, { attempt: counter++ }))),
    want: /event com.example.copied about \w goes out under 2 ids, and under 1 with no fault/,
  },
  'an event behind a mark that was made first': {
    fn: copier(
      unlessGone((from, to) =>
        from.metadata.annotations ? [] : [marking(from), telling(from).slice(0, 2), copying(from, to)],
      ),
    ),
    want: /differs from the fault-free result|is lost/,
  },
  'relying on the event of a deletion': {
    fn: copier(
      unlessGone((from, to) => [copying(from, to)]),
      { owns: [], access: [{ kind: Copy, verbs: ['get', 'create', 'patch', 'delete'] }] },
    ),
    want: /Copy a differs.*\nIt is left over.[^]*2 steps and 1 fault[^]*! copier (never gets the delete event of|crashes before its delete of|gets an error)/,
  },
  'a child that is made before the finalizer, by a check on each write': {
    fn: copier((from, to) => {
      if (!from || isDeleting(from))
        return [remove(to, 'leaving'), andThen, removeFinalizers(from, [FINALIZER], 'done')];
      return [copying(from, to), addFinalizers(from, [FINALIZER], 'it has a copy')];
    }),
    always: (hub) =>
      assert(!hub.get(Copy, { name: 'a' }) || hub.get(Original, { name: 'a' })?.metadata.finalizers, 'unguarded'),
    want: /^always: unguarded[^]*1 step and 0 faults/,
  },
  'a wrong state at rest': {
    fn: copier(unlessGone((from, to) => [to ? undefined : create(copy(from.metadata.name, from.spec.text), 'new')])),
    atRest: (hub) => assert.equal(hub.get(Copy, { name: 'a' })?.spec.text, hub.get(Original, { name: 'a' })?.spec.text),
    want: /^atRest: [^]*2 steps and 0 faults/,
  },
  'a plan that throws': {
    fn: copier((from, to) => [copying(from, to)]),
    want: /^copier fails on a: .*simulate.test.ts:\d+: Cannot read properties of undefined/,
  },
  'steps that test nothing': { fn: copier(() => []), want: /No history led to a write/ },
};

for (const [name, { fn, want, ...checks }] of Object.entries(faulty)) {
  t.test(`it catches ${name}`, (t) => t.rejects(simulate(fn, { steps, histories: 30, ...checks }), { message: want }));
}
