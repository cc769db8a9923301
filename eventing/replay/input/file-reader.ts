import type { EventVerb } from '../../api/declaration.js';
import { type Fields, isRecord, valueAt } from '../../kube/fields.js';
import {
  RECORDING_GAP,
  RECORDING_HEADER,
  RECORDING_READY,
  RECORDING_STATE,
  RECORDING_VERSION,
} from '../recording/format.js';
import { readDocuments, TornLineError } from './documents.js';
import { isEventDisplay, readEventDisplay, withoutLogPrefixes } from './event-display.js';
import { decodeEvent, decodeRequest, eventInput } from './events.js';
import type { ObjectReader } from './objects.js';
import type { Document, Place, Source } from './source.js';
import type { Input } from './types.js';
import type { Warnings } from './warnings.js';

export const NO_INPUT = 'this file holds no object or event, and is passed over.';

const WATCH_VERBS = new Map<unknown, EventVerb>([
  ['ADDED', 'add'],
  ['MODIFIED', 'update'],
  ['DELETED', 'delete'],
]);

/** Tells what each value in one file is, by its fields, and adds it to `inputs`. */
export class FileReader {
  /** Set by a recording's header. */
  #recording?: { readonly header: Place; ready: boolean };

  constructor(
    private readonly inputs: Input[],
    private readonly objects: ObjectReader,
    private readonly warnings: Warnings,
  ) {}

  read(source: Source): void {
    const documents = isEventDisplay(source)
      ? readEventDisplay(source, this.warnings)
      : readDocuments(withoutLogPrefixes(source), this.warnings);
    let empty = true;
    try {
      for (const document of documents) {
        empty = false;
        this.take(document);
      }
    } catch (error) {
      if (!(error instanceof TornLineError && this.#recording)) throw error;
      this.warnings.add(error.origin, 'the recording ends in the middle of this line, which is left out.');
    }
    if (empty) this.warnings.add({ file: source.file, line: 1 }, NO_INPUT);
    this.end();
  }

  take({ value, place }: Document): void {
    this.#take(value, place);
  }

  end(): void {
    if (this.#recording?.ready !== false) return;
    const message = 'this recording stops within its starting state, so objects may be missing.';
    this.warnings.add(this.#recording.header, message);
  }

  #take(value: unknown, place: Place): void {
    if (Array.isArray(value)) value.forEach((item, index) => this.#take(item, place.at(index)));
    else if (!isRecord(value)) this.#manifest(value, place);
    else if (isCloudEvent(value)) this.#event(value, place);
    else if (isList(value)) this.#list(value, place);
    else if ('apiVersion' in value) this.#manifest(value, place);
    else if ('type' in value && 'object' in value) this.#watchEvent(value, place);
    else if (isRecord(value.headers)) this.#request(value.headers, value.body, place);
    else this.#manifest(value, place);
  }

  #manifest(value: unknown, place: Place): void {
    // Flux has a Kustomization too, which is an ordinary object with a spec.
    if (isRecord(value) && value.kind === 'Kustomization' && !('spec' in value)) {
      throw place.error('this is a Kustomization. Name its folder instead, or read the output of "kubectl kustomize".');
    }
    this.inputs.push({ type: 'manifest', origin: place, object: this.objects.read(value, place) });
  }

  #list({ apiVersion, kind, metadata, items }: Fields & { kind: string }, place: Place): void {
    if (items === null || items === undefined) return;
    if (!Array.isArray(items)) throw place.at('items').error('items must be a list. Begin each item with "- ".');
    if (valueAt(metadata, ['continue'])) {
      this.warnings.add(place, 'this is one page of a longer list. "kubectl get" fetches them all.');
    }
    // The API server leaves the type off the items of a SecretList and its like.
    const type = kind === 'List' ? undefined : { apiVersion, kind: kind.slice(0, -'List'.length) };
    items.forEach((item: unknown, index) => {
      this.#take(type && isRecord(item) ? { ...type, ...item } : item, place.at('items', index));
    });
  }

  #watchEvent({ type, object }: Fields, place: Place): void {
    const verb = WATCH_VERBS.get(type);
    if (verb) {
      const checked = this.objects.read(object, place.at('object'));
      this.inputs.push({ type: 'watch', origin: place, verb, object: checked });
    } else if (type === 'ERROR') {
      this.warnings.add(place, 'the watch failed here, so events may be missing.');
    } else if (type !== 'BOOKMARK') {
      throw place.at('type').error("a watch event's type must be ADDED, MODIFIED or DELETED.");
    }
  }

  #request(headers: Fields, body: unknown, place: Place): void {
    for (const decoded of decodeRequest(headers, body, place)) {
      this.inputs.push(eventInput(decoded, place, this.objects, false));
    }
  }

  #event(fields: Fields, place: Place): void {
    const { type } = fields;
    if (type === RECORDING_HEADER) this.#header(fields, place);
    else if (typeof type === 'string' && type.startsWith(`${RECORDING_HEADER}.`)) this.#recorded(fields, place);
    else this.inputs.push(eventInput(decodeEvent(fields, place), place, this.objects, this.#recording !== undefined));
  }

  #header(fields: Fields, place: Place): void {
    const version = valueAt(fields, ['data', 'version']);
    if (typeof version === 'number' && version > RECORDING_VERSION) {
      throw place.error(
        `this recording has format version ${version}, and this hubfn reads up to ${RECORDING_VERSION}. Upgrade hubfn.`,
      );
    }
    const startedAt = decodeEvent(fields, place).event.time;
    if ((version !== 1 && version !== RECORDING_VERSION) || !startedAt) {
      throw place.error("a recording's header needs a time and data.version. Restore the line that hubfn wrote.");
    }
    this.end();
    this.#recording = { header: place, ready: false };
    const stated = valueAt(fields, ['data', 'tickSeconds']);
    const tickSeconds = typeof stated === 'number' && stated > 0 ? stated : undefined;
    const named = valueAt(fields, ['data', 'functions']);
    const functions = Array.isArray(named) ? named.map(String) : undefined;
    const [series, number] = ['series', 'part'].map((field) => valueAt(fields, ['data', field]));
    const part = typeof series === 'string' && typeof number === 'number' ? { series, number } : undefined;
    this.inputs.push({ type: 'recording', origin: place, startedAt, tickSeconds, functions, part });
  }

  #recorded({ type, data }: Fields, place: Place): void {
    if (!this.#recording) throw place.error("this is part of a recording. Put the recording's first line before it.");
    if (type === RECORDING_STATE) {
      const object = this.objects.read(data, place.at('data'), { recorded: true });
      this.inputs.push({ type: 'state', origin: place, object });
    } else if (type === RECORDING_READY) {
      this.#recording.ready = true;
    } else if (type === RECORDING_GAP) {
      const kind = String(valueAt(data, ['kind']));
      this.warnings.add(place, `the recorder lost its watch on ${kind}. Only the net changes follow.`);
    }
  }
}

// An event has the extensions `kind` and `apiversion`, but never `apiVersion`.
function isCloudEvent(value: Fields): boolean {
  return 'specversion' in value || (!('apiVersion' in value) && 'source' in value && 'type' in value);
}

// A custom kind may be called AccessList, but then it has a name.
function isList(value: Fields): value is Fields & { kind: string } {
  const { kind } = value;
  if (typeof kind !== 'string' || !kind.endsWith('List')) return false;
  return 'items' in value && (kind === 'List' || !valueAt(value, ['metadata', 'name']));
}
