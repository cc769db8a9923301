import { spawnSync } from 'node:child_process';
import { closeSync, openSync, statSync } from 'node:fs';
import { addonConfig, cluster, NOW } from '../support/fixtures.js';
import { CLI, ROOT, scratchFile } from '../support/processes.js';
import { clusterNames, SWITCHES } from './floor.js';
import { median, printTable, round, withTeardown } from './measure.js';

const AT = ['--now', NOW.toISOString()];
const READ = "require('node:fs').readFileSync(process.argv[1], 'utf8')";
const PARSE_ALONE = { json: `JSON.parse(${READ})`, yaml: `require('js-yaml').load(${READ})` };

/** Whole commands, from spawn to exit: `replay` at each size, and `plan` on the hub that the largest leaves. */
export const offline = ({ sizes, rounds }) =>
  withTeardown(async (t) => {
    const output = scratchFile(t, 'output', '');
    const repeat = (sample) => Array.from({ length: rounds }, sample);
    const fleets = sizes.map((size) => ({ size, file: scratchFile(t, 'fleet.json', fleetOf(size)) }));

    const replays = fleets.map(({ size, file }) => {
      const seconds = median(repeat(() => time([CLI, 'replay', '--agents', ...AT, file], output)));
      return { clusters: size, seconds: round(seconds), 'ms per cluster': round((seconds / size) * 1000) };
    });
    printTable(`replay --agents, medians of ${rounds}`, replays);

    const { size, file } = fleets.at(-1);
    const plans = Object.entries(PARSE_ALONE).map(([format, parse]) => {
      const dump = scratchFile(t, `dump.${format}`, '');
      time([CLI, 'replay', '--agents', ...AT, '-o', format, file], dump);
      // With --exit-code, a plan that finds anything to do on this converged hub fails the benchmark.
      const samples = repeat(() => ({
        parse: time(['-e', parse, dump], output),
        plan: time([CLI, 'plan', '--state', dump, ...AT, '--exit-code'], output),
      }));
      return {
        dump: format,
        MiB: round(statSync(dump).size / 2 ** 20, 0),
        'parsing alone, s': round(median(samples.map(({ parse }) => parse))),
        'plan, s': round(median(samples.map(({ plan }) => plan))),
        times: round(median(samples.map(({ parse, plan }) => plan / parse)), 2),
      };
    });
    printTable(`plan --state on ${size} clusters with their works, medians of ${rounds}`, plans);
  });

function fleetOf(size) {
  const items = clusterNames(size).flatMap((name) => [cluster(name), addonConfig(name, SWITCHES)]);
  return { apiVersion: 'v1', kind: 'List', items };
}

function time(args, outputFile) {
  const output = openSync(outputFile, 'w');
  const started = performance.now();
  const { status } = spawnSync(process.execPath, args, { cwd: ROOT, env: {}, stdio: ['ignore', output, 'ignore'] });
  const seconds = (performance.now() - started) / 1000;
  closeSync(output);
  if (status !== 0) throw new Error(`node ${args.join(' ')} exited ${status}`);
  return seconds;
}
