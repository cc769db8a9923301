import t from 'tap';
import { create, remove, setLabels } from 'hubfn';
import { ApiError } from '../../../eventing/kube/errors.js';
import { memoryHub } from '../../support/memory.js';
import { changed, copier, copiesIn, Copy, copy, Original, original, running } from '../../support/runtime.js';

t.test('a list is read again after writes, unless they made all that is in it', async (t) => {
  const fn = copier({
    access: [{ kind: Original, verbs: ['patch'] }],
    async plan({ name }, { kube }) {
      const [from, copies] = await Promise.all([kube.get(Original, { name }), kube.list(Copy)]);
      const missing = !copies.some(({ metadata }) => metadata.name === name);
      return [setLabels(from, { copied: 'true' }, 'it is'), missing ? create(copy(name), 'it is missing') : undefined];
    },
  });
  const { dispatch, calls } = running(fn, memoryHub([original('a'), original('b')]));
  await dispatch(changed(Original, 'a'));
  t.strictSame(calls.splice(0), ['get Original a', 'list Copy', 'create Copy a', 'patch Original a']);
  await dispatch(changed(Original, 'b'));
  t.strictSame(calls, ['get Original b', 'list Copy', 'create Copy b', 'patch Original b', 'list Copy']);
});

t.test('no write rests on a list that was not read', async (t) => {
  const fn = copier({
    async plan({ name }, { kube }) {
      const [from, copies] = await Promise.all([kube.get(Original, { name }), kube.list(Copy)]);
      if (from.spec.text !== 'leave') return copies.length > 0 ? [] : [create(copy(name), 'it is missing')];
      return [remove(copies.find(({ metadata }) => metadata.name === 'first') ?? copies[0], 'they go in order')];
    },
  });
  const hub = memoryHub([original('a')]);
  const around = (call, proceed) => {
    if (call.verb === 'create') for (const object of [original('a', 'leave'), copy('first')]) hub.put(object);
    return proceed();
  };
  const { dispatch, calls } = running(fn, hub, { around });
  await dispatch(changed(Original, 'a'));
  t.strictSame(
    calls.filter((call) => call.startsWith('delete')),
    ['delete Copy first', 'delete Copy a'],
  );
});

t.test('a run whose passes went on conflicts is worth a retry', async (t) => {
  let conflicts = 11;
  const around = (call, proceed) =>
    call.isWrite && conflicts-- > 0 ? Promise.reject(new ApiError(409, 'Conflict', 'busy')) : proceed();
  const hub = memoryHub([original('a')]);
  t.equal(await running(copier(), hub, { around }).dispatch(changed(Original, 'a')), 'retry');
  t.strictSame(await copiesIn(hub), { a: 'hello' });
});
