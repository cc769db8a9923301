import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { CloudEvent } from 'cloudevents';
import { asError } from '../../support/errors.js';
import { describe, refOf, sameKind } from '../../kube/objects.js';
import { defineKind } from '../../kube/schema.js';
import type { Kind } from '../../kube/types.js';
import { type Redact, redactText } from '../../redaction/redact.js';
import { toCloudEvent } from '../../controller/events.js';
import type { Input } from '../input/types.js';
import { counted, type Printer } from '../report/printer.js';

export interface SendOptions {
  readonly url: URL;
  readonly kinds: readonly Kind[];
  readonly printer: Printer;
  readonly firstBackoffMs?: number;
}

interface Answer {
  /** 0 if none came. */
  readonly status: number;
  readonly text: string;
  readonly retryAfterMs?: number;
}

const SOURCE = 'hubfn/replay';
const ATTEMPTS = 5;
const LONGEST_WAIT_MS = 30_000;
// A function answers when its work is done, and a sweep may take minutes.
const TIMEOUT_MS = 300_000;

/** Posts the inputs as CloudEvents, one at a time and in order. Says whether all were taken. */
export async function sendAll(inputs: readonly Input[], options: SendOptions): Promise<boolean> {
  const { printer, kinds } = options;
  const letters = inputs.flatMap((input) => letterFor(input, kinds) ?? []);
  let [sent, taken] = [0, 0];
  for (const { title, origin, cloudEvent } of letters) {
    const { status, text, attempts } = await deliver(requestFor(cloudEvent, printer.redact), options);
    const ok = status >= 200 && status < 300;
    const outcome = [status || 'no answer', attempts > 1 ? `after ${attempts} attempts` : []].flat().join(' ');
    printer.line(0, [ok ? 'green' : 'red', outcome], title, ['dim', `(${origin.file}:${origin.line})`]);
    if (!ok && text) printer.line(1, text);
    sent++;
    if (ok) taken++;
    // The rest would each wait out the same retries.
    if (status === 0) break;
  }

  const rest = sent < letters.length ? ` ${letters.length - sent} not sent.` : '';
  printer.line(0, ['bold', `${taken} of ${counted(letters.length, 'event')} taken.${rest}`]);
  return taken === letters.length;
}

function letterFor(input: Input, kinds: readonly Kind[]) {
  const { origin } = input;
  if (input.type === 'event') {
    const { event, cloudEvent } = input;
    return {
      origin,
      cloudEvent,
      title: event.type === 'object' ? `${event.verb} ${describe(event.ref)}` : cloudEvent.type,
    };
  }
  if (input.type !== 'manifest' && input.type !== 'watch') return undefined;

  const ref = refOf(input.object);
  const verb = input.type === 'watch' ? input.verb : 'update';
  // The plural only goes into the subject, by which nothing is routed.
  const kind =
    kinds.find((known) => sameKind(known, ref)) ??
    defineKind({
      apiVersion: ref.apiVersion,
      kind: ref.kind,
      plural: `${ref.kind.toLowerCase()}s`,
      namespaced: ref.namespace !== undefined,
    });
  const cloudEvent = toCloudEvent({ type: 'object', id: randomUUID(), verb, ref }, kind, SOURCE);
  return { origin, cloudEvent, title: `${verb} ${describe(ref)}` };
}

/** Binary mode, as Knative sends. What it added to a dead letter is about the last delivery, and is left out. */
function requestFor(
  { data, data_base64, datacontenttype, ...attributes }: CloudEvent<unknown>,
  redact: Redact,
): RequestInit {
  const headers = Object.entries(attributes)
    .filter(([name, value]) => value !== undefined && !name.startsWith('knativeerror'))
    .map(([name, value]): [string, string] => [`ce-${name}`, percentEncoded(redactText(String(value)))]);
  if (data === undefined || data === null) return { headers };

  const type = datacontenttype ?? 'application/json';
  const plain = typeof data === 'string' && !type.includes('json');
  return { headers: [...headers, ['content-type', type]], body: plain ? redact(data) : JSON.stringify(redact(data)) };
}

function percentEncoded(text: string): string {
  return text.replace(/[^!#$&-~]+/g, (run) => Buffer.from(run).toString('hex').toUpperCase().replace(/../g, '%$&'));
}

async function deliver(request: RequestInit, options: SendOptions): Promise<Answer & { attempts: number }> {
  const { url, firstBackoffMs = 200 } = options;
  for (let attempts = 1; ; attempts++) {
    const answer = await post(url, request);
    // What a Broker would retry.
    const passing = [0, 404, 408, 409, 429].includes(answer.status) || answer.status >= 500;
    if (!passing || attempts === ATTEMPTS) return { ...answer, attempts };
    await sleep(Math.min(answer.retryAfterMs ?? firstBackoffMs * 2 ** (attempts - 1), LONGEST_WAIT_MS));
  }
}

async function post(url: URL, request: RequestInit): Promise<Answer> {
  try {
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    // Events go where the user said, and nowhere else.
    const response = await fetch(url, { ...request, method: 'POST', redirect: 'manual', signal });
    const retryAfter = response.headers.get('retry-after') ?? '';
    return {
      status: response.status,
      text: redactText((await response.text()).trim()).slice(0, 700),
      retryAfterMs: /^\d+$/.test(retryAfter) ? Number(retryAfter) * 1000 : undefined,
    };
  } catch (error) {
    const { cause = error } = asError(error);
    return { status: 0, text: `cannot reach ${url.origin}: ${asError(cause).message || 'connection failed'}` };
  }
}
