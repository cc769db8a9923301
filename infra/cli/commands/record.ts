import { type Command, InvalidArgumentError } from 'commander';
import { parseSeconds, setupFor } from '../options.js';

/** About the longest that a timer can wait. */
const LONGEST_SECONDS = 24 * 86_400;

export function registerRecord(program: Command): void {
  program
    .command('record')
    .description("write a live hub's state and then its events to a file, for replay")
    .argument('[file]', 'a new file to write; "-" for standard output', '-')
    .option('--duration <time>', 'stop after this long, such as 90s or 8h (default: at Ctrl-C)', parseLength)
    .option('--tick-seconds <seconds>', "time between ticks (default: the functions' shortest tick)", parseSeconds)
    .action(async (file: string, _options, command: Command) => {
      const { record } = await import('../../record.js');
      await record(await setupFor(command), file, command.optsWithGlobals());
    });
}

function parseLength(text: string): number {
  const [matched, d = 0, h = 0, m = 0, s = 0] = /^(?:(\d+)d)?(?:(\d+)h)?(?:(\d+)m)?(?:(\d+)s)?$/.exec(text) ?? [];
  const seconds = matched ? ((Number(d) * 24 + Number(h)) * 60 + Number(m)) * 60 + Number(s) : NaN;
  if (!(seconds <= LONGEST_SECONDS)) throw new InvalidArgumentError('Give a time such as 90s or 8h, up to 24d.');
  return seconds;
}
