import { type Command, Option } from 'commander';
import type { ClusterChoice } from '../../../eventing/kube/client/kubeconfig.js';
import { MemoryHub } from '../../../eventing/kube/memory/memory-hub.js';
import { loadState } from '../../../eventing/replay/engine/intake.js';
import { planMarkdown } from '../../../eventing/replay/preview/markdown.js';
import { planData, printPlan, totalsOf } from '../../../eventing/replay/preview/report.js';
import { toJson } from '../../../eventing/replay/report/list.js';
import { UsageError } from '../../../eventing/support/errors.js';
import { EXIT_FAILED } from '../../process/exit.js';
import { connect } from '../../process/live.js';
import type { Setup } from '../../settings/settings.js';
import {
  knownKinds,
  printerOn,
  printWarning,
  readFiles,
  requireOneStandardInput,
  type Terminal,
  warnOfUnrecorded,
} from '../files.js';
import { collectPaths, parseKey, parseTime, stateOption } from '../flags.js';
import { setupFor } from '../options.js';
import { requireSubject, warnIfOld } from '../plan/checks.js';
import { type Forecast, forecast } from '../plan/forecast.js';
import { type Gate, GATE_NAMES, parseGates, trippedBy } from '../plan/gates.js';
import { readSides } from '../plan/sides.js';
import { withProgress } from '../progress.js';
import { redact } from '../redact.js';

export function register(program: Command): void {
  program
    .command('plan')
    .description('show what the functions would write, and write nothing')
    .argument('[files...]', 'proposed manifests to lay over the hub first: files, folders, or - for standard input')
    .option(
      '--base <old>',
      'the old side: a file, a folder, - or a git revision; what is gone is deleted',
      collectPaths,
    )
    .addOption(new Option('--offline', 'use no hub: the old side, settled, stands for it').conflicts('key'))
    .addOption(stateOption('what the hub holds, instead of a live hub'))
    .option('--key <name>', 'explain one cluster, also when nothing would change', parseKey)
    .option('--now <time>', 'the time to plan for (default: the present)', parseTime)
    .addOption(new Option('-o, --output <format>', 'print the plan as data or a comment').choices(['json', 'markdown']))
    .option('--exit-code', 'exit 1 when there are changes')
    .option('--fail-on <what>', `exit 1 if the change causes any of these: ${GATE_NAMES.join()}`, parseGates)
    .action(async (files: string[], _options, command: Command) => {
      if (!(await plan(await setupFor(command), files, command.optsWithGlobals()))) process.exitCode = EXIT_FAILED;
    });
}

interface PlanFlags extends ClusterChoice {
  readonly base?: readonly string[];
  readonly offline?: boolean;
  readonly state?: readonly string[];
  readonly key?: string;
  readonly now?: Date;
  readonly output?: 'json' | 'markdown';
  readonly exitCode?: boolean;
  readonly failOn?: readonly Gate[];
}

/** `hubfn plan`. Says whether to exit 0. */
async function plan(
  setup: Setup,
  files: readonly string[],
  flags: PlanFlags,
  { stdout, stderr }: Terminal = process,
): Promise<boolean> {
  const { functions } = setup;
  const { base, offline, state, key } = flags;
  if (offline && !base) throw new UsageError('--offline needs --base: the old side stands for the hub.');
  if (base && files.length === 0) throw new UsageError('Name the new side too: hubfn plan --base OLD NEW...');
  requireOneStandardInput([...files, ...(base ?? []), ...(state ?? [])]);
  const kinds = knownKinds(setup);
  const sides = base && (await readSides(base, files, kinds));
  const warnings = sides?.warnings ?? [];
  for (const warning of warnings) printWarning(stderr, warning);
  const overlay = !base && files.length > 0 ? await readFiles(files, kinds, stderr) : undefined;
  const live = (state ?? offline) ? undefined : await connect(flags, setup.runtime);
  // Taken before the hub is read, so that a long read makes no lease look older than it was.
  const now = flags.now ?? (await live?.serverTime()) ?? new Date();
  const hub = new MemoryHub([], { now: () => now, implyNamespaces: true });
  if (state) {
    const inputs = await readFiles(state, kinds, stderr);
    // A dump that failed must not pass for a hub that is in order.
    if (inputs.length === 0 && !overlay) throw new UsageError('--state holds no object. Take the dump again.');
    if (!offline) warnOfUnrecorded(inputs, setup, stderr);
    loadState(hub, inputs);
    if (!flags.now && !offline) await warnIfOld(hub, functions, now, stderr);
  }

  try {
    const result = await withProgress(stderr, (onProgress) =>
      forecast({ functions, hub, live, offline, now, key, sides, overlay, onProgress }),
    );
    const { summary, placements, kube } = result;
    const totals = totalsOf(summary, base ? ['edit', 'proposed', 'pending'] : undefined);
    const changes = Object.values(totals).some((count) => count > 0) || placements.moves.length > 0;
    if (key !== undefined && !changes && summary.statements.length === 0) await requireSubject(functions, key, kube);
    if (flags.output === 'markdown') stdout.write(planMarkdown(summary, redact, warnings));
    else if (flags.output === 'json') stdout.write(`${toJson(dataOf(result, now))}\n`);
    else printPlan(summary, printerOn(stdout));

    const tripped = trippedBy(result, flags.failOn ?? []);
    if (tripped.length > 0) printerOn(stderr).line(0, ['red', 'failed:'], `--fail-on ${tripped.join()}`);
    const failed = summary.statements.some(({ type }) => type === 'error');
    return !failed && tripped.length === 0 && !(changes && flags.exitCode);
  } finally {
    live?.close();
  }
}

function dataOf({ summary, placements }: Forecast, now: Date): unknown {
  const clusters = (type: string) => summary.impacts.find((impact) => impact.type === type)?.names ?? [];
  const more = { detached: clusters('detach'), denied: clusters('deny'), placements: placements.moves };
  return planData(summary, now, redact, more);
}
