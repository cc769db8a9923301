import { createReadStream, readFileSync, statSync } from 'node:fs';
import { getSystemErrorMap } from 'node:util';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { asError, UsageError } from '../../support/errors.js';
import { MAX_FILE_BYTES, MIB } from './limits.js';
import { inputError, Source } from './source.js';

export async function bytesOf(file: string): Promise<Buffer> {
  try {
    // Over thousands of small files, waiting for the thread pool takes longer than parsing them.
    const stats = statSync(file);
    if (stats.size > MAX_FILE_BYTES) throw tooLarge(file);
    // A pipe, as from `<(kubectl get ...)`, does not know its size.
    return stats.isFile() ? readFileSync(file) : await drain(file, createReadStream(file));
  } catch (error) {
    throw unreadable(file, error);
  }
}

export async function drain(file: string, stream: AsyncIterable<Buffer>): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream) {
    size += chunk.length;
    if (size > MAX_FILE_BYTES) throw tooLarge(file);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

export function decode(file: string, bytes: Buffer): Source {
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

export function unreadable(path: string, cause: unknown): UsageError {
  if (cause instanceof UsageError) return cause;
  const { errno = 0, path: culprit = path } = cause as NodeJS.ErrnoException;
  const reason = getSystemErrorMap().get(errno)?.[1] ?? asError(cause).message;
  return new UsageError(`${culprit}: cannot be read: ${reason}.`, { cause });
}
