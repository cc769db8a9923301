import { randomUUID } from 'node:crypto';
import type { EventVerb } from '../../api/declaration.js';
import type { Fields } from '../../kube/fields.js';
import { withoutManagedFields } from '../../kube/objects.js';
import type { Kind, KubeObject, ObjectRef } from '../../kube/types.js';
import type { Redact } from '../../redaction/redact.js';
import { TICK_TYPE, toCloudEvent } from '../../controller/events.js';
import { type Entry, RECORDING_GAP, RECORDING_HEADER, RECORDING_READY, RECORDING_STATE } from './format.js';

export interface ObjectChange {
  readonly verb: EventVerb;
  readonly ref: ObjectRef;
  /** Absent for a deletion that nobody saw. */
  readonly object?: KubeObject;
}

/** Where a recording goes. */
export interface Sink {
  write(entry: Entry): void;
  /** Writes out what it has held back. */
  flush?(): void;
  close?(): void;
}

/** Makes a recording's entries, as format 1 has them: each one a whole CloudEvent, redacted. */
export class RecordingWriter {
  /** What has been written so far. */
  readonly counts = { objects: 0, events: 0 };

  constructor(
    private readonly source: string,
    private readonly sink: Sink,
    private readonly redact: Redact,
  ) {}

  header(time: Date, about: Fields): void {
    this.#own(RECORDING_HEADER, time, { version: 1, ...about });
  }

  state(time: Date, kind: Kind, object: KubeObject): void {
    this.#own(RECORDING_STATE, time, slim(kind, object));
    this.counts.objects++;
  }

  ready(time: Date, notInstalled: readonly string[]): void {
    this.#own(RECORDING_READY, time, { objects: this.counts.objects, notInstalled });
  }

  change(time: Date, kind: Kind, { verb, ref, object }: ObjectChange): void {
    const event = { type: 'object', id: randomUUID(), time, verb, ref } as const;
    this.#line(toCloudEvent(event, kind, this.source, object && slim(kind, object)).toJSON());
    this.counts.events++;
  }

  gap(time: Date, { apiVersion, kind }: Kind): void {
    this.#own(RECORDING_GAP, time, { apiVersion, kind });
  }

  tick(time: Date): void {
    this.#own(TICK_TYPE, time);
  }

  flush(): void {
    this.sink.flush?.();
  }

  #own(type: string, time: Date, data?: unknown): void {
    this.#line({ specversion: '1.0', type, time: time.toISOString(), id: randomUUID(), source: this.source, data });
  }

  #line(event: object): void {
    this.sink.write(this.redact(event) as Entry);
  }
}

function slim(kind: Kind, object: KubeObject): KubeObject {
  return kind.needsManagedFields ? object : withoutManagedFields(object);
}
