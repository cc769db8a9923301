import type { Command } from 'commander';
import { FUNCTIONS } from '../../../functions/index.js';
import { type GlobalOptions, setupFor } from '../options.js';

export function registerFunctions(program: Command): void {
  program
    .command('functions')
    .description('show what each function watches, writes and can be told')
    .action(async (_options, command: Command) => {
      const { describeFunctions } = await import('../catalogue.js');
      const { only, config } = command.optsWithGlobals<GlobalOptions>();
      // Without a file there is nothing to check, and a function that needs settings can still be described.
      const sections = config === undefined ? {} : (await setupFor(command)).sections;
      process.stdout.write(describeFunctions(FUNCTIONS, only, sections));
    });
}
