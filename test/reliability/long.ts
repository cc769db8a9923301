// npm run test:long -- [HISTORIES] [FIRST SEED] [--simulation-only] [--trace]
import { spawnSync } from 'node:child_process';
import { parseArgs } from 'node:util';
import { ROOT } from '../support/processes.js';
import { fuzzDecoders } from './fuzz.js';
import { LINEUPS, PACES, simulate } from './simulation/simulate.js';

const FUZZ_RUNS = 200_000;
const LONG_FORMS = ['test/reliability/flood.test.ts', 'test/reliability/outages.test.ts'];

function usage() {
  console.error('usage: npm run test:long -- [HISTORIES] [FIRST SEED] [--simulation-only] [--trace]');
  process.exit(2);
}

function parseCommandLine() {
  const options = { 'simulation-only': { type: 'boolean' }, trace: { type: 'boolean' } };
  try {
    const { values, positionals } = parseArgs({ options, allowPositionals: true });
    if (positionals.length > 2 || !positionals.every((text) => /^[1-9]\d*$/.test(text))) usage();
    const [histories = 2000, firstSeed = 1] = positionals.map(Number);
    return { histories, firstSeed, ...values };
  } catch {
    return usage();
  }
}

// The seed also picks the kind of history, so that it is all one needs to play a failure again.
async function simulateMany({ histories, firstSeed, trace: tracing }) {
  const kinds = Object.keys(LINEUPS).flatMap((lineup) => Object.keys(PACES).map((pace) => ({ lineup, pace })));
  const totals = {};
  let passed = 0;
  for (let seed = firstSeed; seed < firstSeed + histories; seed++) {
    const kind = kinds[seed % kinds.length];
    const { violation, tally, trace } = await simulate({ seed, ...kind });
    for (const [what, count] of Object.entries(tally)) totals[what] = (totals[what] ?? 0) + count;
    if (tracing) console.log(trace.join('\n'));
    if (violation) console.log(`seed ${seed} (${kind.pace}, ${kind.lineup}): ${violation}`);
    else passed++;
  }
  const counts = Object.entries(totals).map(([what, count]) => `${what} ${count}`);
  console.log(`${passed} of ${histories} histories passed (${counts.join(', ')})`);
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
