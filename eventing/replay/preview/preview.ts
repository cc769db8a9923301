import type { Watch } from '../../api/declaration.js';
import type { HubFunction } from '../../api/function.js';
import { ownKeysOf } from '../../controller/routing.js';
import { ApiError, KindMissingError } from '../../kube/errors.js';
import type { HubChange } from '../../kube/memory/memory-hub.js';
import { refTo, sameKind } from '../../kube/objects.js';
import type { Kind, ObjectRef } from '../../kube/types.js';
import { type RunResult, WHOLE_SWEEP } from '../engine/loop.js';
import type { Edit } from './edits.js';
import { play, type Played, sweepsOf, type World } from './world.js';

export interface Preview extends Omit<Played, 'journal'> {
  /** What would happen without the proposal. Absent if there is none. */
  readonly otherwise?: Pick<Played, 'runs' | 'garbage'>;
  /** Each object that ends up other than it would without the proposal or, if there is none, other than it is. */
  readonly outcome: readonly HubChange[];
}

/** What the functions would do on a hub as it is, after these edits if any. A kind that cannot be listed throws. */
export async function preview(world: World, edits?: readonly Edit[]): Promise<Preview> {
  // The proposal is laid over the hub as it is, not as it would be after the pending writes: it may well avert them.
  const otherwise = edits && (await sweep(world));
  otherwise?.journal.undo();
  const { journal, ...played } = await sweep(world, edits);
  return { ...played, otherwise, outcome: journal.since(otherwise?.journal) };
}

/**
 * Reads the objects that edits concern, and returns those that the hub would not show.
 * For these, and for any that is of none of `kinds`, its base stands in.
 */
export async function readEdited(
  { hub, kube }: World,
  edits: readonly Edit[],
  kinds: readonly Kind[],
): Promise<ObjectRef[]> {
  const read = async ({ ref, base }: Edit) => {
    const kind = kinds.find((known) => sameKind(known, ref) && known.namespaced === (ref.namespace !== undefined));
    const answered = kind && (await ifReadable(kube.get(kind, ref).then(() => true)));
    if (!answered && base && !hub.peek(ref)) hub.load(base);
    return kind && !answered ? [ref] : [];
  };
  return (await Promise.all(edits.map(read))).flat();
}

/** Nothing if the kind is not installed, or this account may not read it. */
export function ifReadable<T>(read: Promise<T>): Promise<T | undefined> {
  return read.catch((error: unknown) => {
    if (error instanceof KindMissingError || (error instanceof ApiError && error.status === 403)) return undefined;
    throw error;
  });
}

async function sweep(whole: World, edits?: readonly Edit[]): Promise<Played> {
  const world = whole.key === undefined ? whole : { ...whole, functions: functionsOf(whole.key, whole.functions) };
  const played = await play(world, sweepsOf(world), edits);
  requireReadable(played.runs);
  return played;
}

function requireReadable(runs: readonly RunResult[]): void {
  for (const { fn, errors } of runs.filter(({ key }) => key === WHOLE_SWEEP)) {
    const cause = errors.find((error) => !(error instanceof KindMissingError));
    if (!cause) continue;
    throw new Error(`There is no plan, since ${fn.name} cannot read all that it needs: ${cause.message}`, { cause });
  }
}

/** The functions that watch an object which could have this key: a name, or a namespace and a name. */
export function functionsOf(key: string, functions: readonly HubFunction[]): HubFunction[] {
  const [first = key, last = first] = key.split('/');
  const fits = (watch: Watch) => {
    const { namespace = first, name = last } = watch.scope;
    return ownKeysOf(watch, refTo(watch.kind, { namespace, name })).includes(key);
  };
  return functions.filter(({ watches, keys }) => keys.includes(key) || watches.some(fits));
}
