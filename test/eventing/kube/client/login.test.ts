import { spawn } from 'node:child_process';
import { KeyObject } from 'node:crypto';
import { once } from 'node:events';
import { chmodSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer as createHttpServer } from 'node:http';
import { createServer } from 'node:https';
import { connect } from 'node:net';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream';
import * as x509 from '@peculiar/x509';
import t from 'tap';
import { LiveClient } from '../../../../eventing/kube/client/live-client.js';
import { toYaml } from '../../../../eventing/support/yaml.js';
import { KUBECTL, NEEDS_KUBECTL, withKubectl } from '../../../support/kubectl.js';
import { hubfn, scratchFile } from '../../../support/processes.js';
import { listen, sendJson } from '../../../support/stub-server.js';

const EC = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };

async function certificate(name, issuer, extension) {
  const keys = await crypto.subtle.generateKey(EC, true, ['sign', 'verify']);
  const issued = await x509.X509CertificateGenerator.create({
    subject: `CN=${name}`,
    issuer: `CN=${issuer?.name ?? name}`,
    notBefore: new Date(0),
    notAfter: new Date('2099-01-01'),
    signingAlgorithm: EC,
    publicKey: keys.publicKey,
    signingKey: (issuer?.keys ?? keys).privateKey,
    extensions: [extension ?? new x509.BasicConstraintsExtension(true, undefined, true)],
  });
  const key = KeyObject.from(keys.privateKey).export({ type: 'pkcs8', format: 'pem' });
  return { name, keys, cert: `${issued.toString('pem')}\n`, key };
}

const names = [
  { type: 'ip', value: '127.0.0.1' },
  { type: 'dns', value: 'hub.invalid' },
];
const [root, stranger] = [await certificate('root'), await certificate('stranger')];
const middle = await certificate('middle', root);
const leaf = await certificate('leaf', middle, new x509.SubjectAlternativeNameExtension(names));
const ann = await certificate('ann', root, new x509.BasicConstraintsExtension(false));
const TLS = { cert: leaf.cert + middle.cert, key: leaf.key };
const base64 = (text) => Buffer.from(text).toString('base64');

// The server answers with who it takes the caller to be.
const refused = new Set();
let lastSeen;
function whoAmI({ headers, socket }, response) {
  const told = Object.entries(headers).filter(([name]) => /^(authorization|impersonate-)/.test(name));
  const subject = socket.getPeerCertificate?.().subject?.CN;
  lastSeen = { ...Object.fromEntries(told), ...(subject && { subject }) };
  sendJson(response, refused.has(headers.authorization) ? 401 : 200, lastSeen);
}
const port = await listen(t, createServer({ ...TLS, requestCert: true, rejectUnauthorized: false }, whoAmI));
const plainPort = await listen(t, createHttpServer(whoAmI));

// Whatever it is asked for, a proxy leads to that server.
const tunnels = [];
function tunnel({ url, headers }, socket) {
  tunnels.push([url, headers['proxy-authorization']]);
  socket.write('HTTP/1.1 200 OK\r\n\r\n');
  pipeline(socket, connect(port, '127.0.0.1'), socket, () => {});
}
const proxyPort = await listen(t, createHttpServer().on('connect', tunnel));
const tlsProxyPort = await listen(t, createServer(TLS).on('connect', tunnel));

const HUB = { server: `https://127.0.0.1:${port}`, 'certificate-authority-data': base64(root.cert) };
const configOf = ({ cluster = HUB, user = { token: 't' }, ...more }) => ({
  apiVersion: 'v1',
  kind: 'Config',
  'current-context': 'hub',
  clusters: [{ name: 'hub', cluster }, ...(more.clusters ?? [])],
  contexts: [{ name: 'hub', context: { cluster: 'hub', user: user && 'me' } }, ...(more.contexts ?? [])],
  users: [{ name: 'me', user }, ...(more.users ?? [])],
});

/** Writes the kubeconfig with its files beside it, and sets the environment until the test ends. */
function setUp(t, { files = {}, env = {}, encode = (text) => text, ...parts }) {
  const kubeconfig = scratchFile(t, 'config', encode(toYaml(configOf(parts))));
  const beside = (name) => join(dirname(kubeconfig), name);
  for (const [name, text] of Object.entries(files)) {
    writeFileSync(beside(name), text);
    chmodSync(beside(name), 0o700);
  }
  const before = { ...process.env };
  for (const name of Object.keys(before).filter((name) => /_proxy$/i.test(name))) delete process.env[name];
  for (const [name, value] of Object.entries(env)) process.env[name] = value in files ? beside(value) : value;
  t.teardown(() => {
    for (const name of Object.keys(env)) delete process.env[name];
    Object.assign(process.env, before);
  });
  return { kubeconfig, beside };
}

async function clientOf(t, kubeconfig) {
  const client = await LiveClient.connect({ kubeconfig });
  t.teardown(() => client.close());
  return () => client.request({ method: 'GET', path: '/version' });
}

const EXEC = 'client.authentication.k8s.io/v1';
const runs = (fields = {}) => ({
  exec: { apiVersion: EXEC, command: './login', interactiveMode: 'IfAvailable', ...fields },
});
const plugin = (status, before = '') =>
  `#!/bin/sh\n${before}\ncat <<END\n${JSON.stringify({ apiVersion: EXEC, kind: 'ExecCredential', status })}\nEND\n`;
const BEARER = { authorization: 'Bearer t' };

const logins = {
  'an intermediate CA': { cluster: { ...HUB, 'certificate-authority-data': base64(middle.cert) } },
  "the system's roots": {
    cluster: { server: HUB.server },
    files: { roots: root.cert },
    env: { SSL_CERT_FILE: 'roots' },
  },
  'files beside it': {
    cluster: { server: `${HUB.server}/`, 'certificate-authority': 'ca' },
    user: { 'client-certificate': './crt', 'client-key': 'key' },
    files: { ca: root.cert, crt: ann.cert, key: ann.key },
    want: { subject: 'ann' },
  },
  'unused entries that are incomplete': {
    clusters: [{ name: 'old', cluster: {} }],
    contexts: [{ name: 'old', context: {} }],
    users: [{ name: 'old', user: { tokenFile: 'gone' } }],
  },
  'UTF-16': { encode: (text) => Buffer.from(`\uFEFF${text}---\n`, 'utf16le') },
  'a token and its file': { user: { token: 'old', tokenFile: 'token' }, files: { token: 't\n' } },
  'a token whose file is gone': { user: { token: 't', tokenFile: 'token' } },
  'a password': { user: { username: 'a', password: 'b' }, want: { authorization: `Basic ${base64('a:b')}` } },
  'plain HTTP, which gets no credential': { cluster: { server: `http://127.0.0.1:${plainPort}` }, want: {} },
  'no scheme': { cluster: { server: `127.0.0.1:${plainPort}`, 'insecure-skip-tls-verify': true }, want: {} },
  impersonation: {
    user: {
      token: 't',
      as: 'bo',
      'as-uid': '7',
      'as-groups': ['a', 'b'],
      'as-user-extra': { 'example.com/team': ['x'] },
    },
    want: {
      ...BEARER,
      'impersonate-user': 'bo',
      'impersonate-uid': '7',
      'impersonate-group': 'a, b',
      'impersonate-extra-example.com%2fteam': 'x',
    },
  },
  HTTPS_PROXY: {
    cluster: { ...HUB, server: 'https://hub.invalid:6443' },
    env: { HTTPS_PROXY: `http://a:p%40ss@127.0.0.1:${proxyPort}` },
    via: ['hub.invalid:6443', `Basic ${base64('a:p@ss')}`],
  },
  'a proxy-url with TLS': {
    cluster: { ...HUB, 'proxy-url': `https://127.0.0.1:${tlsProxyPort}` },
    via: [`127.0.0.1:${port}`, undefined],
  },
  'a plugin with arguments and variables': {
    user: runs({ args: ['t'], env: [{ name: 'MORE', value: 'u' }] }),
    files: { login: plugin({ token: '$1$MORE' }) },
    want: { authorization: 'Bearer tu' },
  },
  'a plugin that issues a certificate': {
    user: runs(),
    files: { login: plugin({ clientCertificateData: ann.cert, clientKeyData: ann.key }) },
    want: { subject: 'ann' },
  },
  'a token, beside which a plugin is not run': { user: { token: 't', ...runs({ command: './gone' }) } },
};

for (const [name, { want = BEARER, via, ...login }] of Object.entries(logins)) {
  t.test(`a kubeconfig with ${name}`, async (t) => {
    const { kubeconfig, beside } = setUp(t, login);
    tunnels.length = 0;
    t.strictSame(await (await clientOf(t, kubeconfig))(), want);
    t.strictSame(tunnels, via ? [via] : []);
    if (NEEDS_KUBECTL) return;

    lastSeen = undefined;
    const args = ['--kubeconfig', kubeconfig, '--cache-dir', beside('cache'), 'get', '--raw', '/version'];
    await once(spawn(KUBECTL, args, { stdio: 'ignore' }), 'close');
    t.strictSame(lastSeen, want, 'kubectl is taken for the same');
  });
}

t.test('a context without a user still has its CA', async (t) => {
  t.strictSame(await (await clientOf(t, setUp(t, { user: null }).kubeconfig))(), {});
});

t.test('a server that the CA did not sign is refused', async (t) => {
  const { kubeconfig } = setUp(t, { cluster: { ...HUB, 'certificate-authority-data': base64(stranger.cert) } });
  const client = await LiveClient.connect({ kubeconfig, attempts: 1 });
  await t.rejects(client.request({ method: 'GET', path: '/version' }), { message: /certificate/ });
});

t.test('a plugin is told of the cluster', async (t) => {
  const { kubeconfig, beside } = setUp(t, {
    cluster: { ...HUB, extensions: [{ name: 'client.authentication.k8s.io/exec', extension: { audience: 1 } }] },
    user: runs({ provideClusterInfo: true, interactiveMode: 'Never' }),
    files: { login: plugin({ token: 't' }, 'echo "$KUBERNETES_EXEC_INFO" > "$0.info"') },
  });
  await clientOf(t, kubeconfig);
  t.strictSame(JSON.parse(readFileSync(beside('login.info'), 'utf8')), {
    apiVersion: EXEC,
    kind: 'ExecCredential',
    spec: { interactive: false, cluster: { ...HUB, config: { audience: 1 } } },
  });
});

const counting = (status = {}) =>
  plugin({ token: 'run-$n', ...status }, 'echo >> "$0.runs"; n=$(($(wc -l < "$0.runs")))');

t.test('a plugin runs once more when many requests are refused, and for the same context', async (t) => {
  const { kubeconfig } = setUp(t, { user: runs(), files: { login: counting() } });
  const ask = await clientOf(t, kubeconfig);
  t.strictSame(await ask(), { authorization: 'Bearer run-1' });
  writeFileSync(kubeconfig, toYaml({ ...configOf({ user: runs() }), 'current-context': 'another' }));
  refused.add('Bearer run-1');
  t.teardown(() => refused.clear());
  const answers = await Promise.all(Array.from({ length: 20 }, ask));
  t.strictSame([...new Set(answers.map(({ authorization }) => authorization))], ['Bearer run-2']);
});

t.test('a plugin runs again when its credential has expired', async (t) => {
  const files = { login: counting({ expirationTimestamp: '2001-01-01T00:00:00Z' }) };
  t.strictSame(await (await clientOf(t, setUp(t, { user: runs(), files }).kubeconfig))(), {
    authorization: 'Bearer run-2',
  });
});

const failures = [
  {
    user: runs({ command: 'no-such-login', installHint: 'Ask the desk.' }),
    want: /no-such-login was not found. Ask the desk/,
  },
  { user: runs({ interactiveMode: 'Always' }), want: /needs a terminal/ },
  { login: '#!/bin/sh\necho Enter code WXYZ >&2; exit 3', want: /^Enter code WXYZ\n.*failed with exit status 3/ },
  { login: '#!/bin/sh\necho hunter2', want: /^(?!.*hunter2).*printed no ExecCredential/s },
];

for (const { user = runs(), login = '', want } of failures) {
  t.test(`a plugin's failure says ${want}`, async (t) => {
    const { kubeconfig } = setUp(t, { user, files: { login } });
    t.match(await hubfn(['plan', '--kubeconfig', kubeconfig]), { status: 1, stderr: want });
  });
}

t.test('an expired OIDC token is renewed by kubectl', { skip: NEEDS_KUBECTL }, async (t) => {
  const jwt = (exp) =>
    ['{}', JSON.stringify({ exp }), 'sig'].map((part) => Buffer.from(part).toString('base64url')).join('.');
  const fresh = jwt(2 ** 32);
  const issuer = createHttpServer(({ headers }, response) =>
    sendJson(response, 200, { token_endpoint: `http://${headers.host}/token`, access_token: 'a', id_token: fresh }),
  );
  const url = `http://127.0.0.1:${await listen(t, issuer)}`;
  const config = { 'id-token': jwt(1), 'refresh-token': 'r', 'client-id': 'c', 'idp-issuer-url': url };
  const { kubeconfig } = setUp(t, { user: { 'auth-provider': { name: 'oidc', config } }, env: { PATH: '' } });
  await t.rejects(clientOf(t, kubeconfig), { message: /has expired, and kubectl did not renew it/ });
  process.env.PATH = withKubectl();
  t.strictSame(await (await clientOf(t, kubeconfig))(), { authorization: `Bearer ${fresh}` });
});
