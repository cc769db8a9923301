import { asError } from '../errors.js';
import type { Context, HubFunction } from '../function.js';
import { ApiError, isTransient, KindMissingError } from '../kube/errors.js';
import { describe, isDeleting, objectId } from '../kube/objects.js';
import type { Kind, Kube, KubeObject, ObjectName, Reader } from '../kube/types.js';
import { type Change, type Remark, type Stages, toStages } from '../plan.js';
import { applyStages, targetOf, verbOf, type Write } from './apply.js';
import type { Fights } from './fights.js';
import { guardedReader } from './guard.js';

export interface Surroundings {
  readonly kube: Kube;
  readonly now: () => Date;
  /** Whether a plan may open connections of its own. */
  readonly online?: boolean;
  /** Plans once and writes nothing. */
  readonly dryRun?: boolean;
  readonly survey?: unknown;
  readonly fights?: Fights;
}

/** What happened to one key. */
export interface Run {
  readonly key: string;
  readonly writes: readonly Write[];
  /** From the last plan. */
  readonly remarks: readonly Remark[];
  readonly errors: readonly Error[];
}

/** `idle`: a kind that the function needs is not installed. `retry`: a passing fault. `failed`: no retry will help. */
export type Verdict = 'done' | 'idle' | 'retry' | 'failed';

export function verdictOf(errors: readonly Error[]): Verdict {
  if (errors.length === 0) return 'done';
  if (errors.some(isTransient)) return 'retry';
  return errors.every((error) => error instanceof KindMissingError) ? 'idle' : 'failed';
}

const MAX_PASSES = 12;

export async function planKey(fn: HubFunction, key: string, context: Omit<Context, 'settings'>): Promise<Stages> {
  return toStages(await fn.plan(key, { ...context, kube: guardedReader(fn, context.kube) }));
}

/** Plans and writes, again and again, until the plan has nothing more to try. It never throws. */
export async function reconcile(fn: HubFunction, key: string, surroundings: Surroundings): Promise<Run> {
  const { kube, now, online = false, dryRun, survey, fights } = surroundings;
  const writes: Write[] = [];
  const errors: Error[] = [];
  let remarks: Remark[] = [];

  const hasBeen = (outcome: Write['outcome'], change: Change) =>
    writes.some((write) => write.outcome === outcome && isSameWrite(write.change, change));
  const admit = (change: Change, urgent: boolean): boolean => {
    if (hasBeen('failed', change)) return false;
    if (urgent || !fights?.holds(change, now())) return true;
    if (!hasBeen('held', change)) writes.push({ change, outcome: 'held' });
    return false;
  };

  try {
    let reader: Reader = kube;
    for (let pass = 1; ; pass++) {
      const plan = await planKey(fn, key, { kube: reader, now: now(), survey, online, screening: false });
      remarks = plan.remarks;
      if (dryRun) return { key, writes: plan.stages.flat().map(planned), remarks, errors };

      // An urgent change may stand behind any other, so a plan that has one is not held back at all.
      const urgent = plan.stages.some((stage) => stage.some((change) => change.urgent));
      const tried = await applyStages(fn, kube, plan.stages, (change) => admit(change, urgent));
      writes.push(...tried.flat());
      errors.push(...tried.flat().flatMap(({ outcome, error }) => (outcome === 'failed' && error ? [error] : [])));
      if (tried.flat().every(({ outcome }) => outcome === 'failed')) break;
      if (pass === MAX_PASSES) throw unsettled(tried.flat());
      reader = remembering(tried, kube);
    }
  } catch (error) {
    errors.push(asError(error));
  }
  return { key, writes, remarks: [...remarks, ...(fights?.learn(writes, now()) ?? [])], errors };
}

function isSameWrite(a: Change, b: Change): boolean {
  return targetOf(a) === targetOf(b) && verbOf(a) === verbOf(b);
}

function planned(change: Change): Write {
  return { change, outcome: 'planned', before: change.type === 'create' ? undefined : change.object };
}

/**
 * A reader that answers from the responses to the last pass's writes, where that is safe.
 * A patched object may be one of the plan's inputs, and inputs must be read after the last write:
 * so a patch counts only if it went last and alone.
 */
function remembering(tried: readonly (readonly Write[])[], kube: Reader): Reader {
  const lastStage = tried.at(-1) ?? [];
  const known = new Map<string, KubeObject | undefined>();
  for (const write of tried.flat()) {
    const { change, after } = write;
    const wentLast =
      lastStage.includes(write) && lastStage.every((other) => targetOf(other.change) === targetOf(change));
    known.set(
      targetOf(change),
      after && !isDeleting(after) && (change.type === 'create' || wentLast) ? after : undefined,
    );
  }
  return {
    list: (kind, options) => kube.list(kind, options),
    get: async <T extends KubeObject>(kind: Kind<T>, name: ObjectName, options?: object) =>
      (known.get(objectId(kind, name)) as T | undefined) ?? kube.get(kind, name, options),
  };
}

function unsettled(lastWrites: readonly Write[]): Error {
  const objects = [...new Set(lastWrites.map(({ change }) => describe(change.object)))].join(', ');
  const message = `${objects} still needed writing after ${MAX_PASSES} passes`;
  return lastWrites.some(({ outcome }) => outcome === 'stale')
    ? new ApiError(409, 'Conflict', `${message}: someone else keeps changing it`)
    : new Error(`${message}: something undoes the write. Look for a webhook or another controller.`);
}
