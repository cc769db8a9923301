// Stands in for Knative's Broker: it acknowledges at once, then delivers as the Triggers say. It does not need tap.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { Agent, createServer, request } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

const COMPARISONS = {
  exact: (actual, wanted) => actual === wanted,
  prefix: (actual, wanted) => actual.startsWith(wanted),
  suffix: (actual, wanted) => actual.endsWith(wanted),
};

function passes(filter, attributes) {
  const [[dialect, operand]] = Object.entries(filter);
  if (dialect === 'all') return operand.every((inner) => passes(inner, attributes));
  if (dialect === 'any') return operand.some((inner) => passes(inner, attributes));
  if (dialect === 'not') return !passes(operand, attributes);
  const compare = COMPARISONS[dialect];
  return Object.entries(operand).every(([name, wanted]) => name in attributes && compare(attributes[name], wanted));
}

/** Whether a Trigger takes an event with these CloudEvents attributes. */
export const takes = (trigger, attributes) => trigger.spec.filters.every((filter) => passes(filter, attributes));

export const attributesOf = (headers) =>
  Object.fromEntries(
    Object.entries(headers).flatMap(([name, value]) => (name.startsWith('ce-') ? [[name.slice(3), value]] : [])),
  );

export const secondsIn = (duration) => Number(/^PT([\d.]+)S$/.exec(duration)[1]);

const worthRetrying = (status) => [0, 404, 408, 409, 429].includes(status) || status >= 500;

/** `urlOf` gives a Service's address by its name. `triggers` may be added to while it runs. */
export async function startRouter(triggers, urlOf) {
  const agent = new Agent({ keepAlive: true });
  const inFlight = new Set();
  const received = [];
  const deliveries = [];
  let closed = false;

  const post = (url, headers, body, seconds) =>
    new Promise((resolve) => {
      const options = { method: 'POST', agent, headers, timeout: seconds * 1000 };
      const outgoing = request(url, options, (response) => resolve(response.resume().statusCode));
      outgoing.on('timeout', () => outgoing.destroy()).on('error', () => resolve(0));
      outgoing.end(body);
    });

  async function deliver({ metadata, spec: { subscriber, delivery } }, headers, body) {
    for (let attempt = 0; !closed; attempt++) {
      const status = await post(urlOf(subscriber.ref.name), headers, body, secondsIn(delivery.timeout));
      if (!worthRetrying(status) || attempt === delivery.retry) {
        deliveries.push({ trigger: metadata.name, status, ...attributesOf(headers) });
        return status;
      }
      await sleep(secondsIn(delivery.backoffDelay) * 2 ** attempt * 1000);
    }
  }

  function publish(headers, body = '') {
    const attributes = attributesOf(headers);
    received.push({ headers, body: String(body), ...attributes });
    const own = Object.fromEntries(Object.entries(headers).filter(([name]) => /^ce-|^content-type$/.test(name)));
    const statuses = Promise.all(
      triggers.filter((one) => takes(one, attributes)).map((one) => deliver(one, own, body)),
    );
    inFlight.add(statuses);
    return statuses.finally(() => inFlight.delete(statuses));
  }

  const server = createServer(async (incoming, response) => {
    const body = await buffer(incoming).catch(() => undefined);
    if (body) publish(incoming.headers, body);
    response.writeHead(202).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    url: `http://127.0.0.1:${server.address().port}`,
    /** Every event that came in: its attributes, `headers` and `body`. */
    received,
    /** Every finished delivery: the event's attributes, its `trigger` and the last `status`. */
    deliveries,

    /** Fires a PingSource once. Resolves with the answers of those who took the tick. */
    ping: ({ metadata: { namespace, name } }) =>
      publish({
        'ce-specversion': '1.0',
        'ce-id': randomUUID(),
        'ce-type': 'dev.knative.sources.ping',
        'ce-source': `/apis/v1/namespaces/${namespace}/pingsources/${name}`,
      }),

    async idle() {
      while (inFlight.size > 0) await Promise.all(inFlight);
    },

    close() {
      closed = true;
      agent.destroy();
      server.close().closeAllConnections();
    },
  };
}
