import { formatKey } from '../../api/key.js';
import type { Step } from '../engine/replay.js';
import { type Fleet, type FleetHistory, type Life, memberOfObject, runsByMember, stateAt } from './fleet.js';

/** The part of a replay to tell. All of it still runs. */
export interface Focus {
  /** A member of the fleet, or any function's key. */
  readonly key?: string;
  readonly since?: Date;
  readonly until?: Date;
}

export function inWindow(time: Date, { since = time, until = time }: Focus): boolean {
  // Times are shown in whole seconds, and one copied from the report must include its step.
  return time >= since && Math.floor(time.getTime() / 1000) * 1000 <= until.getTime();
}

/** What a step has to do with `key`, if anything. Another's event is worth telling only for what it led to. */
export function stepFor(key: string, step: Step, fleet: Fleet): Step | undefined {
  const object = step.change?.after ?? step.change?.before;
  const runs = step.runs.flatMap((run) => (run.key === key ? run : (runsByMember([run], fleet).get(key) ?? [])));
  const own = object
    ? [memberOfObject(object, fleet), formatKey(object.metadata)].includes(key)
    : runs.some(({ screened }) => !screened);
  return own || runs.length > 0 ? { ...step, runs, routine: own ? step.routine : true } : undefined;
}

/** The fleet's history within the focus. */
export interface Excerpt {
  readonly start: Date;
  readonly end: Date;
  readonly lives: ReadonlyMap<string, Life>;
}

export function excerptOf({ span, lives }: FleetHistory, focus: Focus): Excerpt {
  const clamp = (time: Date) => new Date(Math.min(Math.max(time.getTime(), span.start.getTime()), span.end.getTime()));
  const justBefore = new Date((focus.since ?? span.start).getTime() - 1);
  const within = [...lives]
    .filter(([name]) => name === (focus.key ?? name))
    .map(([name, life]): [string, Life] => [
      name,
      { initial: stateAt(life, justBefore), transitions: life.transitions.filter(({ time }) => inWindow(time, focus)) },
    ])
    .filter(([, { initial, transitions }]) => initial !== undefined || transitions.length > 0);
  return { start: clamp(focus.since ?? span.start), end: clamp(focus.until ?? span.end), lives: new Map(within) };
}
