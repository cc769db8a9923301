import { type IncomingMessage, request as httpRequest } from 'node:http';
import { request as httpsRequest } from 'node:https';
import { setTimeout as sleep } from 'node:timers/promises';
import { gunzipSync } from 'node:zlib';
import pLimit, { type LimitFunction } from 'p-limit';
import { asError } from '../../support/errors.js';
import type { Credentials } from './credentials.js';
import { ApiError, isStale, isExpired, isTransient } from '../errors.js';
import { isRecord } from '../fields.js';
import { ServerClock } from './server-clock.js';

export interface ApiRequest {
  readonly method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  readonly path: string;
  readonly accept?: string;
  /** The server then compresses an answer above 128 KiB. */
  readonly gzip?: boolean;
  readonly body?: unknown;
  /** Called when the request has had its wait for a free connection, and is about to go. */
  readonly onTurn?: () => void;
}

export interface TransportOptions {
  /** Requests in flight at once, watches aside. */
  readonly concurrency?: number;
  readonly timeoutSeconds?: number;
  readonly attempts?: number;
}

/** Enough for the API server and etcd to work in batches. That makes each request cheaper. */
export const DEFAULT_CONCURRENCY = 64;

const FIRST_BACKOFF_MS = 100;
// Past this, waiting is better left to the sender of the event.
const LONGEST_WAIT_MS = 10_000;

/** JSON over HTTP to one API server, with bounded concurrency, timeouts and retries. */
export class Transport {
  readonly clock = new ServerClock();
  readonly #credentials: Credentials;
  readonly #limit: LimitFunction;
  readonly #timeoutMs: number;
  readonly #attempts: number;
  #closed = false;

  constructor(
    credentials: Credentials,
    { concurrency = DEFAULT_CONCURRENCY, timeoutSeconds = 30, attempts = 4 }: TransportOptions = {},
  ) {
    this.#credentials = credentials;
    this.#limit = pLimit(concurrency);
    this.#timeoutMs = timeoutSeconds * 1000;
    this.#attempts = attempts;
  }

  /** Writes are retried too: their preconditions turn a repeat into a harmless conflict. */
  async send(request: ApiRequest): Promise<unknown> {
    for (let attempt = 1; ; attempt++) {
      try {
        return await this.#limit(() => this.#exchange(request));
      } catch (error) {
        const waitMs = attempt < this.#attempts && !this.#closed ? waitBeforeRetry(error, attempt) : undefined;
        if (waitMs === undefined) throw error;
        await sleep(waitMs);
      }
    }
  }

  /** Yields the JSON lines of a long response. It fails if the server says nothing for `silenceMs`. */
  async *stream(request: ApiRequest, silenceMs: number, signal: AbortSignal): AsyncGenerator {
    const deadline: Deadline = { ms: this.#timeoutMs };
    try {
      const response = await this.#open(request, deadline, signal);
      clearTimeout(deadline.timer);
      deadline.timer = setTimeout(() => response.destroy(new Error('the stream went silent')), silenceMs);
      let partial = '';
      for await (const chunk of response.setEncoding('utf8') as AsyncIterable<string>) {
        deadline.timer.refresh();
        const lines = (partial + chunk).split('\n');
        partial = lines.pop() ?? '';
        yield* lines.filter((line) => line.trim() !== '').map(parseJson);
      }
    } catch (error) {
      throw unreachable(error, request);
    } finally {
      clearTimeout(deadline.timer);
    }
  }

  /** Ends the requests in flight, and fails all later ones. */
  close(): void {
    this.#closed = true;
    this.#credentials.close();
  }

  async #exchange(request: ApiRequest): Promise<unknown> {
    request.onTurn?.();
    const deadline: Deadline = { ms: this.#timeoutMs };
    try {
      return parseJson(await readText(await this.#open(request, deadline), request.gzip));
    } catch (error) {
      throw unreachable(error, request);
    } finally {
      clearTimeout(deadline.timer);
    }
  }

  async #open({ method, path, accept, gzip, body }: ApiRequest, deadline: Deadline, signal?: AbortSignal) {
    const connection = await this.#credentials.current();
    const { server, agent, auth, headers } = connection;
    if (this.#closed) throw new Error('the client is closed');
    const payload = body === undefined ? undefined : JSON.stringify(body);
    const sentAt = Date.now();
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      const outgoing = (server.protocol === 'http:' ? httpRequest : httpsRequest)({
        host: server.hostname.replace(/^\[|\]$/g, ''),
        port: server.port,
        path: server.pathname.replace(/\/$/, '') + path,
        headers: {
          ...headers,
          'user-agent': 'hubfn',
          accept: accept ?? 'application/json',
          ...(gzip && { 'accept-encoding': 'gzip' }),
          ...describeBody(method, payload),
        },
        method,
        agent,
        auth,
        signal,
      });
      deadline.timer = setTimeout(() => {
        const timeout = new Error(`no answer within ${deadline.ms / 1000} s`);
        reject(timeout);
        outgoing.destroy(timeout);
      }, deadline.ms);
      outgoing.on('response', resolve).on('error', reject).end(payload);
    });

    const status = response.statusCode ?? 0;
    // A 5xx may be a load balancer's, with a clock of its own.
    if (status < 500) this.clock.observe(response.headers.date, sentAt);
    if (status < 300) return response;
    if (status === 401) this.#credentials.forget(connection);
    const text = await readText(response);
    // A load balancer's own 404 must not pass for an absent object or a missing CRD.
    if (status === 404 && !isApiServerNotFound(text)) throw new Error('something in front of it answered 404');
    throw new Refusal(status, text, response.headers['retry-after']);
  }
}

/** The caller of `#open` owns the timer, since its deadline also covers the response's body. */
interface Deadline {
  readonly ms: number;
  timer?: NodeJS.Timeout;
}

/** An answer of 300 or above, with what its Status body says. */
export class Refusal extends ApiError {
  /** The object that the server says it is about. A 404 without one means that the path itself is not served. */
  readonly details: { readonly kind?: unknown; readonly name?: unknown };
  readonly retryAfterMs: number | undefined;

  constructor(status: number, body: string, retryAfter?: string) {
    const { reason, message, details } = parseStatus(body);
    const said = typeof message === 'string' ? message : `the API server answered ${status}`;
    super(status, typeof reason === 'string' ? reason : '', said);
    this.details = isRecord(details) ? details : {};
    this.retryAfterMs = retryAfter === undefined ? undefined : millisecondsUntil(retryAfter);
  }
}

function waitBeforeRetry(error: unknown, attempt: number): number | undefined {
  if (!isTransient(error) || isStale(error) || isExpired(error)) return undefined;
  const backoff = FIRST_BACKOFF_MS * 2 ** (attempt - 1) * (1 + Math.random());
  const waitMs = (error instanceof Refusal ? error.retryAfterMs : undefined) ?? backoff;
  return waitMs <= LONGEST_WAIT_MS ? waitMs : undefined;
}

// Retry-After holds seconds or an HTTP date.
function millisecondsUntil(retryAfter: string): number | undefined {
  const ms = /^\d+$/.test(retryAfter) ? Number(retryAfter) * 1000 : Date.parse(retryAfter) - Date.now();
  return Number.isNaN(ms) ? undefined : Math.max(0, ms);
}

function describeBody(method: ApiRequest['method'], payload: string | undefined): Record<string, string | number> {
  if (payload === undefined) return {};
  const type = method === 'PATCH' ? 'application/merge-patch+json' : 'application/json';
  return { 'content-type': type, 'content-length': Buffer.byteLength(payload) };
}

async function readText(response: IncomingMessage, gzip = false): Promise<string> {
  const bytes = await new Promise<Buffer>((resolve, reject) => {
    const chunks: Buffer[] = [];
    response
      .on('data', (chunk: Buffer) => chunks.push(chunk))
      .on('end', () => resolve(Buffer.concat(chunks)))
      .on('error', reject);
  });
  return (gzip && response.headers['content-encoding'] === 'gzip' ? gunzipSync(bytes) : bytes).toString();
}

// JSON.parse quotes its input when it fails, and the input may be a Secret.
function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (cause) {
    throw new Error('its answer is not JSON', { cause });
  }
}

function parseStatus(body: string): Record<string, unknown> {
  try {
    const status: unknown = JSON.parse(body);
    return isRecord(status) ? status : {};
  } catch {
    return {};
  }
}

function isApiServerNotFound(body: string): boolean {
  return parseStatus(body).kind === 'Status' || body.trim() === '404 page not found';
}

function unreachable(cause: unknown, { method, path }: ApiRequest): ApiError {
  if (cause instanceof ApiError) return cause;
  const { message, code = 'connection failed' } = asError(cause) as NodeJS.ErrnoException;
  const request = `${method} ${path.replace(/\?.*/, '')}`;
  return new ApiError(0, 'Unreachable', `cannot reach the API server: ${message || code} (${request})`, { cause });
}
