import { existsSync } from 'node:fs';
import { UsageError } from '../../eventing/support/errors.js';

export const CONFIG_FILE = 'hubfn.config.ts';
const CONFIG_FILES = [CONFIG_FILE, 'hubfn.config.mts', 'hubfn.config.js', 'hubfn.config.mjs'];

/** The working folder's config. Folders above it are not searched, since a config is code that runs. */
export function findConfig(): string | undefined {
  const [file, second] = CONFIG_FILES.filter((candidate) => existsSync(candidate));
  if (second) throw new UsageError(`This folder has both ${file ?? ''} and ${second}. Remove one of them.`);
  return file;
}

export function requireConfig({ project }: { readonly project?: boolean }): string {
  if (project === false) throw new UsageError('This works on a project. Remove --no-project.');
  const file = findConfig();
  if (file) return file;
  throw new UsageError(`This folder has no ${CONFIG_FILE}. Go to a project's folder, or make one: hubfn init DIR`);
}
