import { isDeepStrictEqual } from 'node:util';
import { isRecord, valueAt } from '../../kube/fields.js';
import { describe } from '../../kube/objects.js';
import type { KubeObject } from '../../kube/types.js';
import { diffOf } from '../../replay/report/diff.js';
import { redact } from '../fixture.js';
import { Violation } from './scheduler.js';
import type { World } from './world.js';

const MOST_SWEEPS = 12;

/** Stops the faults, and calls `sweep` until that writes nothing. Returns how many changes it took. */
export async function heal(world: World, sweep: () => unknown = () => world.sweep()): Promise<number> {
  world.faults.on = false;
  await world.scheduler.run();
  const start = world.writes;
  for (let sweeps = 0; sweeps < MOST_SWEEPS; sweeps++) {
    const { writes } = world;
    world.failure = undefined;
    await sweep();
    await world.scheduler.run();
    if (world.writes === writes && !(world.failure as string | undefined)) return writes - start;
  }
  throw new Violation(world.failure ?? `a sweep still writes after ${MOST_SWEEPS} of them`);
}

/** Throws unless `world` holds what `faultFree` does, which took the same steps. */
export function requireSameObjects(world: World, faultFree: World): void {
  const [got, want] = [comparable(world), comparable(faultFree)];
  const name = [...new Set([...got.keys(), ...want.keys()])].find((n) => !isDeepStrictEqual(got.get(n), want.get(n)));
  if (name === undefined) return;
  const [before, after] = [want.get(name), got.get(name)];
  const lines = before && after ? diffOf({ before, after }, redact) : [after ? 'It is left over.' : 'It is missing.'];
  throw new Violation([`${name} differs from the fault-free result:`, ...lines].join('\n'));
}

/** Throws unless a receiver that drops repeats by their id gets as many of each event from both. */
export function requireSameEvents(world: World, faultFree: World): void {
  const [got, want] = [eventsOf(world), eventsOf(faultFree)];
  for (const name of new Set([...got.keys(), ...want.keys()])) {
    const [sent, due] = [got.get(name)?.size ?? 0, want.get(name)?.size ?? 0];
    if (sent < due) throw new Violation(`${name} is lost`);
    if (sent > due) throw new Violation(`${name} goes out under ${sent} ids, and under ${due} with no fault`);
  }
}

function eventsOf({ wire }: World): Map<string, Set<string>> {
  const ids = new Map<string, Set<string>>();
  for (const { id, type, subject } of wire.events) {
    const name = `event ${type} about ${subject}`;
    ids.set(name, (ids.get(name) ?? new Set<string>()).add(id));
  }
  return ids;
}

/** These tell when and how often an object was written, and not what it holds. */
const INCIDENTAL = [
  'uid',
  'resourceVersion',
  'generation',
  'observedGeneration',
  'creationTimestamp',
  'lastTransitionTime',
];
/** In these lists, order tells only who came first. */
const UNORDERED = ['finalizers', 'conditions', 'taints'];
const COUNTED_UID = /00000000-0000-4000-8000-\d{12}/g;

// Objects never change in place, and most stay the same from one comparison to the next.
const plainForms = new WeakMap<KubeObject, KubeObject>();

function comparable({ hub }: World): Map<string, KubeObject | undefined> {
  const objects = hub.objects();
  for (const object of objects) if (!plainForms.has(object)) plainForms.set(object, plain(object) as KubeObject);
  return new Map(objects.map((object) => [describe(object), plainForms.get(object)]));
}

function plain(value: unknown, field = ''): unknown {
  if (field === 'deletionTimestamp') return 'set';
  if (typeof value === 'string') return value.replace(COUNTED_UID, '<uid>');
  if (Array.isArray(value)) {
    const items = value.map((item) => plain(item));
    const keyOf = (item: unknown) => JSON.stringify(valueAt(item, ['type']) ?? valueAt(item, ['key']) ?? item);
    return UNORDERED.includes(field) ? items.sort((a, b) => (keyOf(a) < keyOf(b) ? -1 : 1)) : items;
  }
  if (!isRecord(value)) return value;
  const entries = Object.entries(value).map(([name, item]) => [name, plain(item, name)] as const);
  return Object.fromEntries(entries.filter(([name, item]) => !INCIDENTAL.includes(name) && !isEmpty(item)));
}

// An API server drops a map or list of metadata once its last entry has gone.
function isEmpty(value: unknown): boolean {
  return value === undefined || (typeof value === 'object' && Object.keys(value ?? {}).length === 0);
}
