import type { Change, Step } from '../api/plan.js';
import { targetOf } from '../controller/apply.js';
import { patchedPaths, valueAt } from '../kube/fields.js';
import { describe, isDeleting } from '../kube/objects.js';
import { digestOf, type Leaf, leavesOf } from './leaves.js';

/** What a change does, told so that it compares with another cluster's. */
export interface Effect {
  readonly digest: string;
  /** Digests of the values that it replaces and of those that it sets. A change that takes it back has them reversed. */
  readonly from: string;
  readonly to: string;
  /** The fields that it touches, without their values. */
  readonly fields: readonly string[];
  readonly type: 'fills' | 'updates' | 'deletes';
}

function isChange(step: Step): step is Change {
  return step.type === 'create' || step.type === 'patch' || step.type === 'delete';
}

/** The updates and deletions that could wait. Creations, statuses, finalizers and whatever is urgent never do. */
export function holdable(steps: readonly Step[]): Change[] {
  // What stands before a barrier that an urgent change stands behind is as urgent.
  const lastUrgent = steps.findLastIndex((step) => isChange(step) && step.urgent);
  const first = steps.findLastIndex((step, i) => step.type === 'barrier' && i < lastUrgent) + 1;
  return steps.slice(first).filter(isChange).filter(couldWait);
}

function couldWait(change: Change): boolean {
  if (change.type === 'create' || change.urgent || isDeleting(change.object)) return false;
  if (change.type !== 'patch') return true;
  return !change.subresource && patchedPaths(change.patch).some((path) => path.join('.') !== 'metadata.finalizers');
}

/** A plan without these changes, and without all that may be done only after them. */
export function without(steps: readonly Step[], held: readonly Change[]): Step[] {
  const deleted = new Set(held.filter(({ type }) => type === 'delete').map(targetOf));
  const first = steps.findIndex((step) => isChange(step) && held.includes(step));
  const start = steps.findLastIndex((step, i) => i < first && step.type === 'barrier');
  const end = steps.findIndex((step, i) => i > first && step.type === 'barrier');
  return steps.filter((step, i) => {
    if ('message' in step || step.type === 'requeue') return true;
    if (end >= 0 && i >= end) return false;
    if (!isChange(step)) return i <= start;
    // An object that is to be replaced cannot be created while it still stands.
    return !held.includes(step) && !(step.type === 'create' && deleted.has(targetOf(step)));
  });
}

// Times and durations differ from one plan to the next while the change stays the same.
const TIMES = /\d{4}-\d\d-\d\dT[\d:.]+Z|(?<= )(\d+[dhms]){1,2}\b/g;

export function effectOf(change: Change, cluster: string): Effect {
  const name = new RegExp(`(?<!\\w)${cluster.replace(/\W/g, '\\$&')}(?!\\w)`, 'g');
  const general = (text: string) => text.replace(name, '*').replace(TIMES, '');
  const edits = change.type === 'patch' ? editsOf(change) : [];
  const { kind } = change.object;
  const fields = edits.map(({ path }) => general([kind, ...path.filter((part) => typeof part === 'string')].join()));
  const valuesOn = (side: 'from' | 'to') =>
    digestOf(general(JSON.stringify([describe(change.object), edits.map((edit) => [edit.path, edit[side]])])));
  const [from, to] = [valuesOn('from'), valuesOn('to')];
  return {
    digest: digestOf(to + general(change.reason)),
    from,
    to,
    fields: change.type === 'delete' ? [kind] : fields,
    type: change.type === 'delete' ? 'deletes' : edits.every(({ from }) => !from) ? 'fills' : 'updates',
  };
}

function editsOf({ object, patch }: Change & { type: 'patch' }): { path: Leaf[0]; from: unknown; to: unknown }[] {
  const leavesIn = (root: unknown) => {
    const leaves = patchedPaths(patch).flatMap((path) => leavesOf(valueAt(root, path), path));
    return new Map(leaves.map((leaf) => [leaf[0].join(), leaf]));
  };
  const [before, after] = [leavesIn(object), leavesIn(patch)];
  return [...new Map([...before, ...after])]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([id, [path]]) => ({ path, from: before.get(id)?.[1], to: after.get(id)?.[1] }))
    .filter(({ from, to }) => from !== to);
}
