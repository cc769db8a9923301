import { type Command, Option } from 'commander';
import { replay } from '../../../eventing/replay/engine/replay.js';
import { checkExpectations } from '../../../eventing/replay/expect/check.js';
import { readExpectations } from '../../../eventing/replay/expect/read.js';
import type { Input } from '../../../eventing/replay/input/types.js';
import { listText } from '../../../eventing/replay/report/list.js';
import { sendAll } from '../../../eventing/replay/send/send.js';
import { UsageError } from '../../../eventing/support/errors.js';
import { AGENTS } from '../../../functions/_ocm/models/agent.js';
import { PLACEMENT_CONTROLLER } from '../../../functions/_ocm/models/placement/controller.js';
import { SAMPLE_IMAGE_MANIFEST } from '../../../functions/_ocm/models/sample-hub.js';
import { EXIT_FAILED } from '../../process/exit.js';
import type { Setup } from '../../settings/settings.js';
import {
  knownKinds,
  printerOn,
  readFiles,
  requireOneStandardInput,
  type Terminal,
  warnOfUnrecorded,
} from '../files.js';
import { addStoryOptions, type StoryFlags, storyFor } from '../story.js';
import { collectPaths, parseDuration, parseTime, stateOption } from '../flags.js';
import { setupFor } from '../options.js';
import { redact } from '../redact.js';

const OFFLINE_ONLY = [
  'state',
  'now',
  'advance',
  'agents',
  'placements',
  'output',
  'diff',
  'expect',
  'key',
  'since',
  'until',
  'summary',
  'html',
];

export function register(program: Command): void {
  const command = program
    .command('replay')
    .description('run events or manifests, in order, through the functions on an in-memory hub')
    .argument('[files...]', 'files or folders of events or manifests, or - for standard input')
    .addOption(stateOption('what the hub holds beforehand'))
    .option('--now <time>', "where the clock starts (default: the first event's time, else the present)", parseTime)
    .option('--advance <duration>', 'afterwards, move the clock on and sweep: 10m, or 0s to only sweep', parseDuration)
    .option('--agents', 'also play a healthy agent on every accepted cluster')
    .option('--placements', "also play OCM's placement controller, and leave its PlacementDecisions")
    .addOption(new Option('-o, --output <format>', 'print the final hub as a List').choices(['yaml', 'json']))
    .option('--diff', 'show every change as a diff')
    .option('--expect <file>', 'exit 1 with a diff unless the final hub holds these objects; repeatable', collectPaths)
    .addOption(new Option('--to <url>', 'send the events to a running function or Broker').conflicts(OFFLINE_ONLY))
    .action(async (files: string[], _options, command: Command) => {
      if (!(await replayFiles(await setupFor(command), files, command.opts()))) process.exitCode = EXIT_FAILED;
    });
  addStoryOptions(command);
}

interface ReplayFlags extends StoryFlags {
  readonly state?: readonly string[];
  readonly now?: Date;
  /** In seconds. */
  readonly advance?: number;
  readonly agents?: boolean;
  readonly placements?: boolean;
  readonly output?: 'yaml' | 'json';
  readonly expect?: readonly string[];
  readonly to?: string;
}

const SAMPLE_STATE: Input[] = [{ type: 'state', object: SAMPLE_IMAGE_MANIFEST, origin: { file: 'sample', line: 1 } }];

/** `hubfn replay`. Says whether all went well. Every file is read and checked before anything runs. */
async function replayFiles(
  setup: Setup,
  files: readonly string[],
  flags: ReplayFlags,
  { stdout, stderr }: Terminal = process,
): Promise<boolean> {
  const { state: statePaths, now, advance, output, expect, to } = flags;
  if (files.length === 0 && (!statePaths || advance === undefined)) {
    throw new UsageError(
      'Name the files to replay, or "-" for standard input. To only sweep, give --state and --advance 0s.',
    );
  }
  requireOneStandardInput([...files, ...(statePaths ?? []), ...(expect ?? [])]);
  const kinds = knownKinds(setup);
  const inputs = await readFiles(files, kinds, stderr, to === undefined ? 'streamed' : 'final');
  if (to !== undefined) return sendAll(inputs, { url: parseUrl(to), kinds, printer: printerOn(stdout) });

  const bringsState = inputs.some(({ type }) => type === 'recording');
  const state = statePaths || bringsState ? await readFiles(statePaths ?? [], kinds, stderr) : SAMPLE_STATE;
  const expectations = expect && (await Promise.all(expect.map((path) => readExpectations(path, kinds)))).flat();
  warnOfUnrecorded([...state, ...inputs], setup, stderr);

  const actor = flags.agents ? AGENTS : undefined;
  const printer = printerOn(output ? stderr : stdout);
  const models = flags.placements ? [PLACEMENT_CONTROLLER] : [];
  const report = storyFor(flags, printer, [...models, ...(actor ? [actor.fn] : [])]);
  const functions = [...setup.functions, ...models];
  const objects = await replay({ functions, inputs, state, actor, now, advanceSeconds: advance }, (step) =>
    report.step(step),
  );
  report.close(objects);

  const met = !expectations || checkExpectations(expectations, objects, printer);
  if (output) for (const text of listText(objects, output, redact)) stdout.write(text);
  return met && !report.failed;
}

// Not commander's to check: its complaint would repeat the URL, with any password in it.
function parseUrl(text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !/^https?:$/.test(url.protocol)) throw new UsageError('--to needs a URL such as http://127.0.0.1:8080.');
  if (url.username || url.password)
    throw new UsageError('--to takes no user name or password. Remove them from the URL.');
  return url;
}
