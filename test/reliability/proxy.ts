import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { Agent, request as httpsRequest } from 'node:https';
import { pipeline } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { listen } from '../support/stub-server.js';

/**
 * A loopback proxy to a LocalApiServer. Each request goes to `proxy.meddle(exchange)`, which may change its `url` and
 * `headers`, answer it, or `forward()` it. `ask()` sends it upstream and leaves the answer to the caller.
 */
export async function proxyTo(t, server) {
  const agent = new Agent({ keepAlive: true, ca: readFileSync(server.caFile) });
  t.teardown(() => agent.destroy());
  const watches = new Set();

  async function handle(incoming, response) {
    const [url, body] = [new URL(server.url + incoming.url), await buffer(incoming)];
    const { method } = incoming;
    const headers = { ...incoming.headers, host: url.host };
    const isWatch = url.searchParams.has('watch');
    if (isWatch) watches.add(response.once('close', () => watches.delete(response)));

    const ask = () =>
      new Promise((resolve, reject) => {
        httpsRequest(url, { method, headers, agent }, resolve).on('error', reject).end(body);
      });
    const relay = (answer) => {
      response.writeHead(answer.statusCode, answer.headers).flushHeaders();
      pipeline(answer, response, () => {});
      return answer.statusCode;
    };
    await proxy.meddle({ method, url, headers, isWatch, response, ask, relay, forward: () => ask().then(relay) });
  }

  const port = await listen(
    t,
    createServer((incoming, response) => handle(incoming, response).catch(() => response.destroy())),
  );
  const proxy = {
    url: `http://127.0.0.1:${port}`,
    behave: () => void (proxy.meddle = ({ forward }) => forward()),
    cutWatches: () => watches.forEach((response) => response.destroy()),
  };
  proxy.behave();
  return proxy;
}
