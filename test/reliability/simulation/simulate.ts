import { conditionOf, isDeleting } from 'hubfn';
import { MIXES } from '../../../eventing/testing/simulation/faults.js';
import { Random } from '../../../eventing/testing/simulation/random.js';
import { heal, requireSameObjects } from '../../../eventing/testing/simulation/rest.js';
import { Violation } from '../../../eventing/testing/simulation/scheduler.js';
import { ADDON_AVAILABLE } from '../../../functions/_ocm/addon.js';
import { AVAILABLE } from '../../../functions/_ocm/cluster.js';
import { ADDONS, OPERATOR_IMAGE_KEY } from '../../../functions/addon-render/addons.js';
import { DEFAULT_NAMES, setupOf } from '../../support/catalogue.js';
import { Fleet, PULL_SECRET } from './fleet.js';
import { EPILOGUE, historyOf, perform } from './history.js';
import { checkNothingIsStuck, checkRest } from './rest.js';
import { CLUSTERS, viewOf } from './view.js';

const imageKeys = [OPERATOR_IMAGE_KEY, ...ADDONS.flatMap((addon) => addon.imageKeys)];
const images = Object.fromEntries(imageKeys.map((key) => [key, `registry.invalid/${key}`]));
const configured = (names) => setupOf(names, { 'addon-render': { images, imagePullSecret: PULL_SECRET } }).functions;

export const LINEUPS = {
  'addon-render': configured(DEFAULT_NAMES),
  'addon-enable': configured([
    ...DEFAULT_NAMES.filter((name) => name !== 'addon-render'),
    'addon-enable',
    'cluster-sets',
  ]),
};

/** Long enough for every tick to be on schedule, and for a stalled watch to be noticed. */
const TICK_SECONDS = 160;

async function rest(fleet, tick = undefined) {
  const writes = await heal(fleet, tick);
  fleet.invariants.atRest();
  checkRest(fleet);
  return writes;
}

async function take(fleet, step) {
  fleet.trace.push(`${step.name} ${step.cluster}`);
  await perform(fleet, step);
}

/** Lets the functions get some of the way, or none, or all of it. */
async function proceed(fleet) {
  if (fleet.random.chance(0.2)) fleet.tick();
  await fleet.scheduler.run(fleet.random.pick([0, 3, 10, 30, 100, 300]));
}

const isTearingDown = ({ hub }) => hub.objects().some(isDeleting);

/** The one change that events are not meant to bring about: cluster-lease leaves it to its next tick. */
const hasNewAddonOnSilentCluster = (fleet) =>
  fleet.hub
    .objects()
    .filter((object) => object.kind === 'ManagedClusterAddOn' && !conditionOf(object, ADDON_AVAILABLE))
    .some(({ metadata }) => conditionOf(viewOf(fleet, metadata.namespace).cluster, AVAILABLE)?.status === 'Unknown');

/**
 * Marking a cluster that has never reported starts addon-render's offline grace again. One jump of the clock can end
 * both graces, so cluster-lease, which ticks twenty times as often, goes first.
 */
const hasUnreportedTeardown = (fleet) =>
  CLUSTERS.map((name) => viewOf(fleet, name)).some(
    ({ cluster, config }) => cluster && config && isDeleting(config) && !conditionOf(cluster, AVAILABLE),
  );

async function sweepLeases(fleet) {
  fleet.sweep('cluster-lease');
  await fleet.scheduler.run();
}

/** `faults` are the chances at which they strike. Without them, events are trusted to have done all the work. */
async function playRound(fleet, { minutes, openers, followers }, faults, between) {
  await fleet.wait(minutes * 60);
  fleet.rotate();
  if (hasUnreportedTeardown(fleet)) await sweepLeases(fleet);
  await rest(fleet);
  fleet.faults.on = Object.keys(faults ?? {}).length > 0;
  for (const step of openers) await take(fleet, step);
  for (const step of followers) {
    await between(fleet);
    if (viewOf(fleet, step.cluster).responsive) await take(fleet, step);
  }
  await fleet.scheduler.run();
  if (hasNewAddonOnSilentCluster(fleet)) await sweepLeases(fleet);
  if (!faults) return;
  const lossless = !(faults.drop ?? faults.error ?? faults.crash);
  if ((await rest(fleet)) > 0 && lossless) throw new Violation('nothing was lost, and yet a tick had to write');
}

/**
 * A patient history lets the hub come to rest after each round. There it must equal a hub that went through the same
 * steps with one replica and no fault, and finished with each step before the next.
 */
async function patient(fleet, history, faults, faultFree) {
  for (const round of [...history, ...EPILOGUE]) {
    if (EPILOGUE.includes(round) && !isTearingDown(fleet)) break;
    await playRound(faultFree, round, undefined, () => faultFree.scheduler.run());
    await playRound(fleet, round, faults, proceed);
    requireSameObjects(fleet, faultFree);
  }
}

/** A hasty history never waits. It has no single right outcome, but the invariants and the rules of rest still hold. */
async function hasty(fleet, history) {
  const tickOnSchedule = async () => (await fleet.wait(TICK_SECONDS), fleet.tick());
  // A replica starts its watches at its second tick.
  for (let ticks = 0; ticks < 4; ticks++) await tickOnSchedule().then(() => fleet.scheduler.run());
  fleet.faults.on = true;
  for (const { minutes, openers, followers } of history) {
    await fleet.wait(minutes * 60);
    for (const step of [...openers, ...followers]) {
      await take(fleet, step);
      if (step.name === 'deny') fleet.rotate();
      await proceed(fleet);
    }
  }
  await fleet.scheduler.run();
  // No sweep is asked to list. The ticks must repair all from their caches, whatever has befallen the watches.
  await rest(fleet, tickOnSchedule);
  for (const round of EPILOGUE) if (isTearingDown(fleet)) await playRound(fleet, round, {}, proceed);
}

export const PACES = { patient, hasty };

/**
 * Plays one history, and returns `{ violation, world }`.
 * `wrapFunction` and `tamper` apply to the faulty hub only, to break a design rule on purpose.
 */
export async function playFleet({
  seed,
  pace,
  lineup = 'addon-render',
  wrapFunction = (fn) => fn,
  tamper,
  mixes = MIXES,
  rounds,
}) {
  const [functions, random] = [LINEUPS[lineup], new Random(`${pace} ${seed}`)];
  const [history, faults] = [
    rounds ?? historyOf(random, 2 + random.below(pace === 'hasty' ? 7 : 4)),
    random.pick(mixes),
  ];
  const source = seed % 3 === 0 ? 'apiserver' : 'watcher';
  const world = new Fleet({
    functions: functions.map(wrapFunction),
    seed,
    faults,
    source,
    tamper,
    hasty: pace === 'hasty',
  });
  const faultFree = new Fleet({ functions, seed, replicas: 1, source: 'watcher' });
  try {
    await PACES[pace](world, history, faults, faultFree);
    checkNothingIsStuck(world);
    return { world };
  } catch (error) {
    if (!(error instanceof Violation)) throw error;
    return { world, violation: error.message };
  } finally {
    world.close();
    faultFree.close();
  }
}
