// npm run test:long -- [HISTORIES] [FIRST SEED] [--jobs N] [--simulation-only] [--trace]
import { fork, spawnSync } from 'node:child_process';
import { availableParallelism } from 'node:os';
import { parseArgs } from 'node:util';
import { ROOT } from '../support/processes.js';
import { fuzzDecoders } from './fuzz.js';

const FUZZ_RUNS = 200_000;
// Each core has a worker, so none is free for the collector's threads.
const WORKER_FLAGS = ['--import', 'tsx', '--single-threaded-gc'];
const LONG_FORMS = ['simulation', 'flood', 'outages'].map((name) => `test/reliability/${name}.test.ts`);

function usage() {
  console.error('usage: npm run test:long -- [HISTORIES] [FIRST SEED] [--jobs N] [--simulation-only] [--trace]');
  process.exit(2);
}

function parseCommandLine() {
  const options = { jobs: { type: 'string' }, 'simulation-only': { type: 'boolean' }, trace: { type: 'boolean' } };
  try {
    const { values, positionals } = parseArgs({ options, allowPositionals: true });
    const { jobs = String(availableParallelism()) } = values;
    if (positionals.length > 2 || ![...positionals, jobs].every((text) => /^[1-9]\d*$/.test(text))) usage();
    const [histories = 2000, firstSeed = 1] = positionals.map(Number);
    return { histories, firstSeed, ...values, jobs: Number(jobs) };
  } catch {
    return usage();
  }
}

const BATCH = 20;

/** Hands out the seeds in batches, to a process for each core. */
async function simulateMany({ histories, firstSeed, jobs, trace }) {
  const totals = {};
  let next = 0;
  const work = () =>
    new Promise((resolve) => {
      const worker = fork(new URL('simulation/worker.ts', import.meta.url), { execArgv: WORKER_FLAGS });
      worker.on('exit', resolve).on('message', (counts) => {
        for (const [what, count] of Object.entries(counts)) totals[what] = (totals[what] ?? 0) + count;
        const seeds = Array.from({ length: Math.min(BATCH, histories - next) }, () => firstSeed + next++);
        if (seeds.length > 0) worker.send({ seeds, trace });
        else worker.disconnect();
        if (process.stderr.isTTY) process.stderr.write(`${next} of ${histories}\r`);
      });
    });
  await Promise.all(Array.from({ length: Math.min(jobs, Math.ceil(histories / BATCH)) }, work));

  const { passed = 0, cpuSeconds, ...more } = totals;
  const counts = Object.entries(more).map(([what, count]) => `${what} ${count}`);
  console.log(`${passed} of ${histories} histories passed (${counts.sort().join(', ')})`);
  console.log(`${(histories / cpuSeconds).toFixed(1)} histories per CPU-second`);
  return passed === histories;
}

const options = parseCommandLine();
let good = await simulateMany(options);
if (!options['simulation-only']) {
  const { accepted, refused } = fuzzDecoders({ runs: FUZZ_RUNS, seed: options.firstSeed });
  console.log(`${FUZZ_RUNS} damaged requests were decoded safely (${accepted} accepted, ${refused} refused)`);

  const env = { ...process.env, HUBFN_LONG_TESTS: 'true' };
  good =
    spawnSync('npx', ['tap', '--jobs=1', ...LONG_FORMS], { cwd: ROOT, env, stdio: 'inherit' }).status === 0 && good;
}
process.exitCode = good ? 0 : 1;
