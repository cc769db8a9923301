import type { IncomingHttpHeaders } from 'node:http';
import { CloudEvent, HTTP, ValidationError } from 'cloudevents';
import type { EventVerb } from '../api/declaration.js';
import { asError } from '../support/errors.js';
import { type Fields, isRecord, valueAt } from '../kube/fields.js';
import { isDnsLabel, isObjectName } from '../kube/names.js';
import { refTo, versionOf } from '../kube/objects.js';
import type { ObjectRef } from '../kube/types.js';
import { type HubEvent, TICK_TYPE } from '../controller/events.js';

export const MAX_BATCH_EVENTS = 1000;
export const MAX_NESTING = 200;
/** For the attributes that are kept while an event waits. */
export const MAX_ATTRIBUTE_LENGTH = 512;

/** What was sent is not an event, or is more than one request may hold. */
export class BadEventError extends Error {
  override readonly name = 'BadEventError';

  constructor(
    message: string,
    readonly status: 400 | 413 = 400,
  ) {
    super(message);
  }
}

export interface Decoded {
  readonly cloudEvent: CloudEvent<unknown>;
  readonly event: HubEvent;
}

/** Decodes a request in binary, structured or batch mode. */
export function decodeHttp(headers: IncomingHttpHeaders, body: string): Decoded[] {
  const type = mediaType(headers['content-type']);
  if (type === 'application/cloudevents+json') return [decodeStructured(parseJson(body))];
  if (type === 'application/cloudevents-batch+json') return decodeBatch(parseJson(body));
  if (type.startsWith('application/cloudevents')) throw new BadEventError('only the JSON event format is supported');
  return [decodeBinary(headers, body)];
}

/** Decodes one event in the CloudEvents JSON format. */
export function decodeStructured(json: unknown): Decoded {
  if (!isRecord(json)) throw new BadEventError('an event must be a JSON object');
  const { data, data_base64: encoded, ...rest } = json;
  const attributes = Object.fromEntries(Object.entries(rest).filter(([, value]) => value !== null));
  if (typeof attributes.time === 'string') attributes.time = withoutLeapSecond(attributes.time);
  if (typeof encoded !== 'string') return decode(attributes, () => new CloudEvent({ ...attributes, data }, false));

  // The SDK would hand back four bytes per byte.
  const decoded = parseData(attributes.datacontenttype, Buffer.from(encoded, 'base64').toString());
  return decode(attributes, () => new CloudEvent({ ...attributes, data: decoded }, false));
}

function decodeBatch(json: unknown): Decoded[] {
  if (!Array.isArray(json)) throw new BadEventError('a batch must be a JSON array');
  if (json.length > MAX_BATCH_EVENTS) throw new BadEventError(`a batch holds at most ${MAX_BATCH_EVENTS} events`, 413);
  return json.map(decodeStructured);
}

function decodeBinary(headers: IncomingHttpHeaders, body: string): Decoded {
  if ('ce-datacontenttype' in headers) throw new BadEventError('use Content-Type, not ce-datacontenttype');
  const own = Object.entries(headers)
    .filter(([name]) => name.startsWith('ce-'))
    .map(([name, value]) => [name, headerValue(name, String(value))] as const);
  if (own.length === 0) throw new BadEventError('not a CloudEvent: no ce- headers and no CloudEvents content type');

  const datacontenttype = headers['content-type'];
  const data = parseData(datacontenttype, body);
  const attributes = Object.fromEntries(own.map(([name, value]) => [name.slice('ce-'.length), value]));
  // The SDK parses bodies only for some spellings of a content type, so it is given the headers alone.
  return decode(attributes, () => {
    const bare = HTTP.toEvent({ headers: Object.fromEntries(own), body: undefined }) as CloudEvent<unknown>;
    return bare.cloneWith({ datacontenttype, data }, false);
  });
}

// The SDK invents an id, a version and a time where they are missing or wrong, so those are judged as they were sent.
function decode(sent: Fields, build: () => CloudEvent<unknown>): Decoded {
  for (const name of ['specversion', 'id', 'source', 'type']) {
    if (typeof sent[name] !== 'string' || sent[name] === '') throw new BadEventError(`attribute ${name} is required`);
  }
  if (sent.specversion !== '1.0') throw new BadEventError('attribute specversion must be "1.0"');
  const time = sent.time === undefined ? undefined : parseTime(sent.time);

  const cloudEvent = validated(build);
  return { cloudEvent, event: interpret(cloudEvent, time) };
}

function validated(build: () => CloudEvent<unknown>): CloudEvent<unknown> {
  try {
    const cloudEvent = build();
    cloudEvent.validate();
    return cloudEvent;
  } catch (error) {
    const [first] = error instanceof ValidationError ? (error.errors ?? []) : [];
    const detail = isRecord(first) ? `${String(first.instancePath).slice(1)} ${String(first.message)}` : undefined;
    throw new BadEventError(`not a valid CloudEvent: ${detail ?? asError(error).message.split('\n', 1).join()}`);
  }
}

function interpret(cloudEvent: CloudEvent<unknown>, time: Date | undefined): HubEvent {
  const { type } = cloudEvent;
  const id = short('attribute id', cloudEvent.id);
  const verb = /^dev\.knative\.apiserver\.(?:ref|resource)\.(add|update|delete)$/.exec(type)?.[1];
  if (!verb) return { type: type === TICK_TYPE ? 'tick' : 'other', id, time };
  const version = versionOf(cloudEvent.resourceversion);
  return { type: 'object', id, time, verb: verb as EventVerb, ref: refIn(cloudEvent), ...(version && { version }) };
}

// Triggers route by the attributes, so they decide. The data only fills in what a hand-written event leaves out.
function refIn({ data, ...attributes }: CloudEvent<unknown>): ObjectRef {
  const part = (name: string): string => {
    const value = attributes[name.toLowerCase()] ?? valueAt(data, ['metadata', name]) ?? valueAt(data, [name]) ?? '';
    if (typeof value !== 'string') throw new BadEventError(`the object's ${name} must be a string`);
    if (value === '' && name !== 'namespace') throw new BadEventError(`the event does not give its object's ${name}`);
    return short(`the object's ${name}`, value);
  };
  const [kind, name, namespace, apiVersion] = [part('kind'), part('name'), part('namespace'), part('apiVersion')];

  if (!isObjectName(name)) throw new BadEventError("the object's name is not a valid Kubernetes name");
  if (namespace && !isDnsLabel(namespace)) throw new BadEventError("the object's namespace is not a valid name");
  return refTo({ apiVersion, kind }, { namespace, name });
}

function short(what: string, text: string): string {
  if (text.length <= MAX_ATTRIBUTE_LENGTH) return text;
  throw new BadEventError(`${what} is longer than ${MAX_ATTRIBUTE_LENGTH} characters`);
}

// RFC 3339 allows one. A Date has none, so it counts as the second before.
function withoutLeapSecond(time: string): string {
  return time.replace(/(T\d\d:\d\d):60/i, '$1:59');
}

function parseTime(sent: unknown): Date {
  const time = new Date(typeof sent === 'string' && /^\d{4}-\d\d-\d\dT.+(Z|[+-]\d\d:\d\d)$/i.test(sent) ? sent : NaN);
  if (Number.isNaN(time.getTime())) throw new BadEventError('attribute time must be like 2030-01-01T12:00:00Z');
  return time;
}

function parseData(contentType: unknown, text: string): unknown {
  if (text.trim() === '') return undefined;
  return /[/+]json$/.test(mediaType(contentType)) ? parseJson(text) : text;
}

function parseJson(text: string): unknown {
  if (nestsTooDeep(text)) throw new BadEventError(`the JSON nests deeper than ${MAX_NESTING} levels`);
  try {
    return JSON.parse(text.replace(/^\uFEFF/, ''));
  } catch {
    throw new BadEventError('the body is not valid JSON');
  }
}

// Counted on the text, before a parser has built a million nested arrays.
function nestsTooDeep(json: string): boolean {
  let depth = 0;
  let quoted = false;
  for (let i = 0; i < json.length && depth <= MAX_NESTING; i++) {
    const character = json[i];
    if (character === '"') quoted = !quoted;
    else if (quoted) i += character === '\\' ? 1 : 0;
    else if (character === '{' || character === '[') depth++;
    else if (character === '}' || character === ']') depth--;
  }
  return depth > MAX_NESTING;
}

function mediaType(contentType: unknown): string {
  return typeof contentType === 'string' ? contentType.replace(/;.*/s, '').trim().toLowerCase() : '';
}

/** As the HTTP binding has it: quotes come off first, and then one round of percent-encoding. */
function headerValue(name: string, sent: string): string {
  const unquoted = /^"(.*)"$/s.exec(sent)?.[1]?.replace(/\\(.)/gs, '$1') ?? sent;
  const value = unquoted.replace(/(?:%[\da-f]{2})+/gi, percentDecoded);
  if (name === 'ce-time') return withoutLeapSecond(value);
  // Knative encodes nothing, so in a URI that it sends, an escape may be the URI's own.
  const isUri = name === 'ce-source' || name === 'ce-dataschema';
  return isUri
    ? value.replace(/[^!#$&-;=?-[\]_a-z~%]+|%(?![\da-f]{2})/gi, (text) =>
        encodeURIComponent(Buffer.from(text).toString()),
      )
    : value;
}

// For the same reason, what is not UTF-8 is taken as it is.
function percentDecoded(escapes: string): string {
  try {
    return decodeURIComponent(escapes);
  } catch {
    return escapes;
  }
}
