import { randomUUID } from 'node:crypto';
import type { CloudEvent } from 'cloudevents';
import { describe, refOf, sameKind } from '../../kube/objects.js';
import { defineKind } from '../../kube/schema.js';
import type { Kind } from '../../kube/types.js';
import { type Redact, redactText } from '../../redaction/redact.js';
import { toCloudEvent } from '../../controller/events.js';
import { type Outgoing, Sink } from '../../http/sink.js';
import type { Input } from '../input/types.js';
import { counted } from '../../support/text.js';
import type { Printer } from '../report/printer.js';

export interface SendOptions {
  readonly url: URL;
  readonly kinds: readonly Kind[];
  readonly printer: Printer;
}

const SOURCE = 'hubfn/replay';
// A function answers when its work is done, and a sweep may take minutes.
const PATIENCE = { timeoutSeconds: 300, retrySeconds: [0.2, 0.4, 0.8, 1.6] };

/** Posts the inputs as CloudEvents, one at a time and in order. Says whether all were taken. */
export async function sendAll(inputs: readonly Input[], options: SendOptions): Promise<boolean> {
  const { url, printer, kinds } = options;
  const sink = new Sink(url, PATIENCE);
  const letters = inputs.flatMap((input) => letterFor(input, kinds) ?? []);
  let [sent, taken] = [0, 0];
  for (const { title, origin, cloudEvent } of letters) {
    const { taken: ok, status, text, attempts } = await sink.deliver(outgoing(cloudEvent, printer.redact));
    const outcome = [status || 'no answer', attempts > 1 ? `after ${attempts} attempts` : []].flat().join(' ');
    printer.line(0, [ok ? 'green' : 'red', outcome], title, ['dim', `(${origin.file}:${origin.line})`]);
    if (status === 0) printer.line(1, `cannot reach ${url.origin}: ${text}`);
    else if (!ok && text.trim()) printer.line(1, redactText(text.trim()).slice(0, 700));
    sent++;
    if (ok) taken++;
    // The rest would each wait out the same retries.
    if (status === 0) break;
  }
  sink.close();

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

/** What Knative added to a dead letter is about the last delivery, and is left out. */
function outgoing({ data, ...attributes }: CloudEvent<unknown>, redact: Redact): Outgoing {
  const kept = Object.entries(attributes).filter(([name]) => !name.startsWith('knativeerror'));
  return { ...redact(Object.fromEntries(kept)), data: redact(data) };
}
