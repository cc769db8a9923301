import { type Command, InvalidArgumentError, Option } from 'commander';
import type { Destination } from '../../../eventing/knative/broker.js';
import { Service } from '../../../eventing/knative/kinds.js';
import { isDnsLabel } from '../../../eventing/kube/names.js';
import { refTo } from '../../../eventing/kube/objects.js';
import { printable } from '../../../eventing/support/text.js';
import { adviceOn } from '../../manifests/advice.js';
import { baseOf, kustomization, toDocuments, writeFiles } from '../../manifests/kustomize.js';
import { type ManifestOptions, objectsIn, renderManifests } from '../../manifests/render.js';
import type { Setup } from '../../settings/settings.js';
import { namespaceOption } from '../namespace-option.js';
import { parseNames, setupFor } from '../options.js';

export function register(program: Command): void {
  program
    .command('manifests')
    .description('print everything to deploy on Knative, for kubectl apply')
    .requiredOption('--image <ref>', 'the image built from the Containerfile', parseImage)
    .option('--out <folder>', 'write a kustomize folder instead of printing')
    .option('--dry-run <names>', 'deploy these functions with read-only RBAC, logging what they would do', parseNames)
    .addOption(namespaceOption())
    .addOption(
      new Option(
        '--source <source>',
        "what reports changes: Knative's ApiServerSource, or hubfn watch (default: apiserver; with a preset, watcher)",
      ).choices(['apiserver', 'watcher']),
    )
    .option('--broker-class <class>', "the Broker's class (default: the cluster's)", parseClass)
    .option('--dead-letter-sink <sink>', 'where undelivered events go: a URL, or a Knative Service by name', parseSink)
    .action(async (_options, command: Command) => {
      const setup = await setupFor(command);
      const defaults = { namespace: setup.runtime.namespace, source: setup.preset?.source ?? 'apiserver' };
      printManifests(setup, { ...defaults, ...command.opts<ManifestOptions>() });
    });
}

function parseImage(text: string): string {
  if (/^\w[\w.:/-]*(@\w+:[0-9a-f]{32,})?$/.test(text) && !/:\/\/|[:/]$/.test(text)) return text;
  throw new InvalidArgumentError('Give an image reference, such as example.com/hubfn:1.0.');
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

/** `hubfn manifests`: YAML on standard output or a kustomize folder, and advice on standard error. */
function printManifests(setup: Setup, options: ManifestOptions & { readonly out?: string }): void {
  const manifests = renderManifests(setup, options);
  const objects = objectsIn(manifests);
  const say = (line: string) => process.stderr.write(`${printable(line)}\n`);

  if (options.out === undefined) {
    process.stdout.write(toDocuments(objects));
  } else {
    const { infra, eventing } = manifests;
    const root = kustomization('.', ['infra', 'eventing']);
    writeFiles(options.out, { ...root, ...baseOf('infra', infra), ...baseOf('eventing', eventing) });
    say(`Wrote ${objects.length} objects. Apply them with: kubectl apply -k ${options.out}`);
  }
  adviceOn(objects, setup.functions, options).forEach(say);
}
