import type { Command } from 'commander';

export function registerDoctor(program: Command): void {
  program.command('doctor').action(() => Promise.reject(new Error('doctor is not built yet')));
}
