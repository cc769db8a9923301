import type { Command } from 'commander';
import { namespaceOption } from '../namespace-option.js';
import { setupFor } from '../options.js';

export function registerDoctor(program: Command): void {
  program
    .command('doctor')
    .description('check whether this cluster is ready and this deployment healthy, and say what to do')
    .addOption(namespaceOption())
    .action(async (_options, command: Command) => {
      const { doctor } = await import('../../doctor/doctor.js');
      await doctor(await setupFor(command), command.optsWithGlobals());
    });
}
