import type { Command } from 'commander';
import { serve } from '../../process/serve.js';
import { setupFor } from '../options.js';

export function register(program: Command): void {
  program
    .command('serve')
    .description('take CloudEvents over HTTP and run the functions: what Knative runs')
    .option('--port <number>', 'the port to listen on (default: PORT, else 8080)')
    .option('--host <address>', 'the address to listen on (default: HUBFN_HOST, else 127.0.0.1)')
    .option('--standalone', 'also watch the hub and tick, as a plain Deployment does')
    .option('--dry-run', 'log each write and make none')
    .action(async (_options, command: Command) => {
      await serve(await setupFor(command), command.optsWithGlobals());
    });
}
