import type { IncomingHttpHeaders } from 'node:http';
import { type Fields, isRecord } from '../../kube/fields.js';
import { describe, objectId, refOf, refTo } from '../../kube/objects.js';
import { BadEventError, type Decoded, decodeHttp, decodeStructured } from '../../http/decode.js';
import { objectEventType } from '../../controller/events.js';
import type { ObjectReader } from './objects.js';
import { placeholderAdvice } from './placeholders.js';
import type { Place } from './source.js';
import type { Input } from './types.js';

/** Decodes an event in the CloudEvents JSON format, which may have been written as YAML. */
export function decodeEvent(fields: Fields, place: Place): Decoded {
  // Unquoted in YAML, `1.0` is a number, and so is many an id.
  const specversion = fields.specversion === 1 ? '1.0' : fields.specversion;
  const id = typeof fields.id === 'number' ? String(fields.id) : fields.id;
  try {
    return decodeStructured({ ...fields, specversion, id });
  } catch (error) {
    const { data, ...attributes } = fields;
    for (const [name, value] of Object.entries(attributes)) {
      const advice = placeholderAdvice(value);
      if (advice) throw place.at(name).error(`the event's ${name} ${advice}`);
    }
    throw badEvent(error, place);
  }
}

/** Decodes a captured HTTP request: `{ headers, body }`. */
export function decodeRequest(headers: Fields, body: unknown, place: Place): Decoded[] {
  // Go keeps each header as a list, under a capitalised name.
  const normal = Object.entries(headers).map(([name, value]) => [name.toLowerCase(), [value].flat().join(', ')]);
  const text = typeof body === 'string' ? body : body === undefined || body === null ? '' : JSON.stringify(body);
  try {
    return decodeHttp(Object.fromEntries(normal) as IncomingHttpHeaders, text);
  } catch (error) {
    throw badEvent(error, place);
  }
}

function badEvent(error: unknown, place: Place): unknown {
  return error instanceof BadEventError ? place.error(`this event cannot be read: ${error.message}.`) : error;
}

/** An event as an input: what it names and carries is checked as a manifest is. */
export function eventInput(decoded: Decoded, place: Place, objects: ObjectReader, recorded: boolean): Input {
  const { cloudEvent, event } = decoded;
  const input = { type: 'event', origin: place, cloudEvent, event } as const;
  if (event.type !== 'object') return input;

  const { ref, verb } = event;
  const { data } = cloudEvent;
  if (cloudEvent.type === objectEventType('resource', verb) && (verb !== 'delete' || hasMetadata(data))) {
    if (!hasMetadata(data)) {
      const advice = `Add it, or make the type ${objectEventType('ref', verb)}.`;
      throw place.error(`this event's data must be the whole ${describe(ref)}. ${advice}`);
    }
    const whole = { apiVersion: ref.apiVersion, kind: ref.kind, ...data };
    const object = objects.read(whole, place.at('data'), { recorded });
    const named = object.metadata.namespace === undefined ? { name: ref.name } : ref;
    if (objectId(ref, named) !== objectId(object, object.metadata)) {
      throw place.error(`this event is about ${describe(ref)}, but its data is ${describe(object)}. Make them agree.`);
    }
    return { ...input, event: { ...event, ref: refOf(object) }, object };
  }

  const advice = placeholderAdvice(ref.name);
  if (advice) throw place.error(`the event's name ${advice}`);
  const kind = objects.kindOf(ref, place);
  if (kind?.namespaced && !ref.namespace) {
    throw place.error(`this event does not give the namespace of ${describe(ref)}. Add the attribute namespace.`);
  }
  return kind?.namespaced === false ? { ...input, event: { ...event, ref: refTo(ref, { name: ref.name }) } } : input;
}

function hasMetadata(data: unknown): data is Fields {
  return isRecord(data) && 'metadata' in data;
}
