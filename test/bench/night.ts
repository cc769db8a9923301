import { spawnSync } from 'node:child_process';
import { statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { outputFor } from '../../infra/cli/recording-output.js';
import { addonConfig, cluster, NOW } from '../support/fixtures.js';
import { recordNight } from '../support/night.js';
import { CLI, scratchFile } from '../support/processes.js';
import { clusterNames, SWITCHES } from './floor.js';
import { printColumns, round, withTeardown } from './measure.js';

const REPORT_USAGE = `data:text/javascript,process.on('exit', () => console.error(JSON.stringify(process.resourceUsage())))`;

/** Eight hours of a settled fleet, of which one cluster in a hundred is away for a while: their size, and their replay. */
export const night = ({ sizes, hours = 8 }) =>
  withTeardown(async (t) => {
    const rows = sizes.map((size) => {
      const { file, events, silent } = writeNight(t, size, hours);
      const { stdout, stderr } = run(['--import', REPORT_USAGE, CLI, 'replay', file]);
      const tainted = stdout.match(/\+ taint \S+unreachable/g)?.length ?? 0;
      if (tainted !== silent) throw new Error(`${silent} clusters were away, but the replay tainted ${tainted}`);
      const { userCPUTime, systemCPUTime, maxRSS } = JSON.parse(stderr.trim().split('\n').at(-1));
      const seconds = (userCPUTime + systemCPUTime) / 1e6;
      return {
        clusters: size,
        shape: 'replay',
        events,
        MiB: round(statSync(file).size / 2 ** 20),
        'replay, CPU s': round(seconds),
        'ms per cluster': round((seconds / size) * 1000),
        'peak MiB': round(maxRSS / 1024, 0),
      };
    });
    printColumns(`A recording of ${hours} hours, with the default functions`, rows);
  });

export function writeNight(t, size, hours) {
  const names = clusterNames(size);
  const items = names.flatMap((name) => [cluster(name), addonConfig(name, SWITCHES)]);
  const fleet = scratchFile(t, 'fleet.json', { apiVersion: 'v1', kind: 'List', items });
  const settled = run([CLI, 'replay', '--agents', '--now', NOW.toISOString(), '--summary', '-o', 'json', fleet]).stdout;

  const file = join(dirname(fleet), 'night.jsonl.gz');
  const silent = names.filter((_, i) => i % 100 === 0);
  const { events } = recordNight(outputFor(file).sink, JSON.parse(settled).items, { seconds: hours * 3600, silent });
  return { file, events, silent: silent.length };
}

function run(args) {
  const result = spawnSync(process.execPath, args, { env: {}, encoding: 'utf8', maxBuffer: Infinity });
  if (result.status !== 0) throw new Error(`node ${args.join(' ')} exited ${result.status}: ${result.stderr}`);
  return result;
}
