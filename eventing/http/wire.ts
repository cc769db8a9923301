import type { Wire } from '../controller/outside.js';
import type { Reader } from '../kube/types.js';
import { TerminalError } from '../support/errors.js';
import { callHost } from './caller.js';
import type { Sink } from './sink.js';

/** The real way out. `hub` holds the credentials. */
export function liveWire(hub: Reader, sink: Sink | undefined): Wire {
  return {
    fetch: (request, hosts) => callHost(request, hosts, hub),

    async send(event) {
      if (!sink) throw new TerminalError(`There is nowhere to send ${event.type}. Set runtime.sink, or K_SINK.`);
      const failure = await sink.send({ ...event, specversion: '1.0', time: new Date().toISOString() });
      if (failure) throw new (failure.passing ? Error : TerminalError)(`${event.type} was not sent: ${failure.reason}`);
    },
  };
}
