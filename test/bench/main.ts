// npm run bench -- [cold-start] [offline] [preview] [night] [fleet] [rest] [fan-out] [--clusters 350,1000,3500] [--shapes dev,deployed]
import { availableParallelism, cpus } from 'node:os';
import { parseArgs } from 'node:util';
import { HOW_TO_GET_BINARIES, obtainBinaries } from '../../infra/local/binaries.js';
import { coldStart } from './cold-start.js';
import { fanOut } from './fan-out.js';
import { fleet, ONLY } from './fleet.js';
import { night } from './night.js';
import { offline } from './offline.js';
import { preview } from './preview.js';
import { rest } from './rest.js';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    clusters: { type: 'string', default: '350,1000,3500' },
    shapes: { type: 'string', default: 'dev,deployed' },
    only: { type: 'string', default: ONLY.join() },
    works: { type: 'string', default: '2' },
  },
});
const sizes = values.clusters.split(',').map(Number);

const BENCHMARKS = {
  'cold-start': () => coldStart({ rounds: 9 }),
  offline: () => offline({ sizes, rounds: 3 }),
  night: () => night({ sizes }),
  async preview() {
    await preview({ sizes, rounds: 3 });
    await preview({ sizes, rounds: 3, changes: ['a few clusters'], args: ['--preset', 'acm'] });
  },
  fleet: () => fleet({ sizes, shapes: values.shapes.split(',') }),
  rest: () =>
    rest({ sizes, shapes: values.shapes.split(','), only: values.only.split(','), works: Number(values.works) }),
  'fan-out': () => fanOut({ sizes }),
};

const chosen = positionals.length > 0 ? positionals : Object.keys(BENCHMARKS);
if (!chosen.every((name) => name in BENCHMARKS)) quit(`Choose from ${Object.keys(BENCHMARKS).join(', ')}.`);
if (chosen.some((name) => !['offline', 'night', 'preview'].includes(name)) && !obtainBinaries())
  quit(HOW_TO_GET_BINARIES);

console.log(`Node ${process.version}, ${availableParallelism()} cores of ${cpus()[0].model}`);
for (const name of chosen) await BENCHMARKS[name]();

function quit(message) {
  console.error(message);
  process.exit(2);
}
