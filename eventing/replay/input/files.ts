import { createReadStream } from 'node:fs';
import { readdir, readFile, realpath, stat } from 'node:fs/promises';
import { extname, join } from 'node:path';
import { getSystemErrorMap } from 'node:util';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { asError, UsageError } from '../../support/errors.js';
import { MAX_FILE_BYTES, MIB } from './limits.js';
import { inputError, Source } from './source.js';

const STANDARD_INPUT = '-';
const EXTENSIONS = ['.yaml', '.yml', '.json', '.jsonl', '.ndjson'];

/** The text of each file that the paths name. A folder stands for the YAML and JSON files below it, in name order. */
export async function* readSources(paths: readonly string[]): AsyncGenerator<Source> {
  if (paths.filter((path) => path === STANDARD_INPUT).length > 1) {
    throw new UsageError('standard input can be read only once. Give "-" once.');
  }
  for (const path of paths) {
    if (path === STANDARD_INPUT) {
      yield decode('<stdin>', await drain('<stdin>', process.stdin));
      continue;
    }
    const files = await filesAt(path).catch(unreadable(path));
    if (files.length === 0) {
      throw new UsageError(`${path}: this folder holds no ${EXTENSIONS.join(', ')} file. Name the files themselves.`);
    }
    for (const file of files) yield decode(file, await bytesOf(file).catch(unreadable(file)));
  }
}

async function filesAt(path: string): Promise<string[]> {
  return (await stat(path)).isDirectory() ? filesBelow(path, new Set()) : [path];
}

async function filesBelow(folder: string, visited: Set<string>): Promise<string[]> {
  // A link may lead back to a folder above it.
  const real = await realpath(folder);
  if (visited.has(real)) return [];
  visited.add(real);

  const found: string[][] = [];
  for (const name of (await readdir(folder)).filter((name) => !name.startsWith('.')).sort()) {
    const path = join(folder, name);
    const stats = await stat(path).catch(() => undefined);
    if (stats?.isDirectory()) found.push(await filesBelow(path, visited));
    else if (EXTENSIONS.includes(extname(name).toLowerCase())) found.push([path]);
  }
  return found.flat();
}

async function bytesOf(file: string): Promise<Buffer> {
  const stats = await stat(file);
  if (stats.size > MAX_FILE_BYTES) throw tooLarge(file);
  // A pipe, as from `<(kubectl get ...)`, does not know its size.
  return stats.isFile() ? readFile(file) : drain(file, createReadStream(file));
}

async function drain(file: string, stream: AsyncIterable<Buffer>): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream) {
    size += chunk.length;
    if (size > MAX_FILE_BYTES) throw tooLarge(file);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

function decode(file: string, bytes: Buffer): Source {
  const text = legacyHookDecode(bytes);
  if (text.includes('\0')) {
    throw inputError(
      { file, line: text.slice(0, text.indexOf('\0')).split('\n').length },
      'this is not UTF-8 text, or UTF-16 with a byte order mark. Save it as UTF-8, or unpack it if it is compressed.',
    );
  }
  return new Source(file, text.includes('\r') ? text.replace(/\r\n?/g, '\n') : text);
}

function tooLarge(file: string): UsageError {
  return new UsageError(`${file}: one file may hold at most ${MAX_FILE_BYTES / MIB} MiB. Split it, such as by kind.`);
}

function unreadable(path: string): (cause: unknown) => never {
  return (cause) => {
    if (cause instanceof UsageError) throw cause;
    const { errno = 0, path: culprit = path } = cause as NodeJS.ErrnoException;
    const reason = getSystemErrorMap().get(errno)?.[1] ?? asError(cause).message;
    throw new UsageError(`${culprit}: cannot be read: ${reason}.`, { cause });
  };
}
