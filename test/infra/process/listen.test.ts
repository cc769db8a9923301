import { networkInterfaces } from 'node:os';
import { fastify } from 'fastify';
import t from 'tap';
import { listen } from '../../../infra/process/listen.js';

const hasIpv6 = Object.values(networkInterfaces()).some((addresses) =>
  addresses.some(({ address }) => address === '::1'),
);

function host(t) {
  const app = fastify().get('/healthz', () => 'ok');
  t.teardown(() => app.close());
  return app;
}

for (const address of ['::1', '[::1]']) {
  t.test(`listens on ${address}`, { skip: !hasIpv6 && 'no IPv6 here' }, async (t) => {
    t.equal((await fetch(`${await listen(host(t), address, 0)}/healthz`)).status, 200);
  });
}

t.test('on a kernel without IPv6, :: is all IPv4 addresses, and ::1 is an error', async (t) => {
  const asked = [];
  const app = host(t);
  // Tests stay on loopback, whatever is asked for.
  const ipv4Only = {
    async listen({ host, port }) {
      asked.push(host);
      if (host.includes(':')) throw Object.assign(new Error('address family not supported'), { code: 'EAFNOSUPPORT' });
      return app.listen({ host: '127.0.0.1', port });
    },
  };
  t.equal((await fetch(`${await listen(ipv4Only, '::', 0)}/healthz`)).status, 200);
  t.strictSame(asked, ['::', '0.0.0.0']);
  await t.rejects(listen(ipv4Only, '::1', 0), /Cannot listen: address family/);
});
