import { type Command, Option } from 'commander';
import { EXIT_FAILED } from '../../process/exit.js';
import { parseKey, parseTime, stateOption } from '../flags.js';
import { setupFor } from '../options.js';

export function registerPlan(program: Command): void {
  program
    .command('plan')
    .description('show what the functions would write, and write nothing')
    .argument('[files...]', 'proposed manifests to lay over the hub first: files, folders, or - for standard input')
    .addOption(stateOption('what the hub holds, instead of a live hub'))
    .option('--key <name>', 'explain one cluster, also when nothing would change', parseKey)
    .option('--now <time>', 'the time to plan for (default: the present)', parseTime)
    .addOption(new Option('-o, --output <format>', 'print the plan as data').choices(['json']))
    .option('--exit-code', 'exit 1 when there are changes')
    .action(async (files: string[], _options, command: Command) => {
      const { plan } = await import('../../replay/plan.js');
      if (!(await plan(await setupFor(command), files, command.optsWithGlobals()))) process.exitCode = EXIT_FAILED;
    });
}
