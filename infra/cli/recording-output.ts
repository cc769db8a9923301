import { appendFileSync, closeSync, openSync, rmSync } from 'node:fs';
import { CompactSink, type OpenFile, type Rotation } from '../../eventing/replay/recording/compact.js';
import { lineOf } from '../../eventing/replay/recording/format.js';
import type { Sink } from '../../eventing/replay/recording/writer.js';
import { asError, UsageError } from '../../eventing/support/errors.js';

export interface RecordingOutput {
  readonly sink: Sink;
  /** Removes a recording that has failed within its starting state, where that can be done. */
  readonly discard: () => void;
}

const COMPRESSED = /(\.jsonl)?\.gz$/i;

export function requireRotatable(file: string, { seconds }: Rotation): void {
  if (!COMPRESSED.test(file))
    throw new UsageError('Only a compressed recording rotates. Name a file such as night.jsonl.gz.');
  if (seconds === 0) throw new UsageError('--rotate-every needs a time above zero, such as 1h.');
}

/** A name that ends in `.gz` asks for format 2. All else stays format 1, which other programs read. */
export function outputFor(file: string, rotation?: Rotation): RecordingOutput {
  if (file === '-')
    return { sink: { write: (entry) => process.stdout.write(lineOf(entry)) }, discard: () => undefined };
  const nameOf = (part: number) => (rotation ? file.replace(COMPRESSED, `-${String(part).padStart(5, '0')}$&`) : file);
  const discard = () => rmSync(nameOf(1));
  if (COMPRESSED.test(file)) return { sink: new CompactSink((part) => newFile(nameOf(part)), rotation), discard };

  const plain = newFile(file);
  return { sink: { write: (entry) => plain.write(lineOf(entry)), close: () => plain.close() }, discard };
}

function newFile(file: string): OpenFile {
  let descriptor: number;
  try {
    descriptor = openSync(file, 'wx', 0o600);
  } catch (cause) {
    const exists = (cause as NodeJS.ErrnoException).code === 'EEXIST';
    const problem = exists
      ? 'exists already. Choose another name, or remove it.'
      : `cannot be created: ${asError(cause).message}`;
    throw new UsageError(`${file} ${problem}`, { cause });
  }
  return {
    write(bytes) {
      try {
        appendFileSync(descriptor, bytes);
      } catch (cause) {
        throw new Error(`${file} cannot be written: ${asError(cause).message}`, { cause });
      }
    },
    close: () => closeSync(descriptor),
  };
}
