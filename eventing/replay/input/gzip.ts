import { constants, createGunzip, gunzipSync } from 'node:zlib';
import { asError, UsageError } from '../../support/errors.js';
import { MAX_FILE_BYTES, MIB } from './limits.js';
import type { InputFile } from './types.js';

export function isGzip({ bytes }: InputFile): boolean {
  return bytes[0] === 0x1f && bytes[1] === 0x8b;
}

/** A file's content, piece by piece. One that was cut off gives all that it has. */
export async function* piecesOf(file: InputFile): AsyncGenerator<Buffer> {
  const { bytes } = file;
  try {
    if (isGzip(file)) yield* createGunzip({ finishFlush: constants.Z_SYNC_FLUSH, chunkSize: MIB / 4 }).end(bytes);
    else for (let at = 0; at < bytes.length; at += MIB) yield bytes.subarray(at, at + MIB);
  } catch (cause) {
    throw damaged(file, cause);
  }
}

/** Counts and keeps nothing, so that a small file cannot take all memory, or minutes of parsing, before it is refused. */
export async function requireUnpackedWithin(limit: number, file: InputFile, advice: string): Promise<void> {
  let size = 0;
  for await (const piece of piecesOf(file)) {
    size += piece.length;
    if (size > limit)
      throw new UsageError(`${file.name}: this unpacks to more than the limit of ${limit / MIB} MiB. ${advice}`);
  }
}

export async function unpacked(file: InputFile): Promise<Buffer> {
  if (!isGzip(file)) return file.bytes;
  await requireUnpackedWithin(MAX_FILE_BYTES, file, 'Split it, such as by kind.');
  try {
    return gunzipSync(file.bytes);
  } catch (cause) {
    throw damaged(file, cause);
  }
}

function damaged({ name }: InputFile, cause: unknown): UsageError {
  return new UsageError(`${name}: this gzip file is damaged: ${asError(cause).message}. Copy it again.`, { cause });
}
