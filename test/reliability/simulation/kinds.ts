import { play } from '../../../eventing/testing/simulation/history.js';
import { randomHistory, scenarioOf } from '../../../eventing/testing/simulation/simulate.js';
import { SCENARIOS } from './scenarios.js';
import { LINEUPS, PACES, playFleet } from './simulate.js';

const fleets = Object.keys(LINEUPS).flatMap((lineup) =>
  Object.keys(PACES).map((pace) => ({
    name: `${pace} fleet with ${lineup}`,
    play: (seed) => playFleet({ seed, pace, lineup }),
  })),
);

const scenarios = Object.entries(SCENARIOS).map(async ([name, [functions, options]]) => {
  const scenario = await scenarioOf(functions, options);
  return { name, play: (seed) => play(scenario, randomHistory(seed, [...scenario.steps.keys()])) };
});

export const ALONE = await Promise.all(scenarios);
const KINDS = [...fleets, ...ALONE];

/** The seed also picks the kind of history, so that it is all one needs to play a failure again. */
export async function playSeed(seed) {
  const { name, play } = KINDS[seed % KINDS.length];
  return { kind: name, ...(await play(Math.floor(seed / KINDS.length))) };
}
