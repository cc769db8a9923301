import { lstatSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { asError, UsageError } from '../../eventing/support/errors.js';

/** Contents by relative path. */
export type NewFiles = Readonly<Record<string, string | Uint8Array>>;

/** Writes all of the files, or none if any of them exists. Returns their paths. */
export function createFiles(folder: string, files: NewFiles): string[] {
  const targets = Object.entries(files).map(([name, contents]) => ({ path: join(folder, name), contents }));
  try {
    const existing = targets.map(({ path }) => path).filter((path) => lstatSync(path, { throwIfNoEntry: false }));
    if (existing.length > 0) throw new Error(`it would overwrite ${existing.join(', ')}`);
    for (const { path, contents } of targets) {
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, contents, { flag: 'wx' });
    }
  } catch (cause) {
    throw new UsageError(`Cannot write to ${folder}: ${asError(cause).message}. Choose another name.`, { cause });
  }
  return targets.map(({ path }) => path).sort();
}
