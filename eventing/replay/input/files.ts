import { stat } from 'node:fs/promises';
import { basename, dirname } from 'node:path';
import { UsageError } from '../../support/errors.js';
import { bytesOf, decode, drain, unreadable } from './disk.js';
import { CHART, filesIn, helmAdvice } from './folders.js';
import { unpacked } from './gzip.js';
import type { Source } from './source.js';
import type { InputFile } from './types.js';
import { Warnings } from './warnings.js';

const STANDARD_INPUT = '-';

/** Each file that the paths name, in order. */
export async function* filesAt(paths: readonly string[], warnings: Warnings): AsyncGenerator<InputFile> {
  if (paths.filter((path) => path === STANDARD_INPUT).length > 1) {
    throw new UsageError('standard input can be read only once. Give "-" once.');
  }
  for (const path of paths) {
    try {
      if (path === STANDARD_INPUT) yield { name: '<stdin>', bytes: await drain('<stdin>', process.stdin) };
      else if ((await stat(path)).isDirectory()) yield* filesIn(path, warnings);
      else if (basename(path) === CHART) throw new UsageError(`${path}: ${helmAdvice(dirname(path))}`);
      else yield { name: path, bytes: await bytesOf(path) };
    } catch (error) {
      throw unreadable(path, error);
    }
  }
}

export async function* readSources(paths: readonly string[]): AsyncGenerator<Source> {
  for await (const file of filesAt(paths, new Warnings())) yield decode(file.name, await unpacked(file));
}
