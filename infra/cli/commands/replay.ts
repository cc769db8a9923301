import type { Command } from 'commander';

export function registerReplay(program: Command): void {
  program.command('replay').action(() => Promise.reject(new Error('replay is not built yet')));
}
