import { randomUUID } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import { objectEventType, TICK_TYPE } from '../../controller/events.js';
import type { Fields } from '../../kube/fields.js';
import { Lease } from '../../kube/kinds.js';
import { objectId, sameKind } from '../../kube/objects.js';
import type { KubeObject, ObjectRef } from '../../kube/types.js';
import {
  type Entry,
  lineOf,
  RECORDING_END,
  RECORDING_HEADER,
  RECORDING_READY,
  RECORDING_STATE,
  RECORDING_VERSION,
} from './format.js';
import { Renewals } from './renewals.js';
import type { Sink } from './writer.js';

export interface OpenFile {
  write(bytes: Buffer | string): void;
  close(): void;
}

/** When to go on in a new file. Its bytes are counted from the end of its starting state. */
export interface Rotation {
  readonly bytes?: number;
  readonly seconds?: number;
}

const HOLDS_OBJECT = [RECORDING_STATE, objectEventType('resource', 'add'), objectEventType('resource', 'update')];
const LARGEST_BATCH = 2 ** 20;

/**
 * Writes format 2. Each batch of lines is a gzip member of its own, so the file is whole after every write.
 * Each part of a rotating recording begins with the state, and so can be replayed without those before it.
 */
export class CompactSink implements Sink {
  /** Each object as it stands, for the next part. Text takes the least memory. */
  readonly #state?: Map<string, string>;
  readonly #leaseNumbers = new Map<string, number>();
  #renewals = new Renewals();
  #header?: Entry;
  #ready?: Entry;
  #last?: Entry;
  #part = 1;
  #file: OpenFile;
  #batch = '';
  #since = { time: 0, bytes: 0 };

  constructor(
    private readonly open: (part: number) => OpenFile,
    private readonly rotation?: Rotation,
  ) {
    this.#file = open(this.#part);
    this.#state = rotation && new Map();
  }

  write(entry: Entry): void {
    // After a tick, the recorder is known to be up to date.
    if (this.#last?.type === TICK_TYPE && this.#isFull(this.#last)) this.#rotate(this.#last);
    this.#last = entry;
    if (entry.type === RECORDING_HEADER) this.#header = entry;
    if (entry.type === RECORDING_READY) this.#ready = entry;
    this.#remember(entry);
    this.#add(entry);
  }

  flush(): void {
    if (this.#batch === '') return;
    const bytes = gzipSync(this.#batch);
    this.#batch = '';
    this.#since.bytes += bytes.length;
    this.#file.write(bytes);
  }

  close(): void {
    if (this.#last) this.#add(own(this.#last, RECORDING_END));
    this.flush();
    this.#file.close();
  }

  #isFull({ time }: Entry): boolean {
    const { bytes = Infinity, seconds = Infinity } = this.rotation ?? {};
    return this.#since.bytes >= bytes || Date.parse(time) - this.#since.time >= seconds * 1000;
  }

  #rotate(tick: Entry): void {
    this.close();
    this.#file = this.open(++this.#part);
    this.#renewals = new Renewals();
    this.#leaseNumbers.clear();
    this.#add(own(tick, RECORDING_HEADER, this.#header?.data));
    for (const object of this.#state?.values() ?? []) this.#add(own(tick, RECORDING_STATE, JSON.parse(object)));
    this.#add(own(tick, RECORDING_READY, { ...(this.#ready?.data as Fields), objects: this.#state?.size }));
  }

  #remember({ type, data }: Entry): void {
    if (!this.#state) return;
    if (HOLDS_OBJECT.includes(type)) this.#state.set(idOf(data as KubeObject), JSON.stringify(data));
    else if (type.endsWith('.delete')) this.#state.delete(idOf(data as KubeObject | ObjectRef));
  }

  #add(entry: Entry): void {
    const time = Date.parse(entry.time);
    this.#batch += lineOf(this.#shortened(entry, time));
    this.#renewals.time = time;
    if (this.#batch.length >= LARGEST_BATCH || entry.type === RECORDING_READY) this.flush();
    if (entry.type === RECORDING_READY) this.#since = { time, bytes: 0 };
  }

  #shortened(entry: Entry, time: number): unknown {
    if (entry.type === RECORDING_HEADER) {
      const part = this.rotation && { series: this.#header?.id, part: this.#part };
      return { ...entry, data: { ...(entry.data as Fields), version: RECORDING_VERSION, ...part } };
    }
    const lease = entry.data as Lease;
    if (!HOLDS_OBJECT.includes(entry.type) || !sameKind(lease, Lease)) return entry;

    const number = this.#leaseNumbers.get(idOf(lease)) ?? this.#leaseNumbers.size;
    this.#leaseNumbers.set(idOf(lease), number);
    const renewal = entry.type.endsWith('.update') ? this.#renewals.encode(number, lease, time) : undefined;
    if (!renewal) this.#renewals.hold(number, lease);
    return renewal ?? { ...entry, lease: number };
  }
}

function own({ specversion, time, source }: Entry, type: string, data?: unknown): Entry {
  return { specversion, type, time, id: randomUUID(), source, data };
}

function idOf(subject: KubeObject | ObjectRef): string {
  return objectId(subject, 'metadata' in subject ? subject.metadata : subject);
}
