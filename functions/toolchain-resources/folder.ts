import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { TerminalError } from 'hubfn';

/** Templates' texts, by file name. */
export type TemplateFiles = Readonly<Record<string, string>>;

/** Every file at any depth, whatever its extension. Hidden ones are passed over: a mounted ConfigMap has such copies. */
export function readFolder(folder: string): TemplateFiles {
  const read = (name: string): [string, string][] => {
    const path = join(folder, name);
    if (name !== '' && attempt(path, () => statSync(path).isFile())) {
      return [[name, attempt(path, () => legacyHookDecode(readFileSync(path)))]];
    }
    return attempt(path, () => readdirSync(path))
      .filter((entry) => !entry.startsWith('.'))
      .flatMap((entry) => read(name === '' ? entry : `${name}/${entry}`));
  };
  return Object.fromEntries(read(''));
}

function attempt<T>(path: string, read: () => T): T {
  try {
    return read();
  } catch (cause) {
    throw new TerminalError(`${path} cannot be read for templates: ${(cause as Error).message}`, { cause });
  }
}
