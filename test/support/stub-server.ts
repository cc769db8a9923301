import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { LiveClient } from '../../eventing/kube/client/live-client.js';
import { scratchFile } from './processes.js';

/** Listens on loopback until the test ends, and returns the port. */
export async function listen(t, server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.teardown(() => (server.close(), server.closeAllConnections()));
  return server.address().port;
}

/** A kubeconfig for a plain HTTP server. */
export const kubeconfigFor = (server, user = { token: 'secret-token' }, name = 'hub') => ({
  apiVersion: 'v1',
  kind: 'Config',
  'current-context': name,
  clusters: [{ name, cluster: { server, 'insecure-skip-tls-verify': true } }],
  users: [{ name, user }],
  contexts: [{ name, context: { cluster: name, user: name } }],
});

export function sendJson(response, status, body, headers = {}) {
  response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body));
}

export const statusOf = (code, reason = '', details = {}) => ({
  kind: 'Status',
  code,
  reason,
  message: `${code} ${reason}`,
  details,
});

/** An API server that answers as `handle(request, response, index)` says, and a client of it. */
export async function stubServer(t, handle, { user, ...options } = {}) {
  const requests = [];
  let connections = 0;
  const server = createServer(async (incoming, response) => {
    const { pathname: path, searchParams } = new URL(incoming.url, 'http://stub');
    const { method, headers } = incoming;
    const body = await text(incoming).catch(() => '');
    const request = { method, headers, path, query: Object.fromEntries(searchParams), body };
    handle(request, response, requests.push(request) - 1);
  }).on('connection', () => connections++);

  const url = `http://127.0.0.1:${await listen(t, server)}`;
  const kubeconfig = scratchFile(t, 'kubeconfig', kubeconfigFor(url, user));
  const client = await LiveClient.connect({ kubeconfig, ...options });
  t.teardown(() => client.close());
  return { client, kubeconfig, requests, connections: () => connections };
}
