import { parseKey } from '../../api/key.js';
import { refOf, sameKind } from '../../kube/objects.js';
import type { Kind, KubeObject, ObjectRef } from '../../kube/types.js';
import { madeIn, type RunResult, WHOLE_SWEEP } from '../engine/loop.js';
import type { Step } from '../engine/replay.js';

export interface State {
  readonly name: string;
  /** How it should strike the eye. Give each state another. */
  readonly tone: 'good' | 'waiting' | 'doubtful' | 'bad' | 'leaving' | 'off';
}

/** The objects whose stories a replay tells, as its caller knows them. */
export interface Fleet {
  /** What to call one member. */
  readonly noun: string;
  readonly kind: Kind;
  readonly states: readonly State[];
  stateOf(member: KubeObject): string;
  /** The name of the member that an object would belong to. There need be no such member. */
  memberOf(ref: ObjectRef, labels?: Readonly<Record<string, string>>): string | undefined;
}

/** A member's state from this time on. Without one, it does not exist. */
export interface Transition {
  readonly time: Date;
  readonly state: string | undefined;
}

export interface Life {
  /** Its state when the replay began. */
  readonly initial: string | undefined;
  readonly transitions: Transition[];
}

/** Follows each member's state through the steps. It keeps the changes of state, and no object. */
export class FleetHistory {
  readonly lives = new Map<string, Life>();
  #span?: { readonly start: Date; readonly end: Date };

  constructor(readonly fleet: Fleet) {}

  get span(): { readonly start: Date; readonly end: Date } {
    return this.#span ?? { start: new Date(0), end: new Date(0) };
  }

  step({ time, change, runs }: Step): void {
    this.#span = { start: this.#span?.start ?? time, end: time };
    // No time passes within a step, so only the state that it ends with counts.
    const ended = new Map<Life, string | undefined>();
    for (const { before, after } of [change ?? {}, ...runs.flatMap(madeIn)]) {
      const object = after ?? before;
      if (object && sameKind(object, this.fleet.kind)) ended.set(this.#lifeOf(object, before), this.#stateOf(after));
    }
    for (const [life, state] of ended) if (state !== stateAt(life, time)) life.transitions.push({ time, state });
  }

  /** Takes the final hub. A member that no step touched was like this all along. */
  close(objects: readonly KubeObject[]): void {
    for (const object of objects) if (sameKind(object, this.fleet.kind)) this.#lifeOf(object, object);
  }

  #lifeOf({ metadata: { name } }: KubeObject, earliest: KubeObject | undefined): Life {
    const life = this.lives.get(name) ?? { initial: this.#stateOf(earliest), transitions: [] };
    this.lives.set(name, life);
    return life;
  }

  #stateOf(member: KubeObject | undefined): string | undefined {
    return member && this.fleet.stateOf(member);
  }
}

export function stateAt({ initial, transitions }: Life, time: Date): string | undefined {
  const last = transitions.findLast((transition) => transition.time <= time);
  return last ? last.state : initial;
}

export function memberOfObject(object: KubeObject | undefined, fleet: Fleet): string | undefined {
  return object && fleet.memberOf(refOf(object), object.metadata.labels);
}

/** The runs by the member that each is about, or '' for none. One that is about many is divided by its writes. */
export function runsByMember(runs: readonly RunResult[], fleet: Fleet): Map<string, RunResult[]> {
  const groups = new Map<string, RunResult[]>();
  const add = (member: string, run: RunResult) => groups.get(member)?.push(run) ?? groups.set(member, [run]);
  for (const run of runs) {
    const member = memberOfKey(run, fleet);
    const owners = run.writes.map(({ change }) => member ?? memberOfObject(change.object, fleet) ?? '');
    const [first = member ?? '', ...others] = new Set(owners);
    const writesFor = (owner: string) => run.writes.filter((_, i) => owners[i] === owner);
    add(first, others.length > 0 ? { ...run, writes: writesFor(first) } : run);
    for (const other of others) add(other, { ...run, writes: writesFor(other), messages: [], errors: [], emitted: [] });
  }
  return groups;
}

function memberOfKey({ fn, key }: RunResult, fleet: Fleet): string | undefined {
  if (key === WHOLE_SWEEP) return undefined;
  return fleet.memberOf(fn.subject(key) ?? { apiVersion: '', kind: '', ...parseKey(key) });
}
