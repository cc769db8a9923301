import type { Credential, Host } from '../api/http.js';
import { describeRequest, hostOf, type HttpAnswer, type HttpRequest } from '../controller/calls.js';
import { Secret } from '../kube/kinds.js';
import type { Reader } from '../kube/types.js';
import { REDACTED } from '../redaction/redact.js';
import { asError, isTerminal, TerminalError } from '../support/errors.js';

const REDIRECTS = [301, 302, 303, 307, 308];
const MAX_REDIRECTS = 5;
const MAX_ANSWER_BYTES = 1024 * 1024;

/** Makes a plan's request. Each hop must be to a declared host, and gets that host's credential and no other's. */
export async function callHost(first: HttpRequest, hosts: readonly Host[], hub: Reader): Promise<HttpAnswer> {
  const seconds = hostOf(first, hosts)?.timeoutSeconds ?? 0;
  const signal = AbortSignal.timeout(Math.ceil(seconds * 1000));
  const secrets: string[] = [];
  // A server may repeat what it was sent, and a plan may write or log what it is answered.
  const hidden = (text: string) => secrets.reduce((rest, secret) => rest.replaceAll(secret, REDACTED), text);

  try {
    for (let [request, hops] = [first, 0]; hops <= MAX_REDIRECTS; hops++) {
      const host = hostOf(request, hosts);
      if (!host) throw new TerminalError(`it leads to ${new URL(request.url).origin}, which is not among the hosts`);
      const headers = { ...request.headers };
      if (host.credential) {
        const [{ header }, secret] = [host.credential, await secretOf(host.credential, hub)];
        headers[header?.toLowerCase() ?? 'authorization'] = header ? secret : `Bearer ${secret}`;
        secrets.push(...spellingsOf(secret));
      }

      const response = await fetch(request.url, { ...request, headers, signal, redirect: 'manual' });
      const { status } = response;
      const location = REDIRECTS.includes(status) && response.headers.get('location');
      if (!location) {
        const shown = [...response.headers].map(([name, value]) => [name, hidden(value)] as const);
        return { status, headers: Object.fromEntries(shown), text: hidden(await textOf(response)) };
      }
      await response.body?.cancel();
      request = redirected(request, status, new URL(location, request.url));
    }
    throw new TerminalError(`it is redirected more than ${MAX_REDIRECTS} times`);
  } catch (error) {
    // The cause is not kept, since it may quote a header.
    const why = signal.aborted ? `no answer within ${seconds} s` : asError(asError(error).cause ?? error).message;
    const Failure = isTerminal(error) ? TerminalError : Error;
    throw new Failure(hidden(`${describeRequest(first)} failed: ${why || 'the connection failed'}`));
  }
}

// Read for each call, so that a rotated credential is used at once.
async function secretOf({ namespace, name, key }: Credential, hub: Reader): Promise<string> {
  const encoded = (await hub.get(Secret, { namespace, name }))?.data?.[key];
  // A Secret made from a file ends in a newline.
  const value = Buffer.from(encoded ?? '', 'base64')
    .toString()
    .trim();
  if (/^[\x20-\x7e]+$/.test(value)) return value;
  const fault = value ? 'is not one line of ASCII' : 'is missing';
  throw new TerminalError(`its credential, key ${key} of Secret ${namespace}/${name}, ${fault}`);
}

/** As it is, within JSON and within a URL. Of `Basic abc`, also `abc`. */
function spellingsOf(secret: string): string[] {
  return [secret, secret.replace(/^\w+ /, '')].flatMap((text) => {
    const inJson = JSON.stringify(text).slice(1, -1);
    return [text, inJson, inJson.replaceAll('/', '\\/'), encodeURIComponent(text)];
  });
}

// As the Fetch standard has it, but that none of the plan's headers, which may hold a key, go to another host.
function redirected(request: HttpRequest, status: number, to: URL): HttpRequest {
  const { 'content-type': type, ...others } = request.headers;
  const headers = to.origin === new URL(request.url).origin ? others : {};
  const becomesGet = status === 303 ? request.method !== 'HEAD' : status < 303 && request.method === 'POST';
  if (becomesGet) return { method: 'GET', url: to.href, headers };
  return { ...request, url: to.href, headers: { ...headers, ...(type && { 'content-type': type }) } };
}

async function textOf({ body }: Response): Promise<string> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of (body ?? []) as AsyncIterable<Uint8Array>) {
    if ((size += chunk.length) > MAX_ANSWER_BYTES) throw new TerminalError('its answer is longer than 1 MiB');
    chunks.push(chunk);
  }
  return new TextDecoder().decode(Buffer.concat(chunks));
}
