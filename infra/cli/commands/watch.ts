import type { Command } from 'commander';

export function registerWatch(program: Command): void {
  program.command('watch').action(() => Promise.reject(new Error('watch is not built yet')));
}
