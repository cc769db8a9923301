// One core's share of a long run. It plays each batch of seeds that it is sent, and answers with their totals.
import { setImmediate as turn } from 'node:timers/promises';
import { playSeed } from './kinds.js';

process.on('message', async ({ seeds, trace }) => {
  // Conflicts are thrown by the thousand, and nobody reads their stacks.
  if (!trace) Error.stackTraceLimit = 0;
  const [totals, started] = [{}, process.cpuUsage()];
  const count = (what, more = 1) => (totals[what] = (totals[what] ?? 0) + more);
  for (const seed of seeds) {
    const { kind, violation, world } = await playSeed(seed).catch((error) => {
      throw new Error(`seed ${seed}: ${error.message}`, { cause: error });
    });
    if (trace) console.log(world.trace.join('\n'));
    if (violation) console.log(`seed ${seed} (${kind}): ${violation}`);
    else count('passed');
    if (kind.includes('fleet')) count('fleets');
    count('moves', world.scheduler.moves);
    count('writes', world.writes);
    for (const strike of world.faults.struck) count(strike.split(' ')[0]);
    await turn();
  }
  const { user, system } = process.cpuUsage(started);
  process.send({ ...totals, cpuSeconds: (user + system) / 1e6 });
});
process.send({});
