// Recordings that are too long to hold. Each is read twice: once to check it, and once as it is played.
import { objectId } from '../../kube/objects.js';
import { RECORDING_HEADER } from '../recording/format.js';
import { isGzip, piecesOf, requireUnpackedWithin } from './gzip.js';
import { MAX_RECORDING_BYTES } from './limits.js';
import { batchesOf, RenewalInput } from './recording-lines.js';
import { inputError } from './source.js';
import type { Input, InputFile, ReadOptions, Recording } from './types.js';
import { Warnings } from './warnings.js';

/** Whether it is a recording that is compressed, or was. A plain one of format 1 may be laid out as any file may. */
export async function isStreamed(file: InputFile): Promise<boolean> {
  for await (const piece of piecesOf(file)) {
    const [line = ''] = piece.toString('utf8', 0, 16_384).split('\n');
    return (
      /^\uFEFF?\{/.test(line) &&
      line.includes(`"type":"${RECORDING_HEADER}"`) &&
      (isGzip(file) || line.includes('"version":2'))
    );
  }
  return false;
}

/** Checks the whole recording, and gives one input that stands for it. `before` is the recording that it comes after. */
export async function openRecording(
  file: InputFile,
  options: ReadOptions,
  warnings: Warnings,
  before?: Recording,
): Promise<Recording> {
  await requireUnpackedWithin(MAX_RECORDING_BYTES, file, 'Record in parts, with --rotate-size.');
  let header: Recording | undefined;
  let last = before?.stream?.last;
  let endsAt = new Date(0);
  for await (const inputs of batchesOf(file, options, warnings)) {
    for (const input of inputs) {
      const time = timeOf(input);
      if (time && time > endsAt) endsAt = time;
      if (input.type !== 'recording') continue;
      if (input.part && input.part.series === last?.part?.series && !continues(input, last)) {
        throw inputError(
          input.origin,
          `this is part ${input.part.number}, after part ${last.part.number}. Give a run of parts, in order.`,
        );
      }
      [header, last] = [header ?? input, input];
    }
  }
  if (!header || !last) throw inputError({ file: file.name, line: 1 }, 'this recording ends within its first line.');
  return { ...header, stream: { endsAt, last, batches: () => batchesOf(file, options, new Warnings()) } };
}

export function timeOf(input: Input): Date | undefined {
  if (input instanceof RenewalInput) return input.time;
  if (input.type === 'recording') return input.startedAt;
  return input.type === 'event' ? input.event.time : undefined;
}

/** The inputs, with each streamed recording's entries in its place. A part that goes on from the last brings no state. */
export async function* streamOf(inputs: readonly Input[]): AsyncGenerator<readonly Input[]> {
  let last: Recording | undefined;
  let continuing = false;
  const isNews = (input: Input) => {
    if (input.type === 'recording') [continuing, last] = [continues(input, last), input];
    return !continuing || input.type !== 'state';
  };
  for (const input of inputs) {
    if (input.type !== 'recording' || !input.stream) yield [input].filter(isNews);
    else for await (const batch of input.stream.batches()) yield batch.filter(isNews);
  }
}

/** As `streamOf`, all at once. For a final state, a renewal that another follows can be left out. */
export async function collect(inputs: readonly Input[], { final }: { final: boolean }): Promise<readonly Input[]> {
  if (!inputs.some((input) => input.type === 'recording' && input.stream)) return inputs;
  const kept = new Set<Input>();
  const renewals = new Map<string, Input>();
  for await (const batch of streamOf(inputs)) {
    for (const input of batch) {
      kept.add(input);
      if (!final || !(input instanceof RenewalInput)) continue;
      const id = objectId(input.object, input.object.metadata);
      const earlier = renewals.get(id);
      if (earlier) kept.delete(earlier);
      renewals.set(id, input);
    }
  }
  return [...kept];
}

function continues({ part }: Recording, last: Recording | undefined): boolean {
  return part !== undefined && part.series === last?.part?.series && part.number === last.part.number + 1;
}
