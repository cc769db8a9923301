// The cold start's baseline: fastify alone, answering an event with one GET and one PATCH through node:https.
import { readFileSync } from 'node:fs';
import { Agent, request } from 'node:https';
import { fastify } from 'fastify';

const { PORT, OBJECT_URL, TOKEN, CA_FILE } = process.env;
const agent = new Agent({ keepAlive: true, ca: readFileSync(CA_FILE) });
const headers = { authorization: `Bearer ${TOKEN}`, 'content-type': 'application/merge-patch+json' };

const call = (method, body) =>
  new Promise((resolve, reject) => {
    request(OBJECT_URL, { method, agent, headers }, (response) => response.resume().on('end', resolve))
      .on('error', reject)
      .end(body);
  });

const app = fastify();
app.post('/', async (_request, reply) => {
  await call('GET');
  await call('PATCH', JSON.stringify({ metadata: { labels: { pid: String(process.pid) } } }));
  return reply.code(204).send();
});
await app.listen({ port: Number(PORT), host: '127.0.0.1' });
