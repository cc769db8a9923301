import { fastify, type FastifyError, type FastifyInstance, type FastifyReply, type FastifyRequest } from 'fastify';
import { Budget } from './budget.js';
import { BadEventError, decodeHttp } from './decode.js';
import { deservesRetry, type Dispatcher } from '../controller/dispatcher.js';
import type { HubEvent } from '../controller/events.js';
import type { Metrics } from '../telemetry/metrics.js';

/** Room for the largest object that etcd stores, inside a Resource event. */
export const MAX_BODY_BYTES = 4 * 1024 * 1024;
/** Events that are waiting for their answer, over all requests. */
export const MAX_OPEN_EVENTS = 5000;
/** Large bodies that are still arriving, over all requests. */
export const MAX_ARRIVING_BYTES = 8 * MAX_BODY_BYTES;
export const MAX_CONNECTIONS = 2 * MAX_OPEN_EVENTS;

/** Within the 60 s after which the Broker gives up and sends the event again. A tick is given longer. */
export const ANSWER_SECONDS = 45;

const ARRIVAL_MS = 30_000;
// A body no larger than a request's headers is always let in, so that slow senders cannot shut Reference events out.
const SMALL_BODY_BYTES = 16 * 1024;
// Knative copies an error's body into the dead letter, and overruns a buffer above 768 bytes.
const MAX_ERROR_BYTES = 600;

/** The HTTP face of the functions. It is built here and made to listen elsewhere. */
export function buildHost(dispatcher: Dispatcher, metrics: Metrics, answerSeconds = ANSWER_SECONDS): FastifyInstance {
  const app = fastify({
    bodyLimit: MAX_BODY_BYTES,
    requestTimeout: ARRIVAL_MS,
    forceCloseConnections: true,
    // It also bounds the wait for work in flight at shutdown, to 10 s by default.
    pluginTimeout: 0,
    frameworkErrors: (_error, _request, reply) => void refuse(reply, 400, 'the URL is not valid'),
  });
  // Node goes by the longer of the two.
  app.server.headersTimeout = ARRIVAL_MS;
  app.server.maxConnections = MAX_CONNECTIONS;
  const arriving = new Budget<FastifyRequest>(MAX_ARRIVING_BYTES);
  const open = new Budget<FastifyRequest>(MAX_OPEN_EVENTS);

  // Connections are cut only after their answers have left. Kept alive, they would hold the process up.
  app.addHook('preClose', () => open.unused());

  app.removeAllContentTypeParsers();
  app.addContentTypeParser('*', { parseAs: 'buffer' }, (_request, body, done) => done(null, body));

  app.get('/healthz', () => 'ok\n');
  // A hub that cannot be reached is no reason to be unready: Knative would then hold events back instead of retrying.
  app.get('/readyz', () => 'ok\n');
  app.get('/metrics', (_request, reply) => metrics.render().then((text) => reply.type(metrics.contentType).send(text)));

  // Any path will do, since a sink's URL may carry one.
  app.post<{ Body?: Buffer }>('/*', { onRequest: admitBody }, (request, reply) => {
    arriving.release(request);
    const events = decodeHttp(request.headers, request.body?.toString() ?? '').map(({ event }) => event);
    request.body = undefined; // not to be held while the events wait
    return answer(events, reply);
  });

  function admitBody(request: FastifyRequest, reply: FastifyReply, proceed: () => void): void {
    const bytes = announcedBytes(request);
    // Fastify refuses an oversized body unread.
    if (bytes <= SMALL_BODY_BYTES || bytes > MAX_BODY_BYTES) proceed();
    else if (arriving.claim(request, bytes)) {
      reply.raw.once('close', () => arriving.release(request));
      proceed();
    } else refuse(reply, 503, 'too many large requests are arriving');
  }

  const dispatch = (event: HubEvent) =>
    event.type === 'tick' ? dispatcher.dispatch(event) : dispatcher.dispatchWithin(answerSeconds, event);

  async function answer(events: readonly HubEvent[], reply: FastifyReply): Promise<FastifyReply> {
    if (!open.claim(reply.request, events.length)) return refuse(reply, 503, 'too many events are waiting');
    try {
      const answers = await Promise.all(events.map(dispatch));
      if (!answers.some(deservesRetry)) return await reply.code(answers.includes('accepted') ? 202 : 204).send();
      const why = answers.includes('refused') ? 'too many keys are waiting' : 'a passing fault: see the log';
      return await refuse(reply, 503, why);
    } finally {
      open.release(reply.request);
    }
  }

  function refuse(reply: FastifyReply, status: number, message: string): FastifyReply {
    metrics.refusedRequest(status);
    if (status === 503) reply.header('retry-after', 1);
    const text = Buffer.from(message).subarray(0, MAX_ERROR_BYTES).toString();
    return reply.code(status).type('text/plain; charset=utf-8').send(`${text}\n`);
  }

  app.setNotFoundHandler((_request, reply) => refuse(reply, 404, 'POST events to /'));
  app.setErrorHandler((error: FastifyError, _request, reply) => {
    if (error instanceof BadEventError) return refuse(reply, error.status, error.message);
    if (error.statusCode === 413) return refuse(reply, 413, `a request holds at most ${MAX_BODY_BYTES} bytes`);
    return refuse(reply, (error.statusCode ?? 500) < 500 ? 400 : 503, error.message);
  });
  return app;
}

// A chunked body may turn out to be of any size.
function announcedBytes({ headers }: FastifyRequest): number {
  return headers['transfer-encoding'] ? MAX_BODY_BYTES : Number(headers['content-length'] ?? 0);
}
