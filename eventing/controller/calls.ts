import type { HubFunction } from '../api/function.js';
import type { FetchOptions, Host, Http, HttpResponse } from '../api/http.js';
import { TerminalError } from '../support/errors.js';
import { refuseUnknown } from '../support/options.js';

export interface HttpRequest {
  readonly method: string;
  readonly url: string;
  /** By their names in lower case. The credential is not among them. */
  readonly headers: Readonly<Record<string, string>>;
  readonly body?: string;
}

export type HttpAnswer = Pick<HttpResponse, 'status' | 'headers' | 'text'>;

/** Gives nothing where no call may be made. */
export type Ask = (request: HttpRequest, host: Host) => Promise<HttpAnswer> | undefined;

/** What one pass of a plan asks of its hosts. */
export class Calls {
  readonly http: Http = { fetch: (url, options) => this.#fetch(url, options) };
  /** The first request that could not be made. Whatever the plan makes of that is void. */
  withheld?: HttpRequest;

  constructor(
    private readonly fn: HubFunction,
    private readonly ask?: Ask,
  ) {}

  async #fetch(url: string | URL, options: FetchOptions = {}): Promise<HttpResponse> {
    const request = requestOf(url, options);
    const host = hostOf(request, this.fn.hosts);
    if (!host) {
      const { origin } = new URL(request.url);
      throw new TerminalError(`${this.fn.name} may not call ${origin}. Add { url: '${origin}' } to its hosts.`);
    }
    const answer = await this.ask?.(request, host);
    if (answer) return { ...answer, ok: answer.status >= 200 && answer.status < 300, json: jsonIn(answer.text) };
    this.withheld ??= request;
    throw new Error(`${describeRequest(request)} is not made here`);
  }
}

export function hostOf({ url }: HttpRequest, hosts: readonly Host[]): Host | undefined {
  const { origin, protocol } = new URL(url);
  // A blob: URL takes the origin of the one within it.
  return hosts.find((host) => host.url === origin && host.url.startsWith(protocol));
}

/** Without the query, where keys and tokens tend to be. */
export function describeRequest({ method, url }: HttpRequest): string {
  const { origin, pathname } = new URL(url);
  return `${method} ${origin}${pathname}`;
}

function requestOf(address: string | URL, options: FetchOptions): HttpRequest {
  refuseUnknown(options, ['method', 'headers', 'body', 'json'], 'http.fetch');
  const url = URL.canParse(String(address)) ? new URL(address) : undefined;
  if (!url || url.username || url.password) {
    throw new TerminalError('http.fetch needs a whole URL with no password in it, such as https://example.com/path.');
  }
  const isJson = options.json !== undefined;
  if (isJson && options.body !== undefined) throw new TerminalError('http.fetch takes a body or json, not both.');
  const body = isJson ? JSON.stringify(options.json) : options.body;
  const named = Object.entries(options.headers ?? {}).map(([name, value]) => [name.toLowerCase(), value] as const);
  return {
    method: options.method?.toUpperCase() ?? (body === undefined ? 'GET' : 'POST'),
    url: url.href,
    headers: { ...(isJson && { 'content-type': 'application/json' }), ...Object.fromEntries(named) },
    ...(body !== undefined && { body }),
  };
}

function jsonIn(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
