import type { Command } from 'commander';
import { namespaceOption } from '../namespace-option.js';
import { setupFor } from '../options.js';

export function registerWatch(program: Command): void {
  program
    .command('watch')
    .description("send ApiServerSource's events from metadata-only watches: the watcher alone, as a ContainerSource")
    .option('--sink <url>', 'where to send the events (default: K_SINK)')
    .option('--deployed', 'watch for the functions deployed with --source watcher, as they come and go')
    .addOption(namespaceOption())
    .action(async (_options, command: Command) => {
      const { deployed, only } = command.optsWithGlobals<{ deployed?: boolean; only?: string[] }>();
      if (deployed && only) command.error('error: --deployed and --only both choose the functions. Give one of them.');
      const { watch } = await import('../../watch.js');
      await watch(await setupFor(command), command.optsWithGlobals());
    });
}
