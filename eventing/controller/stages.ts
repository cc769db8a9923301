import { type Change, type Message, type Plan, stepsOf } from '../api/plan.js';
import { TerminalError } from '../support/errors.js';

/** A plan, sorted for the runtime. */
export interface Stages {
  /** Its changes, in the groups that `andThen` separates. */
  readonly stages: Change[][];
  readonly messages: Message[];
  /** The first time after `now` at which it asks to run again. */
  readonly requeueAt?: Date;
}

export function toStages(plan: Plan, now: Date): Stages {
  if (!Array.isArray(plan)) throw new TerminalError('A plan must return a list of steps. For none, return [].');
  const stages: Change[][] = [[]];
  const messages: Message[] = [];
  let requeueAt: Date | undefined;

  for (const step of stepsOf(plan)) {
    switch (step.type) {
      case 'create':
      case 'patch':
      case 'delete':
        stages.at(-1)?.push(step);
        break;
      case 'wait':
      case 'warning':
      case 'note':
        messages.push(step);
        break;
      case 'barrier':
        stages.push([]);
        break;
      case 'requeue': {
        const time = new Date(step.at);
        if (time > now && !(requeueAt && requeueAt < time)) requeueAt = time;
        break;
      }
      default:
        throw new TerminalError('A plan holds something that is not a step. Is an "await" or a "create" missing?');
    }
  }
  return { stages: stages.filter((stage) => stage.length > 0), messages, requeueAt };
}
