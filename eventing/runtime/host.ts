import { fastify, type FastifyError, type FastifyInstance, type FastifyReply } from 'fastify';
import { BadEventError, decodeHttp } from './decode.js';
import { deservesRetry, type Dispatcher } from './dispatcher.js';
import type { HubEvent } from './events.js';
import type { Metrics } from './metrics.js';

/** Room for the largest object that etcd stores, inside a Resource event. */
export const MAX_BODY_BYTES = 4 * 1024 * 1024;
/** Events that are waiting for their answer, over all requests. */
export const MAX_OPEN_EVENTS = 5000;

// Knative copies an error's body into the dead letter, and overruns a buffer above 768 bytes.
const MAX_ERROR_BYTES = 600;

/** The HTTP face of the functions. It is built here and made to listen elsewhere. */
export function buildHost(dispatcher: Dispatcher, metrics: Metrics): FastifyInstance {
  const app = fastify({ bodyLimit: MAX_BODY_BYTES, requestTimeout: 30_000 });
  let open = 0;

  app.removeAllContentTypeParsers();
  app.addContentTypeParser('*', { parseAs: 'buffer' }, (_request, body, done) => done(null, body));

  app.get('/healthz', () => 'ok\n');
  // A hub that cannot be reached is no reason to be unready: Knative would then hold events back instead of retrying.
  app.get('/readyz', () => 'ok\n');
  app.get('/metrics', (_request, reply) => metrics.render().then((text) => reply.type(metrics.contentType).send(text)));

  // Any path will do, since a sink's URL may carry one.
  app.post<{ Body?: Buffer }>('/*', (request, reply) => {
    const events = decodeHttp(request.headers, request.body?.toString() ?? '').map(({ event }) => event);
    request.body = undefined; // not to be held while the events wait
    return answer(events, reply);
  });

  async function answer(events: readonly HubEvent[], reply: FastifyReply): Promise<FastifyReply> {
    if (open + events.length > MAX_OPEN_EVENTS) return refuse(reply, 503, 'too many events are waiting');
    open += events.length;
    try {
      const answers = await Promise.all(events.map((event) => dispatcher.dispatch(event)));
      if (!answers.some(deservesRetry)) return await reply.code(204).send();
      return await refuse(
        reply,
        503,
        answers.includes('refused') ? 'too many keys are waiting' : 'a passing fault: see the log',
      );
    } finally {
      open -= events.length;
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
