import { type Command, Option } from 'commander';
import type { HubFunction } from '../../../eventing/api/function.js';
import type { ClusterChoice } from '../../../eventing/kube/client/kubeconfig.js';
import { ifInstalled } from '../../../eventing/kube/errors.js';
import { Lease } from '../../../eventing/kube/kinds.js';
import { MemoryHub } from '../../../eventing/kube/memory/memory-hub.js';
import { describe, sameKind } from '../../../eventing/kube/objects.js';
import { formatDuration, secondsBetween, timestamp } from '../../../eventing/kube/time.js';
import type { Reader } from '../../../eventing/kube/types.js';
import { loadState } from '../../../eventing/replay/engine/intake.js';
import { summarise } from '../../../eventing/replay/preview/groups.js';
import { Mirror } from '../../../eventing/replay/preview/mirror.js';
import { functionsOf, preview } from '../../../eventing/replay/preview/preview.js';
import { planData, printPlan, totalsOf } from '../../../eventing/replay/preview/report.js';
import { toJson } from '../../../eventing/replay/report/list.js';
import { UsageError } from '../../../eventing/support/errors.js';
import { EXIT_FAILED } from '../../process/exit.js';
import { connect } from '../../process/live.js';
import type { Setup } from '../../settings/settings.js';
import {
  knownKinds,
  type Output,
  printerOn,
  printWarning,
  readFiles,
  requireOneStandardInput,
  type Terminal,
  warnOfUnrecorded,
} from '../files.js';
import { parseKey, parseTime, stateOption } from '../flags.js';
import { setupFor } from '../options.js';
import { withProgress } from '../progress.js';
import { redact } from '../redact.js';

export function register(program: Command): void {
  program
    .command('plan')
    .description('show what the functions would write, and write nothing')
    .argument('[files...]', 'proposed manifests to lay over the hub first: files, folders, or - for standard input')
    .addOption(stateOption('what the hub holds, instead of a live hub'))
    .option('--key <name>', 'explain one cluster, also when nothing would change', parseKey)
    .option('--now <time>', 'the time to plan for (default: the present)', parseTime)
    .addOption(new Option('-o, --output <format>', 'print the plan as data').choices(['json']))
    .option('--exit-code', 'exit 1 when there are changes')
    .action(async (files: string[], _options, command: Command) => {
      if (!(await plan(await setupFor(command), files, command.optsWithGlobals()))) process.exitCode = EXIT_FAILED;
    });
}

interface PlanFlags extends ClusterChoice {
  readonly state?: readonly string[];
  readonly key?: string;
  readonly now?: Date;
  readonly output?: 'json';
  readonly exitCode?: boolean;
}

const OLD_DUMP_SECONDS = 120;

/** `hubfn plan`. Says whether to exit 0. */
async function plan(
  setup: Setup,
  files: readonly string[],
  flags: PlanFlags,
  { stdout, stderr }: Terminal = process,
): Promise<boolean> {
  const { functions } = setup;
  const { state, key } = flags;
  requireOneStandardInput([...files, ...(state ?? [])]);
  const kinds = knownKinds(setup);
  const proposal = files.length > 0 ? await readFiles(files, kinds, stderr) : undefined;
  // Taken before the hub is read, so that a long read makes no lease look older than it was.
  const now = flags.now ?? new Date();
  const hub = new MemoryHub([], { now: () => now, implyNamespaces: true });
  if (state) {
    const inputs = await readFiles(state, kinds, stderr);
    // A dump that failed must not pass for a hub that is in order.
    if (inputs.length === 0 && !proposal) throw new UsageError('--state holds no object. Take the dump again.');
    warnOfUnrecorded(inputs, setup, stderr);
    loadState(hub, inputs);
    if (!flags.now) await warnIfOld(hub, functions, now, stderr);
  }

  const client = state ? undefined : await connect(flags, setup.runtime);
  try {
    const mirror =
      client &&
      new Mirror(
        hub,
        client,
        functions.flatMap(({ access }) => access),
      );
    if (mirror && key === undefined) await withProgress(stderr, (report) => mirror.preload(report));
    const kube = mirror ?? hub;
    const summary = summarise(await preview({ functions, hub, kube, now, proposal, key }), {
      notes: key !== undefined,
    });

    const pending = Object.values(totalsOf(summary)).some((count) => count > 0);
    if (key !== undefined && !pending && summary.statements.length === 0) await requireSubject(functions, key, kube);
    if (flags.output) stdout.write(`${toJson(planData(summary, now, redact))}\n`);
    else printPlan(summary, printerOn(stdout));
    return !(pending && flags.exitCode) && summary.statements.every(({ type }) => type !== 'error');
  } finally {
    client?.close();
  }
}

// Judged by the present, every lease in an old dump has expired.
async function warnIfOld(hub: Reader, functions: readonly HubFunction[], now: Date, stderr: Output): Promise<void> {
  if (!functions.some(({ access }) => access.some(({ kind }) => sameKind(kind, Lease)))) return;
  const renewals = (await hub.list(Lease)).map(({ spec }) => Date.parse(spec?.renewTime ?? '') || 0);
  const latest = new Date(renewals.reduce((a, b) => Math.max(a, b), 0));
  const age = secondsBetween(latest, now);
  if (latest.getTime() === 0 || age < OLD_DUMP_SECONDS) return;
  const advice = `To plan for the time of the dump, add --now ${timestamp(latest)}.`;
  printWarning(stderr, `no lease was renewed in the last ${formatDuration(age)}. ${advice}`);
}

// A misspelt key must not pass for a cluster that is in order.
async function requireSubject(functions: readonly HubFunction[], key: string, kube: Reader): Promise<void> {
  const subjects = functionsOf(key, functions).flatMap((fn) => {
    const ref = fn.subject(key);
    const access = ref && fn.access.find(({ kind, verbs }) => sameKind(kind, ref) && verbs.includes('get'));
    return access ? [{ ref, ...access }] : [];
  });
  for (const { kind, ref, metadataOnly } of subjects) {
    if (await ifInstalled(kube.get(kind, ref, { metadataOnly }), undefined)) return;
  }
  const example = subjects[0] ? `The hub has no ${describe(subjects[0].ref)}. ` : '';
  throw new UsageError(`No function has anything under the key ${key}. ${example}Check --key and --only.`);
}
