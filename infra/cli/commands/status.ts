import { type Command, InvalidArgumentError, Option } from 'commander';
import { isDnsSubdomain } from '../../../eventing/kube/names.js';
import type { Reader } from '../../../eventing/kube/types.js';
import { toJson } from '../../../eventing/replay/report/list.js';
import { UsageError } from '../../../eventing/support/errors.js';
import { nearest } from '../../../eventing/support/spelling.js';
import { ManagedCluster } from '../../../functions/_ocm/cluster.js';
import { EXIT_FAILED } from '../../process/exit.js';
import type { Setup } from '../../settings/settings.js';
import { readHub, STATUS_KINDS } from '../../status/hub.js';
import { printFleet, printStory } from '../../status/print.js';
import { type FleetStatus, fleetStatus } from '../../status/status.js';
import { eventsAbout, type Story, storyOf } from '../../status/story.js';
import { printerOn } from '../files.js';
import { parseTime, stateOption } from '../flags.js';
import { type HubChoice, lookAt } from '../hub-or-state.js';
import { namespaceOption } from '../namespace-option.js';
import { setupFor } from '../options.js';
import { warnIfOld } from '../plan/checks.js';
import { redact } from '../redact.js';

export function register(program: Command): void {
  program
    .command('status')
    .description('show how the fleet is and what needs a person, or tell the story of one cluster')
    .argument('[name]', 'a cluster', parseName)
    .addOption(stateOption('what the hub holds, instead of a live hub'))
    .option('--now <time>', 'the time to judge by (default: the present)', parseTime)
    .option('--all', 'show everything that needs a person, beyond one screen')
    .addOption(new Option('-o, --output <format>', 'print the status as data').choices(['json']))
    .option('--exit-code', 'exit 1 if anything needs a person')
    .addOption(namespaceOption())
    .action(async (name: string | undefined, _options, command: Command) => {
      const [setup, flags] = [await setupFor(command), command.optsWithGlobals<StatusFlags>()];
      const status = await lookAt(setup, flags, STATUS_KINDS, (hub, now) =>
        statusOf(hub, name, setup, flags, flags.now ?? now),
      );

      if (flags.output) process.stdout.write(`${toJson(redact(status))}\n`);
      else if ('history' in status) printStory(status, printerOn(process.stdout));
      else printFleet(status, printerOn(process.stdout), flags);
      if (flags.exitCode && status.concerns.length > 0) process.exitCode = EXIT_FAILED;
    });
}

interface StatusFlags extends HubChoice {
  readonly now?: Date;
  readonly all?: boolean;
  readonly output?: 'json';
  readonly exitCode?: boolean;
}

async function statusOf(
  kube: Reader,
  name: string | undefined,
  { runtime: { namespace, sweepLeases }, functions }: Setup,
  flags: StatusFlags,
  now: Date,
): Promise<FleetStatus | Story> {
  if (flags.state && !flags.now) await warnIfOld(kube, functions, now, process.stderr);
  const hub = await readHub(kube, namespace, name);
  if (name === undefined) {
    // A dump may well have been taken without hubfn's own namespace.
    const expected = sweepLeases && !flags.state ? functions.map(({ name }) => name) : [];
    return fleetStatus(hub, { now, namespace, expected });
  }

  const objects = hub.clusters.find((found) => found.name === name) ?? { name, addons: [], requests: [], remains: [] };
  const story = storyOf(objects, hub, await eventsAbout(kube, name), now);
  if (objects.cluster ?? story.concerns.length > 0) return story;
  const names = (await kube.list(ManagedCluster, { metadataOnly: true })).map(({ metadata }) => metadata.name);
  const likely = nearest(name, names);
  throw new UsageError(`The hub has no cluster ${name}. ${likely ? `Did you mean ${likely}?` : 'Check the name.'}`);
}

function parseName(text: string): string {
  if (isDnsSubdomain(text)) return text;
  throw new InvalidArgumentError('Give the name of a ManagedCluster. For a file, use --state.');
}
