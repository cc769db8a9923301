import { type Command, InvalidArgumentError, Option } from 'commander';
import type { Destination } from '../../../eventing/knative/broker.js';
import { Service } from '../../../eventing/knative/kinds.js';
import { isDnsLabel } from '../../../eventing/kube/names.js';
import { refTo } from '../../../eventing/kube/objects.js';
import { UsageError } from '../../../eventing/support/errors.js';
import { printable } from '../../../eventing/support/text.js';
import { adviceOn } from '../../manifests/advice.js';
import { chartOf } from '../../manifests/chart/chart.js';
import { RELEASE_NAMESPACE } from '../../manifests/chart/templates.js';
import { kustomizeFolder, toDocuments, writeFiles } from '../../manifests/kustomize.js';
import { monitoringFiles } from '../../manifests/monitoring/files.js';
import { PLATFORMS } from '../../manifests/platform.js';
import { type ManifestOptions, objectsIn, renderManifests } from '../../manifests/render.js';
import type { Setup } from '../../settings/settings.js';
import { namespaceOption } from '../namespace-option.js';
import { parseNames, setupFor } from '../options.js';
import { addPodOptions } from '../pod-options.js';

export function register(program: Command): void {
  const folder = (flag: string, description: string) => new Option(`${flag} <folder>`, description);
  addPodOptions(program.command('manifests').description('print everything to deploy, or write it as a Helm chart'))
    .addOption(
      new Option('--platform <name>', 'Knative Services, or plain Deployments').choices(PLATFORMS).default('knative'),
    )
    .addOption(folder('--out', 'write a kustomize folder instead of printing'))
    .addOption(folder('--chart', 'write a Helm chart instead of printing').conflicts('out'))
    .addOption(
      folder('--monitoring-files', "write Prometheus' and Grafana's own files instead").conflicts(['out', 'chart']),
    )
    .option('--dry-run <names>', 'deploy these functions with read-only RBAC, logging what they would do', parseNames)
    .addOption(namespaceOption())
    .option('--monitoring', 'add a PodMonitor, alerts and a dashboard, for the Prometheus Operator')
    .option('--network-policy', 'add a NetworkPolicy (the default with --platform kubernetes)')
    .option('--no-network-policy', 'leave it out')
    .option(
      '--allow-from <namespaces>',
      "those that the policy lets in (default: Prometheus' usual ones)",
      parseAllowed,
    )
    .option('--replicas <count>', 'on kubernetes: pods per function (default: 1)', parseReplicas)
    .addOption(
      new Option(
        '--source <source>',
        'on knative: what reports changes (default: apiserver; with a preset or a chart, watcher)',
      ).choices(['apiserver', 'watcher']),
    )
    .option('--broker-class <class>', "on knative: the Broker's class (default: the cluster's)", parseClass)
    .option('--dead-letter-sink <sink>', 'on knative: where undelivered events go, a URL or a Service', parseSink)
    .action(async (_options, command: Command) => {
      requireOfPlatform(command);
      await manifests(command);
    });
}

interface ManifestFlags extends ManifestOptions {
  readonly out?: string;
  readonly chart?: string;
  readonly monitoringFiles?: string;
}

/** `hubfn manifests`: YAML on standard output or files in a folder, and advice on standard error. */
async function manifests(command: Command): Promise<void> {
  const setup = await setupFor(command);
  const options = withDefaults(command.opts(), setup);
  const { out, chart, namespace } = options;
  const say = (line: string) => process.stderr.write(`${printable(line)}\n`);

  if (options.monitoringFiles !== undefined) {
    writeFiles(options.monitoringFiles, monitoringFiles(setup.functions, namespace));
    say(`Wrote prometheus.yaml, rules.yaml and dashboard.json in ${options.monitoringFiles}.`);
    return;
  }
  // Not commander's to check: it would say this of `--imgae` too, and not suggest the flag.
  if (!options.image) command.error("error: required option '--image <ref>' not specified");
  const rendered = renderManifests(setup, options);
  const objects = objectsIn(rendered);
  if (chart !== undefined) {
    command.setOptionValue('namespace', RELEASE_NAMESPACE);
    writeFiles(chart, chartOf(await setupFor(command), options), { replacing: 'templates' });
    say(`Wrote a chart. Install it with: helm upgrade --install hubfn ${chart} -n ${namespace} --create-namespace`);
  } else if (out !== undefined) {
    writeFiles(out, kustomizeFolder({ ...rendered }));
    say(`Wrote ${objects.length} objects. Apply them with: kubectl apply -k ${out}`);
  } else {
    process.stdout.write(toDocuments(objects));
  }
  [...adviceOnImage(setup), ...adviceOn(objects, setup.functions, options)].forEach(say);
}

function adviceOnImage({ functions, listed }: Setup): string[] {
  const unlisted = functions.map(({ name }) => name).filter((name) => listed?.includes(name) === false);
  const caution = `caution: a project's image holds the functions that its config lists, and so not ${unlisted.join(', ')}.`;
  return unlisted.length > 0 ? [`${caution} List them, from hubfn/ocm, or deploy them from hubfn's own image.`] : [];
}

function withDefaults(flags: ManifestFlags, { runtime, preset }: Setup): ManifestFlags {
  const defaults = {
    namespace: runtime.namespace,
    source: flags.chart === undefined ? (preset?.source ?? 'apiserver') : 'watcher',
    // On Knative it would cut the functions off from a gateway in a namespace that it does not know.
    networkPolicy: flags.platform === 'kubernetes' || flags.allowFrom !== undefined,
  } as const;
  return { ...defaults, ...flags };
}

/** The help says which platform a flag is for. To ignore it on the other would hide a mistake. */
function requireOfPlatform(command: Command): void {
  const other = PLATFORMS.find((platform) => platform !== command.getOptionValue('platform')) ?? '';
  const stray = command.options.find(
    (option) => option.description.startsWith(`on ${other}:`) && command.getOptionValue(option.attributeName()),
  );
  if (stray)
    throw new UsageError(`--${stray.name()} is only for --platform ${other}. Remove it, or choose that platform.`);
}

function parseAllowed(text: string, earlier: readonly string[] = []): string[] {
  const names = text.split(',').map((name) => name.trim());
  if (names.every(isDnsLabel)) return [...earlier, ...names];
  throw new InvalidArgumentError('Give namespaces, separated by commas.');
}

function parseReplicas(text: string): number {
  if (/^[1-9]$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Give a number from 1 to 9.');
}

function parseClass(text: string): string {
  if (/^\S+$/.test(text)) return text;
  throw new InvalidArgumentError('Give a class, such as MTChannelBasedBroker or Kafka.');
}

function parseSink(text: string): Destination {
  if (isDnsLabel(text)) return { ref: refTo(Service, { name: text }) };
  if (/^https?:\/\/\S+$/.test(text) && URL.canParse(text)) return { uri: text };
  throw new InvalidArgumentError("Give an http or https URL, or the name of a Knative Service in hubfn's namespace.");
}
