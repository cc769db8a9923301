import { describeRequest, type HttpAnswer, type HttpRequest } from '../controller/calls.js';
import type { SentEvent, Wire } from '../controller/outside.js';
import { TerminalError } from '../support/errors.js';

/** What a host says. The status is 200 by default. */
export interface Answer {
  readonly status?: number;
  readonly headers?: Readonly<Record<string, string>>;
  readonly text?: string;
  readonly json?: unknown;
}

/** By method and URL, such as `GET https://example.com/path`, or worked out from the request. */
export type Answers =
  Readonly<Record<string, Answer>> | ((request: HttpRequest) => Answer | undefined | Promise<Answer | undefined>);

/** Stands in for the sink and the hosts. */
export class TestWire implements Wire {
  readonly events: SentEvent[] = [];
  readonly requests: HttpRequest[] = [];

  constructor(private readonly answers: Answers = {}) {}

  send(event: SentEvent): Promise<void> {
    this.events.push(JSON.parse(JSON.stringify(event)) as SentEvent);
    return Promise.resolve();
  }

  async fetch(request: HttpRequest): Promise<HttpAnswer> {
    this.requests.push(request);
    const { answers } = this;
    const [exact, anyQuery] = [`${request.method} ${request.url}`, describeRequest(request)];
    const answer = typeof answers === 'function' ? await answers(request) : (answers[exact] ?? answers[anyQuery]);
    if (!answer) throw new TerminalError(`The test has no answer for '${anyQuery}'. Add one to its answers.`);
    const { status = 200, headers = {}, json, text = json === undefined ? '' : JSON.stringify(json) } = answer;
    return { status, headers, text };
  }
}
