import type { FastifyInstance } from 'fastify';
import { asError, UsageError } from '../../eventing/support/errors.js';

/** Resolves with its URL. `::` takes IPv4 as well, and stands for `0.0.0.0` where the kernel has no IPv6. */
export async function listen(app: Pick<FastifyInstance, 'listen'>, host: string, port: number): Promise<string> {
  try {
    return await app.listen({ port, host: host.replace(/^\[(.*)\]$/, '$1') });
  } catch (cause) {
    const { code, message } = asError(cause) as NodeJS.ErrnoException;
    if (host === '::' && (code === 'EAFNOSUPPORT' || code === 'EADDRNOTAVAIL')) return listen(app, '0.0.0.0', port);
    throw new UsageError(`Cannot listen: ${message}. Choose another --port or --host.`, { cause });
  }
}
