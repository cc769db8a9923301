import { type Command, InvalidArgumentError } from 'commander';
import { parseDuration } from '../flags.js';
import { parseSeconds, setupFor } from '../options.js';

/** About the longest that a timer can wait. */
const LONGEST_DAYS = 24;

export function registerRecord(program: Command): void {
  program
    .command('record')
    .description("write a live hub's state and then its events to a file, for replay")
    .argument('[file]', 'a new file to write, or - for standard output', '-')
    .option(
      '--duration <duration>',
      'stop after this long: 8h, or 0s for the state alone (default: at Ctrl-C)',
      parseLength,
    )
    .option('--tick-seconds <seconds>', "time between ticks (default: the functions' shortest tick)", parseSeconds)
    .action(async (file: string, _options, command: Command) => {
      const { record } = await import('../../record.js');
      await record(await setupFor(command), file, command.optsWithGlobals());
    });
}

function parseLength(text: string): number {
  const seconds = parseDuration(text);
  if (seconds > LONGEST_DAYS * 86_400) throw new InvalidArgumentError(`Give at most ${LONGEST_DAYS} days.`);
  return seconds;
}
