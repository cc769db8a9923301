import { readdirSync, realpathSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { UsageError } from '../../support/errors.js';
import { bytesOf } from './disk.js';
import { KUSTOMIZATION_FILES, Kustomizations } from './kustomize.js';
import type { InputFile } from './types.js';
import type { Warnings } from './warnings.js';

export const CHART = 'Chart.yaml';

const EXTENSIONS = ['.yaml', '.yml', '.json', '.jsonl', '.ndjson'];

interface Entry {
  readonly type: 'file' | 'chart' | 'kustomization';
  readonly path: string;
}

export function helmAdvice(chart: string): string {
  return `this is a Helm chart. Render it, and give "-" in its place: helm template NAME ${chart} | hubfn ...`;
}

/** The YAML and JSON files below a folder, in name order. Where there is a kustomization, it says what they are. */
export async function* filesIn(folder: string, warnings: Warnings): AsyncGenerator<InputFile> {
  const entries = entriesBelow(folder, new Set());
  if (entries.length === 0) {
    throw new UsageError(`${folder}: this folder holds no ${EXTENSIONS.join(', ')} file. Name the files themselves.`);
  }
  const kustomizations = new Kustomizations(warnings);
  const roots = entries.filter(({ type }) => type === 'kustomization').map(({ path }) => path);
  const parts = await kustomizations.partsOf(roots);

  // A base or a patch is half an object until its overlay has been applied.
  for (const { type, path } of entries.filter(({ path }) => path === folder || !parts.has(resolve(path)))) {
    if (type === 'file') yield { name: path, bytes: await bytesOf(path), mayBeOther: true };
    else if (type === 'kustomization') yield* kustomizations.filesOf(path);
    else if (entries.length === 1) throw new UsageError(`${path}: ${helmAdvice(path)}`);
    else warnings.add({ file: join(path, CHART), line: 1 }, `passed over, since ${helmAdvice(path)}`, CHART);
  }
}

function entriesBelow(folder: string, visited: Set<string>): Entry[] {
  // A link may lead back to a folder above it.
  const real = realpathSync(folder);
  if (visited.has(real)) return [];
  visited.add(real);

  const names = readdirSync(folder).filter((name) => !name.startsWith('.') && name !== 'node_modules');
  if (KUSTOMIZATION_FILES.some((name) => names.includes(name))) return [{ type: 'kustomization', path: folder }];
  if (names.includes(CHART)) return [{ type: 'chart', path: folder }];
  return names.sort().flatMap((name) => {
    const path = join(folder, name);
    if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) return entriesBelow(path, visited);
    const unpacked = name.toLowerCase().replace(/\.gz$/, '');
    return EXTENSIONS.some((extension) => unpacked.endsWith(extension)) ? [{ type: 'file', path }] : [];
  });
}
