import type { HubFunction } from '../api/function.js';
import type { Host } from '../api/http.js';
import type { Emit } from '../api/plan.js';
import { secondsAfter } from '../kube/time.js';
import { type Ask, describeRequest, type HttpAnswer, type HttpRequest } from './calls.js';

export type SentEvent = Emit['event'] & { readonly source: string };

/** What carries events and calls: the network, or a test. Each method throws if it fails. */
export interface Wire {
  send(event: SentEvent): Promise<void>;
  /** `hosts` are all that the function has declared, for redirects. */
  fetch(request: HttpRequest, hosts: readonly Host[]): Promise<HttpAnswer>;
}

interface Kept {
  readonly answer: HttpAnswer;
  readonly until: Date;
}

/** One process's way to the world beyond the hub. A preview has none. */
export class Outside {
  /** By function and key, then by request: the answers that the key's last run got. */
  readonly #kept = new Map<string, Map<string, Kept>>();

  constructor(private readonly wire: Wire) {}

  send(fn: HubFunction, { event }: Emit): Promise<void> {
    return this.wire.send({ ...event, source: `hubfn/${fn.name}` });
  }

  /** For a run. No write rests on an earlier run's answer, and no pass repeats the call of an earlier pass. */
  asking(fn: HubFunction, key: string, now: () => Date): Ask {
    const [place, asked, kept] = [`${fn.name} ${key}`, new Map<string, Promise<HttpAnswer>>(), new Map<string, Kept>()];
    this.#kept.delete(place);
    const call = async (id: string, request: HttpRequest, { refreshSeconds }: Host) => {
      const answer = await this.wire.fetch(request, fn.hosts);
      // Taken for an answer, an outage could make a plan remove things.
      if (answer.status >= 500 || [408, 429].includes(answer.status)) {
        throw new Error(`${describeRequest(request)} answered ${answer.status}`);
      }
      this.#kept.set(place, kept.set(id, { answer, until: secondsAfter(now(), refreshSeconds) }));
      return answer;
    };
    return (request, host) => {
      const id = JSON.stringify(request);
      if (!asked.has(id)) asked.set(id, call(id, request, host));
      return asked.get(id);
    };
  }

  /** For a sweep, which makes no call. As with its snapshot, old answers may say only that a key needs no run. */
  recalling(fn: HubFunction, key: string, now: Date): Ask {
    return (request) => {
      const kept = this.#kept.get(`${fn.name} ${key}`)?.get(JSON.stringify(request));
      return kept && now < kept.until ? Promise.resolve(kept.answer) : undefined;
    };
  }
}
