import type { Command } from 'commander';

export function registerManifests(program: Command): void {
  program.command('manifests').action(() => Promise.reject(new Error('manifests is not built yet')));
}
