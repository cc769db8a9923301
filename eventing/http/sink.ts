import * as http from 'node:http';
import * as https from 'node:https';
import { setTimeout as sleep } from 'node:timers/promises';
import type { CloudEvent } from 'cloudevents';
import { asError } from '../support/errors.js';

export interface SinkOptions {
  /** Attributes to set on every event, as K_CE_OVERRIDES asks. */
  readonly extensions?: Readonly<Record<string, string>>;
  /** PEM certificates to trust instead of the usual ones, as K_CA_CERTS gives them. */
  readonly ca?: string;
  readonly timeoutSeconds?: number;
  /** The pause before each retry, unless the sink asks for another. */
  readonly retrySeconds?: readonly number[];
}

/** An event's attributes and its data. */
export type Outgoing = Pick<CloudEvent<unknown>, 'data' | 'datacontenttype'> & Readonly<Record<string, unknown>>;

interface Answer {
  /** 0 if none came. */
  readonly status: number;
  /** The start of its body, or why none came. */
  readonly text: string;
  readonly retryAfterSeconds?: number;
}

/** The last answer to an event. */
export interface Delivery extends Answer {
  readonly taken: boolean;
  readonly attempts: number;
}

/** Why an event was not delivered, and whether the sink might have taken it at another time. */
export interface Failure {
  readonly reason: string;
  readonly passing: boolean;
}

const LONGEST_PAUSE_SECONDS = 30;
const MAX_TEXT_LENGTH = 8192;

/** Posts CloudEvents to one URL in binary mode, with a timeout and retries. It follows no redirect. */
export class Sink {
  readonly #agent: http.Agent;
  readonly #closed = new AbortController();

  constructor(
    private readonly url: URL,
    private readonly options: SinkOptions = {},
  ) {
    const { ca } = options;
    this.#agent = this.#secure ? new https.Agent({ keepAlive: true, ca }) : new http.Agent({ keepAlive: true });
  }

  get closed(): boolean {
    return this.#closed.signal.aborted;
  }

  async deliver(event: Outgoing): Promise<Delivery> {
    const { retrySeconds = [0.2, 0.5, 1, 2, 4] } = this.options;
    for (let attempts = 1; ; attempts++) {
      const answer = await this.#post(event).catch((error: unknown): Answer => {
        return { status: 0, text: asError(error).message || 'the connection failed' };
      });
      const { status, retryAfterSeconds } = answer;
      const pause = retrySeconds[attempts - 1];
      if (!isPassing(status) || pause === undefined || this.closed) {
        return { ...answer, attempts, taken: status >= 200 && status < 300 };
      }
      const ms = Math.min(retryAfterSeconds ?? pause, LONGEST_PAUSE_SECONDS) * 1000;
      await sleep(ms, undefined, { signal: this.#closed.signal }).catch(() => undefined);
    }
  }

  /** As `deliver`, for a caller who cares only about what went wrong. */
  async send(event: Outgoing): Promise<Failure | undefined> {
    const { taken, status, text } = await this.deliver(event);
    return taken ? undefined : { reason: status ? `the sink answered ${status}` : text, passing: isPassing(status) };
  }

  /** Breaks off the requests in flight, and makes no more. */
  close(): void {
    this.#closed.abort();
    this.#agent.destroy();
  }

  get #secure(): boolean {
    return this.url.protocol === 'https:';
  }

  #post(event: Outgoing): Promise<Answer> {
    const { extensions = {}, timeoutSeconds = 30 } = this.options;
    return new Promise((resolve, reject) => {
      if (this.closed) throw new Error('the watcher stopped first');
      const options = { method: 'POST', agent: this.#agent, headers: headersOf({ ...event, ...extensions }) };
      const request = (this.#secure ? https : http).request(this.url, options, (response) => {
        resolve(answerIn(response));
      });
      const giveUp = () => request.destroy(new Error(`no answer within ${timeoutSeconds} s`));
      const timer = setTimeout(giveUp, timeoutSeconds * 1000);
      request.on('close', () => clearTimeout(timer)).on('error', reject);
      request.end(bodyOf(event));
    });
  }
}

/** What Knative retries. */
function isPassing(status: number): boolean {
  return status >= 500 || [0, 404, 408, 409, 429].includes(status);
}

// The status stands, even if the body is cut off.
function answerIn(response: http.IncomingMessage): Promise<Answer> {
  const { statusCode: status = 0, headers } = response;
  const retryAfterSeconds = /^\d+$/.test(headers['retry-after'] ?? '') ? Number(headers['retry-after']) : undefined;
  let text = '';
  return new Promise((resolve) => {
    const finish = () => resolve({ status, text, retryAfterSeconds });
    response.setEncoding('utf8').on('data', (chunk: string) => (text = (text + chunk).slice(0, MAX_TEXT_LENGTH)));
    response.on('error', finish).on('close', finish);
  });
}

// The SDK's own encoder leaves values as they are, but a header cannot carry all that the name of an RBAC object can.
function headersOf({ data, data_base64, datacontenttype, ...attributes }: Outgoing): Record<string, string> {
  const encoded = (value: unknown) => String(value).replace(/[^!#$&-~]+/g, percentEncoded);
  const present = Object.entries(attributes).filter(([, value]) => value !== undefined);
  return {
    ...Object.fromEntries(present.map(([name, value]) => [`ce-${name}`, encoded(value)])),
    ...(data !== undefined && data !== null && { 'content-type': datacontenttype ?? 'application/json' }),
  };
}

function percentEncoded(text: string): string {
  return Buffer.from(text).toString('hex').toUpperCase().replace(/../g, '%$&');
}

function bodyOf({ data, datacontenttype = 'application/json' }: Outgoing): string | undefined {
  if (data === undefined || data === null) return undefined;
  return typeof data === 'string' && !datacontenttype.includes('json') ? data : JSON.stringify(data);
}
