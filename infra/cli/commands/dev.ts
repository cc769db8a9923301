import type { Command } from 'commander';
import { parseSeconds, setupFor } from '../options.js';

export function registerDev(program: Command): void {
  program
    .command('dev')
    .description('run the watcher, the ticks and the functions in one process, with no Knative')
    .option('--sweep-seconds <seconds>', "time between sweeps (default: each function's own tick)", parseSeconds)
    .option('--dry-run', 'log each write and make none')
    .action(async (_options, command: Command) => {
      const { dev } = await import('../../dev.js');
      await dev(await setupFor(command), command.optsWithGlobals());
    });
}
