import { describe } from 'hubfn';
import { MemoryHub } from '../../eventing/kube/memory/memory-hub.js';
import { reconcile } from '../../eventing/controller/reconcile.js';
import { NOW } from './fixtures.js';

export const memoryHub = (objects = [], now = NOW) => new MemoryHub(objects, { now: () => now });

/** Runs one key to its end. A function's errors are in the result, not thrown. */
export const run = (definition, key, kube, { settings = {}, now = NOW, ...environment } = {}) =>
  reconcile(definition.configure(settings), key, { kube, now: () => now, ...environment });

/** Runs one key, and asserts that it met no error and that a second run writes nothing. */
export async function converge(t, definition, key, kube, options = {}) {
  const first = await run(definition, key, kube, options);
  const second = await run(definition, key, kube, options);
  t.strictSame(
    { errors: first.errors.map(({ message }) => message), secondRun: written(second) },
    { errors: [], secondRun: [] },
    'converges: no error, and a second run writes nothing',
  );
  return first;
}

/** A run's writes, such as `create Lease east/managed-cluster-lease`. */
export const written = ({ writes }) => writes.map(({ change }) => `${change.type} ${describe(change.object)}`);

export const messages = (result, type) => result.messages.filter((r) => r.type === type).map(({ message }) => message);
