import type { Fields } from '../kube/fields.js';
import type { KubeObject, Subresource } from '../kube/types.js';

/** A Kubernetes Event to record on the changed object, with the change's reason as its message. */
export interface Announcement {
  readonly type: 'Normal' | 'Warning';
  readonly reason: string;
}

interface ChangeBase {
  /** What to create, or the object as the plan read it. The latter supplies the write's precondition. */
  readonly object: KubeObject;
  /** Why, in words that read well in a replay. */
  readonly reason: string;
  /** Made ahead of a sweep's backlog, and never held back in a fight. */
  readonly urgent?: boolean;
  readonly announcement?: Announcement;
  /** The object is one that the plan would create if it were missing: a child, and no input. */
  readonly ofChild?: boolean;
}

export type Change =
  | (ChangeBase & { readonly type: 'create' | 'delete' })
  | (ChangeBase & { readonly type: 'patch'; readonly patch: Fields; readonly subresource?: Subresource });

export interface Remark {
  readonly type: 'wait' | 'warning' | 'note';
  readonly message: string;
}

/** Changes are independent unless this stands between them: those after it are made only if all before it succeed. */
export const andThen = Symbol('andThen');

/** What a function wants done. Lists nest, and `undefined` is a change that turned out not to be needed. */
export type Plan = readonly (Change | Remark | typeof andThen | undefined | Plan)[];

/** Nothing is wrong, but the next step is someone else's. An event or a sweep will bring the key back. */
export function waitFor(what: string): Remark {
  return { type: 'wait', message: what };
}

/** Something that a person should mend. It is logged and shown, and does not fail the run. */
export function warn(message: string): Remark {
  return { type: 'warning', message };
}

/** Background for someone who asks about this key, such as why nothing needs doing. */
export function note(message: string): Remark {
  return { type: 'note', message };
}

/** Marks every change in `plan` as urgent. For revoking access and for reporting an outage. */
export function urgently(...plan: Plan): Plan {
  return plan.map((step) => {
    if (isPlan(step)) return urgently(...step);
    return typeof step === 'object' && 'object' in step ? { ...step, urgent: true } : step;
  });
}

export function announced(change: Change | undefined, announcement: Announcement): Change | undefined {
  return change && { ...change, announcement };
}

/** A plan, flattened: its changes in the groups that `andThen` separates, and its remarks. */
export interface Stages {
  readonly stages: Change[][];
  readonly remarks: Remark[];
}

export function toStages(plan: Plan): Stages {
  let current: Change[] = [];
  const stages = [current];
  const remarks: Remark[] = [];

  const visit = (step: Plan[number]): void => {
    if (step === undefined) return;
    if (step === andThen) stages.push((current = []));
    else if (isPlan(step)) step.forEach(visit);
    else if ('object' in step) current.push(step);
    else remarks.push(step);
  };
  visit(plan);
  return { stages: stages.filter((stage) => stage.length > 0), remarks };
}

function isPlan(step: Plan[number]): step is Plan {
  return Array.isArray(step);
}
