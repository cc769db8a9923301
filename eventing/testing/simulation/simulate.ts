import { setImmediate as turn } from 'node:timers/promises';
import { redactText } from '../../redaction/redact.js';
import { refuseUnknown } from '../../support/options.js';
import { counted, printable } from '../../support/text.js';
import { type Functions, HUB_OPTIONS, type HubOptions, loadFixture, type Manifests, objectsIn } from '../fixture.js';
import { MIXES } from './faults.js';
import { type Check, type History, play, type Played, type Scenario, type SimulatedHub } from './history.js';
import { Random } from './random.js';
import { shrink } from './shrink.js';

export interface SimulateOptions extends HubOptions {
  /** What people do to the hub, by name: manifests to apply, or a function. They are taken in any order, and repeated. */
  readonly steps?: Readonly<Record<string, Manifests | ((hub: SimulatedHub) => unknown)>>;
  /** Must hold after each write of a function. */
  readonly always?: Check;
  /** Must hold whenever a sweep finds nothing to do. */
  readonly atRest?: Check;
  /** How many random histories to play: 100 by default. */
  readonly histories?: number;
  /** The first history's: 1 by default. */
  readonly seed?: number;
}

/** What a simulation that passed has been through. */
export interface Simulated {
  histories: number;
  writes: number;
  faults: number;
}

const MOST_STEPS = 6;
const MOST_LINES = 60;

/**
 * Runs two replicas of each function, and interleaves them at every request. First the steps are taken in order, with
 * a crash before and after each write in turn. Then come random histories, whose events are lost, repeated and reordered.
 *
 * The functions must come to rest, and leave the objects and send the events that they do with no fault.
 * Otherwise it throws, with the shortest failing history that it can find.
 */
export async function simulate(definitions: Functions, options: SimulateOptions): Promise<Simulated> {
  refuseUnknown(options, [...HUB_OPTIONS, 'steps', 'always', 'atRest', 'histories', 'seed'], 'simulate');
  const { histories = 100, seed = 1 } = options;
  const scenario = await scenarioOf(definitions, options);
  const names = [...scenario.steps.keys()];
  const totals = { histories: 0, writes: 0, faults: 0 };

  async function mustPass(history: History): Promise<Played> {
    const played = await play(scenario, history);
    if (played.violation !== undefined) throw new Error(reportOf(await shrink(scenario, played)));
    totals.histories++;
    totals.writes += played.world.writes;
    totals.faults += played.world.faults.struck.length;
    // So that a test runner's timeout can ring.
    await turn();
    return played;
  }

  const inOrder = { seed, steps: names, patient: true };
  const { world } = await mustPass({ ...inOrder, faults: [] });
  for (let at = 1; at <= (world.faults.opportunities.get('crash') ?? 0); at++) {
    await mustPass({ ...inOrder, faults: [`crash ${at}`] });
  }
  for (let i = 0; i < histories; i++) await mustPass(randomHistory(seed + i, names));
  if (totals.writes > 0) return totals;
  throw new Error('No history led to a write, so nothing was tested. Give simulate objects or steps that need one.');
}

export async function scenarioOf(definitions: Functions, options: SimulateOptions): Promise<Scenario> {
  const fixture = await loadFixture(definitions, options);
  const steps = Object.entries(options.steps ?? {}).map(([name, step]) => {
    if (typeof step === 'function') return [name, step] as const;
    const objects = objectsIn(step, fixture.kinds);
    return [name, (hub: SimulatedHub) => hub.apply(objects)] as const;
  });
  return { ...fixture, steps: new Map(steps), always: options.always, atRest: options.atRest };
}

export function randomHistory(seed: number, names: readonly string[]): History {
  const random = new Random(`history ${seed}`);
  const steps = Array.from({ length: names.length && 1 + random.below(MOST_STEPS) }, () => random.pick(names));
  return { seed, steps, faults: random.pick(MIXES), patient: seed % 2 === 1 };
}

function reportOf({ history, world, violation = '' }: Played): string {
  const { trace, faults } = world;
  const omitted = trace.length - MOST_LINES;
  const lines = omitted > 0 ? trace.toSpliced(MOST_LINES / 2, omitted, `… ${counted(omitted, 'line')} more`) : trace;
  const size = `${counted(history.steps.length, 'step')} and ${counted(faults.struck.length, 'fault')}`;
  const story = lines.map((line) => (/^(step "|the functions start)/.test(line) ? `  ${line}` : `    ${line}`));
  return printable(redactText([violation, '', `The shortest failing history has ${size}:`, ...story].join('\n')));
}
