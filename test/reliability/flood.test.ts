import { once } from 'node:events';
import { Agent, request } from 'node:http';
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import t from 'tap';
import { MAX_OPEN_EVENTS } from '../../eventing/http/host.js';
import { CLI, eventually, scratchFile, start } from '../support/processes.js';
import { gate } from '../support/runtime.js';
import { sendJson, statusOf, stubServer } from '../support/stub-server.js';
import { LONG } from './live.js';

const EVENTS = 50_000;
// One request per event is how Knative sends them. Batches get the same number through sooner.
const PER_REQUEST = LONG ? 1 : 100;
const MiB = 2 ** 20;

// Makes the program report what it really holds, in objects and in buffers.
const PROBE = `process.on('SIGUSR2', () => {
  gc();
  setImmediate(() => {
    gc();
    const { heapUsed, external } = process.memoryUsage();
    console.log(heapUsed + external);
  });
});`;

const event = (n) => ({
  specversion: '1.0',
  id: `event-${n}`,
  source: 'https://hub',
  type: 'dev.knative.apiserver.resource.update',
  data: {
    apiVersion: 'cluster.open-cluster-management.io/v1',
    kind: 'ManagedCluster',
    metadata: { name: `c${n}` },
    spec: 'x'.repeat(5000),
  },
});

/** `hubfn serve`, on an API server that holds no cluster and says so once `delay()` has passed. */
async function serving(t, delay) {
  const absent = statusOf(404, 'NotFound', { name: 'any' });
  const { kubeconfig } = await stubServer(t, (_request, response) =>
    delay().then(() => sendJson(response, 404, absent)),
  );
  const config = scratchFile(t, 'settings.yaml', { runtime: { requestTimeoutSeconds: 3600 } });
  const env = { NODE_OPTIONS: `--expose-gc --require "${scratchFile(t, 'probe.cjs', PROBE)}"` };
  const options = ['--port', '0', '--only', 'addon-label', '--kubeconfig', kubeconfig, '--config', config];
  const program = start(t, CLI, ['serve', ...options], { env });
  const { url } = await program.logged(/^listening/);

  const agent = new Agent({ keepAlive: true });
  t.teardown(() => agent.destroy());
  async function post(events) {
    const headers = { 'content-type': 'application/cloudevents-batch+json' };
    const [answer] = await once(
      request(url, { method: 'POST', agent, headers }).end(JSON.stringify(events)),
      'response',
    );
    await text(answer);
    return answer.statusCode;
  }
  async function memory() {
    program.output.stdout = '';
    process.kill(program.pid, 'SIGUSR2');
    return Number(await eventually('a measurement', () => program.output.stdout)) / MiB;
  }
  return { ...program, url, post, memory };
}

/** Sends as fast as answers come, with a few more requests open than the host will hold. */
function flooder(post) {
  const held = MAX_OPEN_EVENTS / PER_REQUEST;
  const answers = {};
  let [sent, open, onAnswer] = [0, 0, () => {}];
  const untilOpen = async (most) => {
    while (open > most) await new Promise((resolve) => (onAnswer = resolve));
  };
  const count = (status) => ((answers[status] = (answers[status] ?? 0) + PER_REQUEST), open--, onAnswer());

  async function sendUpTo(total) {
    while (sent < total) {
      await untilOpen(held + 8);
      open++;
      post(Array.from({ length: PER_REQUEST }, () => event(sent++))).then(count, ({ code }) => count(code));
    }
    await untilOpen(held);
  }
  return { answers, sendUpTo, drained: () => untilOpen(0) };
}

for (const server of ['stalled', 'slow']) {
  t.test(`memory stays flat under ${EVENTS} events while the API server is ${server}`, async (t) => {
    const stall = gate();
    const slowly = () => Promise.race([stall.wait(), new Promise((resolve) => setTimeout(resolve, 20))]);
    const { post, memory, url } = await serving(t, server === 'stalled' ? stall.wait : slowly);
    const flood = flooder(post);

    const idle = await memory();
    await flood.sendUpTo(EVENTS / 5);
    const full = await memory();
    await flood.sendUpTo(EVENTS);
    const atEnd = await memory();
    // The waiting events' bodies alone would be 24 MiB. An open connection has a cost of its own.
    const allowance = 20 + (MAX_OPEN_EVENTS / PER_REQUEST) * 0.012;
    t.ok(
      Math.max(full, atEnd) - idle < allowance,
      `from ${idle.toFixed(0)} MiB when idle to ${full.toFixed(0)} when full`,
    );
    if (server === 'stalled') t.ok(atEnd - full < 5, `and ${atEnd.toFixed(0)} after five times the events`);
    t.equal((await fetch(`${url}/healthz`)).status, 200);

    stall.open();
    await flood.drained();
    t.strictSame(
      Object.keys(flood.answers),
      ['204', '503'],
      `every event got an answer: ${JSON.stringify(flood.answers)}`,
    );
    t.equal(await post([event(0)]), 204, 'and it serves again');
  });
}

t.test('SIGTERM lets the work in flight finish, and no kept-alive or mute connection holds the exit up', async (t) => {
  const stall = gate();
  const { url, stop, logged } = await serving(t, stall.wait);
  const [mute, kept] = [0, 1].map(() => connect(new URL(url).port, '127.0.0.1').on('error', () => {}));
  t.teardown(() => (mute.destroy(), kept.destroy()));

  const body = JSON.stringify(event(0));
  kept.write(`POST / HTTP/1.1\r\nHost: hubfn\r\nContent-Type: application/cloudevents+json\r\n`);
  kept.write(`Content-Length: ${body.length}\r\n\r\n${body}`);
  await stall.reached;
  const ended = stop('SIGTERM');
  await logged(/^stopping/);
  stall.open();
  t.match(await text(kept), /^HTTP\/1.1 204/);
  t.match(await ended, { status: 0 });
});
