import t from 'tap';
import { proxyFor } from '../../../../eventing/kube/client/proxy.js';

const PROXY = 'http://proxy.invalid:3128';

const exceptions = [
  ['hub.example', '', false],
  ['hub.example', '*', true],
  ['api.hub.example', 'a.example, HUB.example', true],
  ['myhub.example', 'hub.example', false],
  ['hub.example', '.hub.example', false],
  ['api.hub.example', '.hub.example', true],
  ['api.hub.example', '*.hub.example', true],
  ['hub.example:6443', 'hub.example:6443', true],
  ['hub.example:6443', 'hub.example:443', false],
  ['hub.example', 'hub.example:443', true],
  ['192.0.2.9', '192.0.2.0/24', true],
  ['192.0.2.200', '192.0.2.0/25', false],
  ['192.0.2.9:6443', '192.0.2.9:6443', true],
  ['192.0.2.9', '2.9,192.0.2.0/99,192.0.2.0/,::/0', false],
  ['[2001:db8::1]', '2001:db8::/32', true],
  ['[2001:db8::1]', '2001:db8:0::1', true],
  ['[2001:db8::1]:6443', '[2001:db8::1]:6443', true],
  ['[2001:db8::1]:6443', '[2001:db8::1]:443', false],
  ['localhost:6443', '', true],
  ['127.0.0.2', '', true],
  ['[::1]', '', true],
];

for (const [host, NO_PROXY, direct] of exceptions) {
  t.test(`${host} with NO_PROXY=${NO_PROXY} goes ${direct ? 'directly' : 'by the proxy'}`, async (t) => {
    t.equal(proxyFor({ server: `https://${host}` }, { HTTPS_PROXY: PROXY, NO_PROXY }), direct ? undefined : PROXY);
  });
}

t.test('chooses the variable as Go does', async (t) => {
  const server = 'https://hub.example';
  t.equal(proxyFor({ server }, { HTTPS_PROXY: PROXY, https_proxy: 'other' }), PROXY);
  t.equal(proxyFor({ server }, { HTTPS_PROXY: '', https_proxy: 'proxy.invalid:3128' }), PROXY);
  t.equal(proxyFor({ server }, { HTTP_PROXY: PROXY, ALL_PROXY: PROXY }), undefined);
  t.equal(proxyFor({ server: 'http://hub.example' }, { http_proxy: PROXY }), PROXY);
  t.equal(proxyFor({ server, proxyUrl: 'socks5://a:1' }, { HTTPS_PROXY: PROXY, NO_PROXY: '*' }), 'socks5h://a:1');
  t.throws(() => proxyFor({ server }, { HTTPS_PROXY: 'http://me:secret@' }), {
    message: /^HTTPS_PROXY must be a URL such/,
  });
});
