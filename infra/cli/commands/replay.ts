import { type Command, Option } from 'commander';
import { EXIT_FAILED } from '../../process/exit.js';
import { collectPaths, parseDuration, parseTime, stateOption } from '../flags.js';
import { setupFor } from '../options.js';

const OFFLINE_ONLY = ['state', 'now', 'advance', 'agents', 'output', 'diff', 'expect'];

export function registerReplay(program: Command): void {
  program
    .command('replay')
    .description('run events or manifests, in order, through the functions on an in-memory hub')
    .argument('[files...]', 'files or folders of events or manifests, or - for standard input')
    .addOption(stateOption('what the hub holds beforehand'))
    .option('--now <time>', "where the clock starts (default: the first event's time, else the present)", parseTime)
    .option('--advance <duration>', 'afterwards, move the clock on and sweep: 10m, or 0s to only sweep', parseDuration)
    .option('--agents', 'also play a healthy agent on every accepted cluster')
    .addOption(new Option('-o, --output <format>', 'print the final hub as a List').choices(['yaml', 'json']))
    .option('--diff', 'show every change as a diff')
    .option('--expect <file>', 'exit 1 with a diff unless the final hub holds these objects; repeatable', collectPaths)
    .addOption(new Option('--to <url>', 'send the events to a running function or Broker').conflicts(OFFLINE_ONLY))
    .action(async (files: string[], _options, command: Command) => {
      const { replayFiles } = await import('../../replay/replay.js');
      if (!(await replayFiles(await setupFor(command), files, command.opts()))) process.exitCode = EXIT_FAILED;
    });
}
