import type { Command } from 'commander';

export function registerPlan(program: Command): void {
  program.command('plan').action(() => Promise.reject(new Error('plan is not built yet')));
}
