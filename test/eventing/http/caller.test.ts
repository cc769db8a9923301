import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import t from 'tap';
import { objectOf } from 'hubfn';
import { Secret } from 'hubfn/kinds';
import { resolveHosts } from '../../../eventing/api/http.js';
import { callHost } from '../../../eventing/http/caller.js';
import { memoryHub } from '../../support/memory.js';
import { listen } from '../../support/stub-server.js';

const TOKEN = 'hun/ter2+';
const credential = { namespace: 'hubfn', name: 'inventory', key: 'token' };
const hubWith = (token) =>
  memoryHub([objectOf(Secret, { namespace: 'hubfn', name: 'inventory' }, { data: { token: btoa(token) } })]);

async function host(t, answer = (response) => response.end('fine')) {
  const requests = [];
  const server = createServer(async (incoming, response) => {
    const request = { method: incoming.method, headers: incoming.headers, body: await text(incoming) };
    requests.push(request);
    answer(response, request);
  });
  return { url: `http://127.0.0.1:${await listen(t, server)}`, requests };
}

const redirecting = (t, status, location) => host(t, (response) => response.writeHead(status, { location }).end());
const call = (specs, request = {}, hub = hubWith(`${TOKEN}\n`)) =>
  callHost(
    { method: 'GET', url: `${specs[0].url}/path?key=private`, headers: {}, ...request },
    resolveHosts(specs),
    hub,
  );

t.test('the credential goes to its host, and does not come back in the answer', async (t) => {
  const { url, requests } = await host(t, (response, { headers: { authorization } }) =>
    response.writeHead(401, { 'x-got': authorization }).end(`${authorization} ${encodeURIComponent(TOKEN)}`),
  );
  const { status, headers, text } = await call([{ url, credential }]);
  t.equal(requests[0].headers.authorization, `Bearer ${TOKEN}`);
  t.strictSame([status, headers['x-got'], text], [401, 'Bearer REDACTED', 'Bearer REDACTED REDACTED']);
});

t.test('a header that is named takes the credential as it is', async (t) => {
  const { url, requests } = await host(t);
  await call([{ url, credential: { ...credential, header: 'X-Api-Key' } }]);
  t.match(requests, [{ headers: { 'x-api-key': TOKEN, authorization: undefined } }]);
});

for (const [name, hub, fault] of [
  ['is missing', memoryHub(), /key token of Secret hubfn\/inventory, is missing$/],
  ['has two lines', hubWith('hunter2\nmore'), /key token of Secret hubfn\/inventory, is not one line of ASCII$/],
]) {
  t.test(`no call is made if the credential ${name}`, async (t) => {
    const { url, requests } = await host(t);
    await t.rejects(call([{ url, credential }], {}, hub), { name: 'TerminalError', message: fault });
    t.strictSame(requests, []);
  });
}

t.test('a redirect to a host that is not declared is not followed', async (t) => {
  const other = await host(t);
  const { url } = await redirecting(t, 302, other.url);
  const message = `GET ${url}/path failed: it leads to ${other.url}, which is not among the hosts`;
  await t.rejects(call([{ url }]), { name: 'TerminalError', message });
  t.strictSame(other.requests, []);
});

for (const [status, method, body] of [
  [303, 'GET', ''],
  [307, 'POST', 'data'],
]) {
  t.test(`a ${status} to another declared host becomes a ${method}, with no credential or header`, async (t) => {
    const other = await host(t);
    const { url } = await redirecting(t, status, other.url);
    const request = { method: 'POST', body: 'data', headers: { 'x-key': 'private' } };
    t.equal((await call([{ url, credential }, { url: other.url }], request)).text, 'fine');
    const [got] = other.requests;
    t.strictSame(
      [got.method, got.body, got.headers.authorization, got.headers['x-key']],
      [method, body, undefined, undefined],
    );
  });
}

t.test('a loop of redirects ends', async (t) => {
  await t.rejects(call([{ url: (await redirecting(t, 302, '/again')).url }]), /redirected more than 5 times/);
});

t.test('the deadline covers a body that never ends', async (t) => {
  const { url } = await host(t, (response) => response.write('the start'));
  await t.rejects(call([{ url, timeoutSeconds: 0.1 }]), { name: 'Error', message: /no answer within 0.1 s$/ });
});

t.test('an answer over 1 MiB is refused', async (t) => {
  const { url } = await host(t, (response) => response.end(Buffer.alloc(1024 * 1024 + 1)));
  await t.rejects(call([{ url }]), /longer than 1 MiB/);
});
