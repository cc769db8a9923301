import { isDeepStrictEqual } from 'node:util';
import { diffJson } from 'diff';
import { ADDONS, OPERATOR_IMAGE_KEY } from '../../../functions/addon-render/addons.js';
import { FUNCTIONS } from '../../../functions/index.js';
import { DEFAULT_FUNCTIONS } from '../../../functions/presets.js';
import { EPILOGUE, historyOf, perform } from './history.js';
import { Violation } from './invariants.js';
import { seeded } from './random.js';
import { checkNothingIsStuck, checkRest, comparable } from './rest.js';
import { viewOf } from './view.js';
import { World } from './world.js';

const imageKeys = [OPERATOR_IMAGE_KEY, ...ADDONS.flatMap((addon) => addon.imageKeys)];
const images = Object.fromEntries(imageKeys.map((key) => [key, `registry.invalid/${key}`]));
const defaults = DEFAULT_FUNCTIONS;
const configured = (names) =>
  FUNCTIONS.filter(({ name }) => names.includes(name)).map(({ name, configure }) =>
    configure(name === 'addon-render' ? { images } : {}),
  );

export const LINEUPS = {
  'addon-render': configured(defaults),
  'addon-enable': configured([...defaults.filter((name) => name !== 'addon-render'), 'addon-enable']),
};

const FAULTS = [
  { drop: 0.3, repeat: 0.1, delay: 0.05, error: 0.02, crash: 0.03 },
  { drop: 0.85, delay: 0.05, crash: 0.1 },
  { repeat: 0.2, delay: 0.15, error: 0.1 },
  { drop: 0.1, delay: 0.1, error: 0.03, crash: 0.2 },
  { repeat: 0.2, delay: 0.1 },
];

const MOST_TICKS = 12;

/** Stops the faults, and ticks until a tick writes nothing. */
async function heal(world) {
  world.faults = {};
  await world.run();
  for (let ticks = 0; ticks < MOST_TICKS; ticks++) {
    const { writes } = world.tally;
    world.tick();
    await world.run();
    if (world.tally.writes > writes) continue;
    world.invariants.atRest();
    return checkRest(world);
  }
  throw new Violation(`a tick still writes after ${MOST_TICKS} of them`);
}

async function take(world, step) {
  world.trace.push(`${step.name} ${step.cluster}`);
  await perform(world, step);
}

/** Lets the functions get some of the way, or none, or all of it. */
async function proceed(world) {
  if (world.random.chance(0.2)) world.tick();
  await world.run(world.random.pick([0, 3, 10, 30, 100, 300]));
}

async function playRound(world, { minutes, openers, followers }, faults, between) {
  await world.pass(minutes);
  await heal(world);
  world.faults = faults;
  for (const step of openers) await take(world, step);
  for (const step of followers) {
    await between(world);
    if (viewOf(world, step.cluster).responsive) await take(world, step);
  }
  await world.run();
  const { writes } = world.tally;
  await heal(world);
  const lossless = !(faults.drop ?? faults.error ?? faults.crash);
  if (lossless && world.tally.writes > writes) throw new Violation('nothing was lost, and yet a tick had to write');
}

/**
 * A patient history lets the hub come to rest after each round. There it must equal a hub that went through the same
 * steps with one replica and no fault, and finished with each step before the next.
 */
async function patient(world, history, faults, faultFree) {
  for (const round of [...history, ...EPILOGUE]) {
    await playRound(faultFree, round, {}, () => faultFree.run());
    await playRound(world, round, faults, proceed);
    const [got, want] = [comparable(world), comparable(faultFree)];
    const name = [...got.keys(), ...want.keys()].find((name) => !isDeepStrictEqual(got.get(name), want.get(name)));
    if (name)
      throw new Violation(`${name} differs from the fault-free result:\n${diff(want.get(name), got.get(name))}`);
  }
}

/** A hasty history never waits. It has no single right outcome, but the invariants and the rules of rest still hold. */
async function hasty(world, history, faults) {
  world.faults = faults;
  for (const { minutes, openers, followers } of history) {
    await world.pass(minutes);
    for (const step of [...openers, ...followers]) {
      await take(world, step);
      await proceed(world);
    }
  }
  await world.run();
  for (const round of EPILOGUE) await playRound(world, round, {}, proceed);
}

export const PACES = { patient, hasty };

function diff(want = {}, got = {}) {
  const changed = diffJson(want, got).filter(({ added, removed }) => added || removed);
  return changed.map(({ added, value }) => value.replace(/^(?=.)/gm, added ? '+' : '-')).join('');
}

/**
 * Plays one history, and returns `{ violation, tally, trace }`.
 * `wrapFunction` and `wrapKube` apply to the faulty hub only, to break a design rule on purpose.
 */
export async function simulate({ seed, pace, lineup = 'addon-render', wrapFunction = (fn) => fn, wrapKube }) {
  const [functions, random] = [LINEUPS[lineup], seeded(`${pace} ${seed}`)];
  const [history, faults] = [historyOf(random, pace === 'hasty' ? 10 : 6), random.pick(FAULTS)];
  const versioned = seed % 3 !== 0;
  const world = new World({ functions: functions.map(wrapFunction), replicas: 2, random, versioned, wrapKube });
  const faultFree = new World({ functions, replicas: 1, random: seeded(seed) });
  let violation;
  try {
    await PACES[pace](world, history, faults, faultFree);
    checkNothingIsStuck(world);
  } catch (error) {
    if (!(error instanceof Violation)) throw error;
    violation = error.message;
  } finally {
    world.close();
    faultFree.close();
  }
  return { violation, tally: world.tally, trace: world.trace };
}
