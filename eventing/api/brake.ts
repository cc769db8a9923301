import type { Reader as HubReader } from '../kube/types.js';
import type { Context } from './context.js';
import type { Message, Plan } from './plan.js';

/** What the runtime knows of the brake that eventing/rollout puts on a function. */
export interface Brake {
  /** The function's plan, less what must wait. For BRAKE_KEY, the rollout's next step. `hub` is not access-checked. */
  plan(key: string, context: Omit<Context, 'settings'>, hub: HubReader): Promise<Plan>;
  /** Notes how the hub is. Its result, called after any edits, says how what is then pending would be rolled out. */
  rehearsal(hub: HubReader, now: Date): Promise<(edited: boolean) => Promise<Message[]>>;
  /** The same brake in a process that knows which build of the code it runs. */
  inBuild(build: string): Brake;
}

/** The key that steers a function's rollouts. Each sweep runs it first. No object's name has this form. */
export const BRAKE_KEY = 'Brake/rollout';

export const UNWEIGHED: Message = { type: 'wait', message: 'the brake to tell whether this change is fleet-wide' };

/** Whether a run kept changes back only because BRAKE_KEY has yet to run. A sweep sets that right. */
export function awaitsBrake({ messages }: { readonly messages: readonly Message[] }): boolean {
  return messages.some(({ message }) => message === UNWEIGHED.message);
}
