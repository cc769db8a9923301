import { BRAKE_KEY } from '../../api/brake.js';
import type { HubFunction } from '../../api/function.js';
import { type HubChange, MemoryHub } from '../../kube/memory/memory-hub.js';
import { describe, refOf } from '../../kube/objects.js';
import { formatDuration, secondsAfter, secondsBetween } from '../../kube/time.js';
import type { KubeObject, ObjectRef } from '../../kube/types.js';
import { type Actor, withUpkeep } from './actor.js';
import { streamOf, timeOf } from '../input/recordings.js';
import type { Input, Origin } from '../input/types.js';
import { eventOf, Intake, loadState, objectIn } from './intake.js';
import { type RunResult, Loop, WHOLE_SWEEP } from './loop.js';
import { Ticker } from './ticker.js';

export interface ReplayOptions {
  readonly functions: readonly HubFunction[];
  readonly inputs: readonly Input[];
  /** What the hub holds beforehand. */
  readonly state?: readonly Input[];
  readonly actor?: Actor;
  /** Where the clock starts. Otherwise at the first event's time, or failing that the present. */
  readonly now?: Date;
  /** After the last input, the clock moves on by this much and the functions sweep. */
  readonly advanceSeconds?: number;
}

/** One cause, and all that followed until the hub was quiet again. */
export interface Step {
  readonly time: Date;
  readonly title: string;
  /** Absent if the cause is not in a file. */
  readonly origin?: Origin;
  /** One of many, such as a tick or a recorded event: worth telling only if something came of it. */
  readonly routine?: boolean;
  /** What the cause itself did to the hub. */
  readonly change?: HubChange;
  readonly runs: readonly RunResult[];
}

/** A recorded tick that is later than this was never written. */
const BLIND_SECONDS = 10;

const PAST_TENSE = { add: 'added', update: 'updated', delete: 'deleted' } as const;

/** Plays the inputs through the functions, tells `onStep` of each step, and returns the hub's final objects. */
export function replay(options: ReplayOptions, onStep: (step: Step) => void): Promise<KubeObject[]> {
  return new Replay(options, onStep).run();
}

class Replay {
  readonly #options: ReplayOptions;
  readonly #onStep: (step: Step) => void;
  readonly #hub = new MemoryHub([], { now: () => this.#now, implyNamespaces: true });
  readonly #intake = new Intake(this.#hub);
  readonly #loop: Loop;
  readonly #tickers: readonly Ticker[];
  /** For each file that is a recording, the time between its ticks. */
  readonly #recordings = new Map<string, number | undefined>();
  readonly #end: Date;
  #now: Date;
  /** From a recording's silence until its next tick. */
  #blind = false;
  /** A recording's state has been loaded, which wakes nobody, and no tick has swept it yet. */
  #unswept = false;

  constructor(options: ReplayOptions, onStep: (step: Step) => void) {
    const { functions, inputs, actor, advanceSeconds = 0 } = options;
    const recordings = inputs.filter((input) => input.type === 'recording');
    const times = [...inputs.map(timeOf), ...recordings.map(({ stream }) => stream?.endsAt)].filter(
      (time) => time !== undefined,
    );
    const start = options.now ?? times[0] ?? new Date();
    const end = secondsAfter(
      times.reduce((latest, time) => (time > latest ? time : latest), start),
      advanceSeconds,
    );
    [this.#options, this.#onStep, this.#now, this.#end] = [options, onStep, start, end];

    const now = () => this.#now;
    const hubAt = (time: Date) => withUpkeep(this.#hub, actor, () => time);
    this.#loop = new Loop({ kube: withUpkeep(this.#hub, actor, now), now, functions, actors: actor && [actor.fn] });
    this.#tickers = functions.map((fn) => new Ticker(fn, { start, end, recorded: recordings.length > 0, hubAt }));
  }

  async run(): Promise<KubeObject[]> {
    const { inputs, state = [], functions, actor, advanceSeconds } = this.#options;
    loadState(this.#hub, state);
    this.#hub.onChange((change) => {
      this.#loop.raise(change);
      for (const ticker of this.#tickers) ticker.changed(change);
    });

    if (functions.some(({ brake }) => brake)) {
      for (const fn of functions) if (fn.brake) this.#loop.add(fn, BRAKE_KEY);
      await this.#step({ title: 'the brake looks at the hub', routine: true });
    }
    if (actor) {
      this.#loop.add(actor.fn, WHOLE_SWEEP);
      await this.#step({ title: `each ${actor.fn.name} starts`, routine: true });
    }
    for await (const batch of streamOf(inputs)) for (const input of batch) await this.#take(input);
    if (advanceSeconds !== undefined) {
      await this.#moveClock(this.#end, { sweepFollows: true });
      for (const fn of functions) this.#loop.add(fn, WHOLE_SWEEP);
      await this.#step({ title: advanceSeconds > 0 ? `sweep, ${formatDuration(advanceSeconds)} later` : 'sweep' });
    }
    const endedWaits = await Promise.all(this.#tickers.map((ticker) => ticker.endedWaits(this.#now)));
    this.#tell({ title: 'in the end', routine: true }, endedWaits.flat());
    return this.#hub.objects().map((object) => actor?.upkeep(object, this.#now, this.#hub) ?? object);
  }

  async #take(input: Input): Promise<void> {
    const { origin } = input;
    const event = eventOf(input);
    const recorded = this.#recordings.has(origin.file);
    const time = timeOf(input) ?? this.#now;
    this.#skipBlindSpell(time, origin);
    if (event?.type === 'tick' || !recorded) this.#blind = false;
    await this.#moveClock(time, { sweepFollows: event?.type === 'tick' });

    if (input.type === 'recording') this.#recordings.set(origin.file, input.tickSeconds);
    else if (input.type === 'state') {
      this.#intake.loadRecorded(input.object);
      this.#unswept = true;
    } else if (input.type === 'manifest') {
      this.#catchUp(refOf(input.object));
      await this.#step({
        title: `${describe(input.object)} applied`,
        origin,
        change: this.#intake.apply(input.object),
      });
    } else if (event?.type === 'object') {
      const { ref, verb } = event;
      this.#catchUp(ref);
      const change = verb === 'delete' ? this.#intake.remove(ref) : this.#store(objectIn(input), recorded);
      const object = this.#hub.peek(ref) ?? change?.before;
      if (!recorded) this.#loop.deliver(event, object);
      const unknown = !change && !object ? ', but neither the event nor the hub holds it' : '';
      await this.#step({ title: `${describe(ref)} ${PAST_TENSE[verb]}${unknown}`, origin, change, routine: recorded });
    } else if (event?.type === 'tick' && recorded && !this.#unswept) {
      const pings: RunResult[][] = [];
      for (const ticker of this.#tickers) pings.push(await ticker.recordedTick(this.#now, this.#loop));
      this.#tell({ title: 'ping', origin, routine: true }, pings.flat());
    } else if (input.type === 'event') {
      if (input.event.type === 'tick') this.#unswept = false;
      this.#loop.deliver(input.event);
      await this.#step({
        title: input.event.type === 'tick' ? 'ping' : input.cloudEvent.type,
        origin,
        routine: recorded,
      });
    }
  }

  #store(object: KubeObject | undefined, recorded: boolean): HubChange | undefined {
    return object && (recorded ? this.#intake.follow(object) : this.#intake.store(object));
  }

  #catchUp(changing: ObjectRef): void {
    const { actor } = this.#options;
    if (!actor) return;
    for (const object of actor.dependents(changing).flatMap((ref) => this.#hub.peek(ref) ?? [])) {
      this.#hub.load(actor.upkeep(object, this.#now, this.#hub));
    }
  }

  /** A recorder that cannot see the hub writes no ticks. Ticks of our own would expire the leases that it missed. */
  #skipBlindSpell(to: Date, origin: Origin): void {
    const [seconds, tickSeconds = Infinity] = [secondsBetween(this.#now, to), this.#recordings.get(origin.file)];
    if (this.#blind && seconds > 0 && tickSeconds < Infinity) this.#now = to;
    if (this.#blind || seconds <= tickSeconds + BLIND_SECONDS) return;
    [this.#now, this.#blind] = [to, true];
    this.#tell({ title: `the recorder saw nothing for ${formatDuration(seconds)}, so no tick is played`, origin }, []);
  }

  /** The clock never goes back. On its way it stops at every tick that has work. */
  async #moveClock(to: Date, { sweepFollows }: { sweepFollows: boolean }): Promise<void> {
    if (to <= this.#now) return;
    const limit = to.getTime() - (sweepFollows ? 1 : 0);
    for (;;) {
      const dueAt = await Promise.all(this.#tickers.map((ticker) => ticker.nextDue(this.#now, limit)));
      const stop = Math.min(...dueAt);
      if (stop > limit) break;
      this.#now = new Date(stop);
      const runs: RunResult[][] = [];
      for (const ticker of this.#tickers.filter((_, i) => dueAt[i] === stop)) {
        runs.push(await ticker.tick(this.#now, this.#loop));
      }
      this.#tell({ title: 'tick', routine: true }, runs.flat());
    }
    this.#now = to;
  }

  async #step(cause: Omit<Step, 'time' | 'runs'>): Promise<void> {
    this.#tell(cause, await this.#loop.settle());
  }

  #tell(cause: Omit<Step, 'time' | 'runs'>, runs: readonly RunResult[]): void {
    for (const ticker of this.#tickers) for (const run of runs) ticker.ran(run);
    this.#onStep({ ...cause, time: this.#now, runs });
  }
}
