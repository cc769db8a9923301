import { spawnSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { dump } from 'js-yaml';
import { addonConfig, cluster, namespace, NOW } from '../support/fixtures.js';
import { binding, byLabels, GRC, placement } from '../support/placements.js';
import { CLI, ROOT, scratchFile } from '../support/processes.js';
import { clusterNames, SWITCHES } from './floor.js';
import { median, printTable, round, withTeardown } from './measure.js';

const PLACEMENTS = 200;
const REGIONS = 20;

const PARSE_ALONE = `
  const { readdirSync, readFileSync } = require('node:fs');
  const { loadAll } = require('js-yaml');
  for (const side of process.argv.slice(1)) for (const file of readdirSync(side)) loadAll(readFileSync(side + '/' + file, 'utf8'));`;
const REPORT_USAGE = `data:text/javascript,import { writeSync } from 'node:fs';
  process.on('exit', () => writeSync(3, JSON.stringify(process.resourceUsage())));`;

const site = (name, i, switches = SWITCHES) => [
  namespace(name),
  cluster(name, { metadata: { labels: { site: name, region: `r${i % REGIONS}`, tier: `t${i % 7}` } } }),
  addonConfig(name, switches),
];

/** A tenth take every cluster with GRC on, and the rest a region's. Ten of those pick three of region 0's. */
function rule(i, more = {}) {
  if (i % 10 === 1) return placement(`p${i}`, byLabels({ [GRC]: 'true' }));
  const limit = i % REGIONS === 0 && { numberOfClusters: 3 };
  return placement(`p${i}`, { ...byLabels({ region: `r${i % REGIONS}`, ...more }), ...limit });
}

const withoutGrc = SWITCHES.filter((name) => name !== 'policyController');

/** Each gives the files that a pull request rewrites. An empty one is deleted. */
const CHANGES = {
  'a few clusters': (names) => ({
    [names[1]]: [],
    [names[2]]: [],
    newcomer: site('newcomer', 3),
    ...Object.fromEntries(names.slice(4, 18).map((name, i) => [name, site(name, i + 4, withoutGrc)])),
  }),
  'a Placement': () => ({ p2: [rule(2, { tier: 't0' })] }),
  'every cluster': (names) => Object.fromEntries(names.map((name, i) => [name, site(name, i, withoutGrc)])),
};

/** `plan --offline --base` from spawn to exit, on a file for each cluster, beside reading and parsing both sides. */
export const preview = ({ sizes, rounds, changes = Object.keys(CHANGES), args = [] }) =>
  withTeardown(async (t) => {
    const rows = sizes.flatMap((size) => {
      const names = clusterNames(size);
      const files = {
        binding: [binding('global')],
        ...Object.fromEntries(Array.from({ length: PLACEMENTS }, (_, i) => [`p${i}`, [rule(i)]])),
        ...Object.fromEntries(names.map((name, i) => [name, site(name, i)])),
      };
      const base = folderOf(t, files);
      return changes.map((change) => {
        const head = folderOf(t, { ...files, ...CHANGES[change](names) });
        const plan = ['plan', '--offline', '--base', base, head, '--now', NOW.toISOString(), '-o', 'markdown', ...args];
        const samples = Array.from({ length: rounds }, () => ({
          parse: measure(['-e', PARSE_ALONE, base, head]),
          plan: measure([CLI, ...plan]),
        }));
        if (!/^### .* leaves? /.test(samples[0].plan.output))
          throw new Error(`No cluster moved: ${samples[0].plan.output}`);
        const of = (figure, digits) => round(median(samples.map(figure)), digits);
        return {
          change,
          clusters: size,
          'parsing, CPU s': of(({ parse }) => parse.cpu),
          'plan, CPU s': of(({ plan }) => plan.cpu),
          'times, CPU': of(({ parse, plan }) => plan.cpu / parse.cpu),
          'times, wall': of(({ parse, plan }) => plan.wall / parse.wall),
          'peak MiB': of(({ plan }) => plan.MiB, 0),
          'comment, characters': samples[0].plan.output.length,
        };
      });
    });
    printTable(
      `plan --offline with ${PLACEMENTS} Placements${args.map((arg) => ` ${arg}`).join('')}, medians of ${rounds}`,
      rows,
    );
  });

function folderOf(t, files) {
  const folder = join(dirname(scratchFile(t, 'none', '')), 'fleet');
  mkdirSync(folder);
  for (const [name, objects] of Object.entries(files).filter(([, objects]) => objects.length > 0)) {
    writeFileSync(join(folder, `${name}.yaml`), objects.map(({ status, ...object }) => dump(object)).join('---\n'));
  }
  return folder;
}

function measure(args) {
  const started = performance.now();
  const options = { cwd: ROOT, env: {}, encoding: 'utf8', stdio: ['ignore', 'pipe', 'pipe', 'pipe'] };
  const { status, output } = spawnSync(process.execPath, ['--import', REPORT_USAGE, ...args], options);
  if (status !== 0) throw new Error(`node ${args.join(' ')} exited ${status}: ${output[2]}`);
  const { userCPUTime, systemCPUTime, maxRSS } = JSON.parse(output[3]);
  const wall = (performance.now() - started) / 1000;
  return { wall, cpu: (userCPUTime + systemCPUTime) / 1e6, MiB: maxRSS / 1024, output: output[1] };
}
