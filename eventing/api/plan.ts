import type { Fields } from '../kube/fields.js';
import type { KubeObject, Subresource } from '../kube/types.js';

/** A Kubernetes Event to record on the changed object, with the change's reason as its message. */
export interface EventSpec {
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
  readonly event?: EventSpec;
  /** The object is one that the plan would create if it were missing: a child, and no input. */
  readonly ofChild?: boolean;
}

/** One write. */
export type Change =
  | (ChangeBase & { readonly type: 'create' | 'delete' })
  | (ChangeBase & { readonly type: 'patch'; readonly patch: Fields; readonly subresource?: Subresource });

/** Something that a plan has to say. */
export interface Message {
  readonly type: 'wait' | 'warning' | 'note';
  readonly message: string;
}

export interface Barrier {
  readonly type: 'barrier';
}

export interface Requeue {
  readonly type: 'requeue';
  /** RFC 3339. */
  readonly at: string;
}

/** A CloudEvent to send. Its source is `hubfn/` and the function's name. */
export interface Emit {
  readonly type: 'emit';
  readonly event: { readonly id: string; readonly type: string; readonly subject: string; readonly data?: unknown };
  readonly reason: string;
}

/** Plain data, told apart by `type`, so a plan means the same after JSON or from another copy of this package. */
export type Step = Change | Emit | Message | Barrier | Requeue;

/** What a function wants done. Lists nest, and `undefined` or `null` is a change that turned out not to be needed. */
export type Plan = readonly (Step | undefined | null | Plan)[];

/** Changes are independent unless this stands between them: those after it are made only if all before it succeed. */
export const andThen: Barrier = { type: 'barrier' };

/** Nothing is wrong, but the next step is someone else's. An event or a sweep will bring the key back. */
export function waitFor(what: string): Message {
  return { type: 'wait', message: what };
}

/** Something that a person should repair. It is logged and shown, and does not fail the run. */
export function warn(message: string): Message {
  return { type: 'warning', message };
}

/** Background for someone who asks about this key, such as why nothing needs doing. */
export function note(message: string): Message {
  return { type: 'note', message };
}

/**
 * Plans this key again at `time`, even if nothing changes. A pod that has scaled to zero keeps no timer, and the next
 * sweep makes up for it: the run is then at most one tick late. A time that has passed is met by this very run.
 */
export function requeueAt(time: Date): Requeue {
  return { type: 'requeue', at: time.toISOString() };
}

/** Marks every change in `plan` as urgent. For revoking access and for reporting an outage. */
export function urgently(...plan: Plan): Plan {
  return stepsOf(plan).map((step) => ('object' in step ? { ...step, urgent: true } : step));
}

/** Also records a Kubernetes Event on the object, once the change is made. */
export function withEvent(change: Change | undefined, event: EventSpec): Change | undefined {
  return change && { ...change, event };
}

/** A plan's steps in order, without its nesting and its gaps. */
export function stepsOf(plan: Plan): Step[] {
  return ((plan as unknown[]).flat(Infinity) as (Step | undefined)[]).filter((step) => !!step);
}
