import type { CloudEvent } from 'cloudevents';
import { type ObjectEvent, toCloudEvent } from '../../controller/events.js';
import { valueAt } from '../../kube/fields.js';
import { Lease } from '../../kube/kinds.js';
import { refOf } from '../../kube/objects.js';
import { RECORDING_END, RECORDING_HEADER } from '../recording/format.js';
import { isRenewal, Renewals } from '../recording/renewals.js';
import { readDocuments } from './documents.js';
import { FileReader } from './file-reader.js';
import { piecesOf } from './gzip.js';
import { MAX_LINE_BYTES, MIB } from './limits.js';
import { ObjectReader } from './objects.js';
import { inputError, Source } from './source.js';
import type { Input, InputFile, Origin, ReadOptions } from './types.js';
import type { Warnings } from './warnings.js';

/** A recording's inputs, some at a time, up to its last whole line. */
export async function* batchesOf(file: InputFile, options: ReadOptions, warnings: Warnings): AsyncGenerator<Input[]> {
  const reader = new LineReader(file.name, options, warnings);
  const decoder = new TextDecoder();
  let partial = '';
  for await (const piece of piecesOf(file)) {
    const lines = (partial + decoder.decode(piece, { stream: true })).split('\n');
    partial = lines.pop() ?? '';
    for (const line of lines) reader.read(line);
    if (partial.length > MAX_LINE_BYTES)
      throw inputError(reader.next, `a recording's line may hold at most ${MAX_LINE_BYTES / MIB} MiB.`);
    yield reader.inputs.splice(0);
  }
  reader.end(partial);
}

class LineReader {
  readonly inputs: Input[] = [];
  readonly #entries: FileReader;
  #renewals = new Renewals();
  #lines = 0;
  #source = '';
  #awaitsEnd = false;

  constructor(
    private readonly file: string,
    options: ReadOptions,
    private readonly warnings: Warnings,
  ) {
    this.#entries = new FileReader(this.inputs, new ObjectReader(options, warnings), warnings);
  }

  get next(): Origin {
    return { file: this.file, line: this.#lines + 1 };
  }

  read(line: string): void {
    const origin = this.next;
    this.#lines++;
    if (line.startsWith('[')) this.#renewal(line, origin);
    else this.#entry(new Source(this.file, line, [origin.line]));
  }

  end(torn: string): void {
    if (torn.trim() !== '' || this.#awaitsEnd) {
      this.warnings.add(this.next, 'the recording was cut off here, or is still being written. All before is read.');
    }
    this.#entries.end();
  }

  #entry(source: Source): void {
    for (const document of readDocuments(source, this.warnings)) {
      this.#entries.take(document);
      const [type, time, number, from] = ['type', 'time', 'lease', 'source'].map((name) =>
        valueAt(document.value, [name]),
      );
      if (type === RECORDING_HEADER) {
        [this.#renewals, this.#source] = [new Renewals(), String(from)];
        this.#awaitsEnd = valueAt(document.value, ['data', 'version']) !== 1;
      }
      if (type === RECORDING_END) this.#awaitsEnd = false;
      this.#renewals.time = Date.parse(String(time));
      const input = this.inputs.at(-1);
      if (typeof number === 'number' && input && 'object' in input) this.#renewals.hold(number, input.object as Lease);
    }
  }

  #renewal(line: string, origin: Origin): void {
    const numbers = /^\[(.*)\]\r?$/.exec(line)?.[1]?.split(',').map(Number);
    const lease = isRenewal(numbers) ? this.#renewals.decode(numbers) : undefined;
    if (!lease)
      throw inputError(
        origin,
        'this is no renewal of a Lease that the lines before it hold. Cut a recording only at its end.',
      );
    this.inputs.push(new RenewalInput(origin, new Date(this.#renewals.time), lease, this.#source));
  }
}

/** The event that a renewal stands for. Its parts are made when they are asked for: a check needs only its time. */
export class RenewalInput {
  readonly type = 'event';
  #object?: Lease;
  #event?: ObjectEvent;

  constructor(
    readonly origin: Origin,
    readonly time: Date,
    private readonly lease: () => Lease,
    private readonly source: string,
  ) {}

  get object(): Lease {
    return (this.#object ??= this.lease());
  }

  get event(): ObjectEvent {
    const { time, object } = this;
    return (this.#event ??= {
      type: 'object',
      id: object.metadata.resourceVersion ?? '',
      time,
      verb: 'update',
      ref: refOf(object),
    });
  }

  get cloudEvent(): CloudEvent<unknown> {
    return toCloudEvent(this.event, Lease, this.source, this.object);
  }
}
