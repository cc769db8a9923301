import { type Change, type Emit, type Message, type Plan, stepsOf } from '../api/plan.js';
import { TerminalError } from '../support/errors.js';

/** A plan, sorted for the runtime. */
export interface Stages {
  /** Its changes, in the groups that `andThen` separates. */
  readonly stages: Change[][];
  /** The events to send before a stage, whose changes record them. */
  readonly emitsBefore: ReadonlyMap<readonly Change[], readonly Emit[]>;
  readonly messages: Message[];
  /** The first time after `now` at which it asks to run again. */
  readonly requeueAt?: Date;
  /** It stopped at a call that could not be made here. */
  readonly withheld?: true;
}

export function toStages(plan: Plan, now: Date): Stages {
  if (!Array.isArray(plan)) throw new TerminalError('A plan must return a list of steps. For none, return [].');
  const stages: Change[][] = [[]];
  const messages: Message[] = [];
  const emitsBefore = new Map<Change[], Emit[]>();
  let emits: Emit[] = [];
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
      case 'emit':
        emits.push(step);
        break;
      case 'barrier': {
        const stage: Change[] = [];
        stages.push(stage);
        if (emits.length > 0) emitsBefore.set(stage, emits);
        emits = [];
        break;
      }
      case 'requeue': {
        const time = new Date(step.at);
        if (time > now && !(requeueAt && requeueAt < time)) requeueAt = time;
        break;
      }
      default:
        throw new TerminalError('A plan holds something that is not a step. Is an "await" or a "create" missing?');
    }
  }
  if (emits[0]) throw unrecorded(emits[0]);
  return { stages: stages.filter((stage) => stage.length > 0), emitsBefore, messages, requeueAt };
}

function unrecorded({ event }: Emit): Error {
  return new TerminalError(
    `Nothing records that ${event.type} was sent, so it would be lost in a crash or repeated at every sweep. ` +
      'Follow the emit with andThen and a change, such as setAnnotations(...).',
  );
}
