import type { Command } from 'commander';

export function registerRecord(program: Command): void {
  program.command('record').action(() => Promise.reject(new Error('record is not built yet')));
}
