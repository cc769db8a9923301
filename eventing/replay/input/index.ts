import { FileReader } from './file-reader.js';
import { readSources } from './files.js';
import { ObjectReader } from './objects.js';
import type { Input, Inputs, ReadOptions } from './types.js';
import { Warnings } from './warnings.js';

export type { Input, Inputs, Origin, ReadOptions } from './types.js';

/**
 * Reads files, folders and `-` for standard input, in order. Throws a UsageError that names the file and line.
 * An input's `origin.line` is worked out when it is first read, so leave it alone unless it is to be shown.
 */
export async function readInputs(paths: readonly string[], { kinds }: ReadOptions): Promise<Inputs> {
  const inputs: Input[] = [];
  const warnings = new Warnings();
  const objects = new ObjectReader(kinds, warnings);
  for await (const source of readSources(paths)) new FileReader(inputs, objects, warnings).read(source);
  return { inputs, warnings: warnings.list() };
}
