import { Command, CommanderError } from 'commander';
import packageJson from '../../package.json' with { type: 'json' };
import { EXIT_USAGE, runProgram } from '../process/exit.js';
import { registerCommands } from './commands/index.js';
import { examplesOf } from './examples.js';
import { parseNames, parseOnce } from './options.js';

const program = new Command('hubfn')
  .description("Open Cluster Management's hub-side chores as small Knative functions, replayable on a laptop.")
  .version(packageJson.version)
  .option('--preset <name>', "ocm: what OCM's registration controller does; acm: that, and ACM's add-ons", parseOnce)
  .option('--take-over', "with a preset: hold the Go controllers' leader locks, so that they stand by")
  .option('--only <names>', 'the functions to run, or to add to a preset, separated by commas', parseNames)
  .option('--config <file>', 'settings: YAML, one section per function', parseOnce)
  .option('--no-project', "ignore the working folder's hubfn.config.ts, and so run none of its code")
  .option('--kubeconfig <file>', 'the kubeconfig to use, instead of KUBECONFIG or ~/.kube/config')
  .option('--context <name>', 'the kubeconfig context to use')
  .configureHelp({ showGlobalOptions: true })
  .addHelpText('afterAll', examplesOf)
  .exitOverride();

await registerCommands(program, process.argv.slice(2));

await runProgram(() =>
  program.parseAsync().catch((error: unknown) => {
    if (!(error instanceof CommanderError)) throw error;
    // Commander has already said what was wrong.
    process.exitCode = error.exitCode === 0 ? 0 : EXIT_USAGE;
  }),
);
