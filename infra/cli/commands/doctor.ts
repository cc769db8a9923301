import { isatty } from 'node:tty';
import { type Command, Option } from 'commander';
import picocolors from 'picocolors';
import type { ClusterChoice } from '../../../eventing/kube/client/kubeconfig.js';
import type { Fields } from '../../../eventing/kube/fields.js';
import { redactText } from '../../../eventing/redaction/redact.js';
import { printable } from '../../../eventing/support/text.js';
import { toYaml } from '../../../eventing/support/yaml.js';
import { examine, type Report } from '../../doctor/examine.js';
import type { Finding } from '../../doctor/finding.js';
import { type PlatformName, PLATFORMS } from '../../manifests/platform.js';
import { EXIT_FAILED } from '../../process/exit.js';
import { connect } from '../../process/live.js';
import { isChosen } from '../../settings/choice.js';
import type { Choice, Setup } from '../../settings/settings.js';
import { namespaceOption } from '../namespace-option.js';
import { setupFor } from '../options.js';

export function register(program: Command): void {
  program
    .command('doctor')
    .description('check whether this cluster is ready and this deployment healthy, and say what to do')
    .addOption(namespaceOption())
    .addOption(
      new Option('--platform <name>', 'what to check for (default: what is deployed, else knative)').choices(PLATFORMS),
    )
    .action(async (_options, command: Command) => {
      await doctor(await setupFor(command), command.optsWithGlobals());
    });
}

const COLOURS = { ok: 'green', warn: 'yellow', fail: 'red', unknown: 'cyan' } as const;
const STATUS_WIDTH = 9;

/** `hubfn doctor`: whether this cluster is ready and this deployment healthy. */
async function doctor(setup: Setup, options: Choice & ClusterChoice & { platform?: PlatformName }): Promise<void> {
  const client = await connect(options, setup.runtime);
  const report = await examine(client, setup, isChosen(options), options.platform).finally(() => client.close());

  process.stdout.write(format(report, isatty(1) && picocolors.isColorSupported));
  if (count(report, 'fail') > 0) process.exitCode = EXIT_FAILED;
}

function format(report: Report, coloured: boolean): string {
  const colours = picocolors.createColors(coloured);
  // Messages quote the cluster, whose line breaks must not pass for findings.
  const line = (label: string, text: string) => `  ${label}${printable(redactText(text).replace(/\s*\n\s*/g, ' '))}\n`;
  const linesOf = (finding: Finding) =>
    line(colours[COLOURS[finding.status]](finding.status.padEnd(STATUS_WIDTH)), finding.message) +
    (finding.status === 'ok' ? '' : line(' '.repeat(STATUS_WIDTH), finding.advice) + blockOf(finding.settings));

  const sections = Object.entries(report)
    .filter(([, findings]) => findings.length > 0)
    .map(([heading, findings]) => `${colours.bold(heading)}\n${findings.map(linesOf).join('')}`);
  const totals = (['ok', 'warn', 'fail', 'unknown'] as const).map((status) => `${count(report, status)} ${status}`);
  return [...sections, `${totals.join(', ')}\n`].join('\n');
}

function blockOf(settings: Fields | undefined): string {
  return settings ? printable(redactText(toYaml(settings))).replace(/^(?=.)/gm, ' '.repeat(STATUS_WIDTH + 4)) : '';
}

function count(report: Report, status: Finding['status']): number {
  return Object.values(report)
    .flat()
    .filter((finding) => finding.status === status).length;
}
