import type { Watch } from '../../api/declaration.js';
import type { HubFunction } from '../../api/function.js';
import { KindMissingError } from '../../kube/errors.js';
import type { HubChange, MemoryHub } from '../../kube/memory/memory-hub.js';
import { objectId, refOf, refTo, sameKind } from '../../kube/objects.js';
import type { Kind, Kube, KubeObject, ObjectRef } from '../../kube/types.js';
import { ownKeysOf } from '../../controller/routing.js';
import type { Input } from '../input/types.js';
import { eventOf, Intake, objectIn } from '../engine/intake.js';
import { type RunResult, Loop, WHOLE_SWEEP } from '../engine/loop.js';

export interface PreviewOptions {
  readonly functions: readonly HubFunction[];
  /** Where the writes go. */
  readonly hub: MemoryHub;
  /** What the functions read through: `hub`, or a Mirror that fills it. */
  readonly kube: Kube;
  readonly now: Date;
  /** Manifests to apply first, or events that store or remove an object. */
  readonly proposal?: readonly Input[];
  /** Looks at this key alone. */
  readonly key?: string;
}

export interface Preview {
  /** What the functions would do, given the proposal if there is one. */
  readonly runs: readonly RunResult[];
  readonly proposal?: {
    /** What it changes by itself, of the kinds that functions read. */
    readonly edits: readonly HubChange[];
    /** What the functions would do without it. */
    readonly otherwise: readonly RunResult[];
  };
}

/** Sweeps, and follows each write's consequences to the end. A kind that cannot be listed throws. */
export async function preview(options: PreviewOptions): Promise<Preview> {
  const { hub, kube, functions, proposal } = options;
  if (!proposal) return { runs: await sweep(options) };

  const kinds = functions.flatMap(({ access }) => access.map(({ kind }) => kind));
  const edits = proposal.flatMap((input) => editIn(input, kinds) ?? []);
  await Promise.all(edits.map(({ kind, ref }) => kube.get(kind, ref)));

  // The proposal is laid over the hub as it is, not as it would be after the pending writes: it may well avert them.
  const otherwise = await undoing(hub, () => sweep(options));
  const intake = new Intake(hub);
  const made = edits.map(({ ref, object, input }) => {
    if (!object) return intake.remove(ref);
    return input.type === 'manifest' ? intake.apply(object) : intake.store(object);
  });
  return { runs: await sweep(options), proposal: { edits: made, otherwise } };
}

/** The object that an input stores or removes, if any function reads its kind. */
function editIn(input: Input, kinds: readonly Kind[]) {
  const event = eventOf(input);
  const removed = event?.type === 'object' && event.verb === 'delete' ? event.ref : undefined;
  const object = removed ? undefined : objectIn(input);
  const ref = removed ?? (object && refOf(object));
  const kind = ref && kinds.find((known) => sameKind(known, ref));
  return ref && kind && { input, kind, ref, object };
}

async function sweep({ hub, kube, now, functions: all, key }: PreviewOptions): Promise<RunResult[]> {
  const functions = key === undefined ? all : functionsOf(key, all);
  const loop = new Loop({ kube, now: () => now, functions, onlyKey: key });
  const stopListening = hub.onChange((change) => loop.raise(change));
  for (const fn of functions) loop.add(fn, WHOLE_SWEEP);
  const runs = await loop.settle();
  stopListening();

  const [unreadable] = runs
    .filter((run) => run.key === WHOLE_SWEEP)
    .flatMap(({ fn, errors }) =>
      errors.filter((error) => !(error instanceof KindMissingError)).map((cause) => ({ fn, cause })),
    );
  if (!unreadable) return runs;
  const { fn, cause } = unreadable;
  throw new Error(`There is no plan, since ${fn.name} cannot read all that it needs: ${cause.message}`, { cause });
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

/** Runs `work` and then puts back what it changed, which is cheaper than a copy of the hub. */
async function undoing<T>(hub: MemoryHub, work: () => Promise<T>): Promise<T> {
  const originals = new Map<string, { ref: ObjectRef; original?: KubeObject }>();
  const stopListening = hub.onChange(({ before, after = before }) => {
    if (!after) return;
    const id = objectId(after, after.metadata);
    if (!originals.has(id)) originals.set(id, { ref: refOf(after), original: before });
  });
  const result = await work();
  stopListening();
  for (const { ref, original } of originals.values()) {
    if (original) hub.load(original);
    else hub.drop(ref);
  }
  return result;
}
