import * as http from 'node:http';
import * as https from 'node:https';
import { setTimeout as sleep } from 'node:timers/promises';
import { type CloudEvent, HTTP } from 'cloudevents';
import { asError } from '../support/errors.js';

export interface SinkOptions {
  /** Attributes to set on every event, as K_CE_OVERRIDES asks. */
  readonly extensions?: Readonly<Record<string, string>>;
  /** PEM certificates to trust instead of the usual ones, as K_CA_CERTS gives them. */
  readonly ca?: string;
  readonly timeoutSeconds?: number;
  /** The pause before each retry. */
  readonly retrySeconds?: readonly number[];
}

/** Why an event was not delivered, and whether the sink might have taken it at another time. */
export interface Failure {
  readonly reason: string;
  readonly passing: boolean;
}

// The answers that Knative retries, beside 5xx.
const PASSING_STATUSES = [404, 408, 409, 429];

/** Posts CloudEvents to one URL in binary mode, with a timeout and retries. */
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

  async send(event: CloudEvent<unknown>): Promise<Failure | undefined> {
    const { retrySeconds = [0.2, 0.5, 1, 2, 4] } = this.options;
    for (let attempt = 0; ; attempt++) {
      const failure = await this.#post(event).then(judge, (error: unknown) => ({
        reason: asError(error).message || 'the connection failed',
        passing: true,
      }));
      const pause = retrySeconds[attempt];
      if (!failure?.passing || pause === undefined || this.closed) return failure;
      await sleep(pause * 1000);
    }
  }

  /** Breaks off the requests in flight, and makes no more. */
  close(): void {
    this.#closed.abort();
    this.#agent.destroy();
  }

  get #secure(): boolean {
    return this.url.protocol === 'https:';
  }

  #post(event: CloudEvent<unknown>): Promise<number> {
    const { extensions = {}, timeoutSeconds = 30 } = this.options;
    return new Promise((resolve, reject) => {
      if (this.closed) throw new Error('the watcher stopped first');
      const options = { method: 'POST', agent: this.#agent, headers: headersOf(event, extensions) };
      const request = (this.#secure ? https : http).request(this.url, options, (response) => {
        resolve(response.on('error', reject).resume().statusCode ?? 0);
      });
      const giveUp = () => request.destroy(new Error(`no answer within ${timeoutSeconds} s`));
      const timer = setTimeout(giveUp, timeoutSeconds * 1000);
      request.on('close', () => clearTimeout(timer)).on('error', reject);
      request.end(event.data === undefined ? undefined : JSON.stringify(event.data));
    });
  }
}

function judge(status: number): Failure | undefined {
  if (status >= 200 && status < 300) return undefined;
  return { reason: `the sink answered ${status}`, passing: status >= 500 || PASSING_STATUSES.includes(status) };
}

function headersOf(event: CloudEvent<unknown>, extensions: Readonly<Record<string, string>>): Record<string, string> {
  const attributes = [
    ...Object.entries(HTTP.binary(event).headers).filter(([name]) => name.startsWith('ce-')),
    ...Object.entries(extensions).map(([name, value]) => [`ce-${name}`, value] as const),
  ];
  // The SDK leaves values as they are, but a header cannot carry all that the name of an RBAC object can.
  const encoded = (value: unknown) => String(value).replace(/[^\x20-\x7e]+/gu, encodeURIComponent);
  return {
    ...Object.fromEntries(attributes.map(([name, value]) => [name, encoded(value)])),
    ...(event.datacontenttype && { 'content-type': event.datacontenttype }),
  };
}
