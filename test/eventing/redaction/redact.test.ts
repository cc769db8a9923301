import fc from 'fast-check';
import t from 'tap';
import { redactText } from '../../../eventing/redaction/redact.js';
import { redact } from '../../../infra/cli/redact.js';

const secret = (value) => ({ apiVersion: 'v1', kind: 'Secret', metadata: { name: 'pull' }, data: { key: value } });
const annotated = (annotations) => ({ metadata: { annotations } });
const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

// Each case builds a value around a credential. Redacted, it must equal the same value built around REDACTED.
const hidden = {
  "a Secret's data": secret,
  "a Secret's stringData": (value) => ({ kind: 'Secret', stringData: { key: value } }),
  'Secret data of the wrong shape': (value) => ({ kind: 'Secret', data: value }),
  'a pull secret in a ManifestWork': (value) => ({ spec: { workload: { manifests: [secret(value)] } } }),
  "a Secret in an event's data": (value) => ({ specversion: '1.0', data: secret(value) }),
  'the untyped items of a SecretList': (value) => ({ kind: 'SecretList', items: [{ data: { key: value } }] }),
  "kubectl's copy of a Secret": (value) => annotated({ [LAST_APPLIED]: JSON.stringify(secret(value)) }),
  "kubectl's copy, when it is not JSON": (value) => annotated({ [LAST_APPLIED]: value }),
  "another tool's copy of a Secret": (value) => annotated({ 'kapp.k14s.io/original': JSON.stringify(secret(value)) }),
  "OpenShift's copy of a token": (value) => annotated({ 'openshift.io/token-secret.value': value }),
  'what a ManifestWork reports of a Secret': (value) => ({
    resourceMeta: { kind: 'Secret' },
    statusFeedback: { values: [{ name: 'key', fieldValue: { type: 'String', string: value } }] },
  }),
  'a proxy URL': (value) => ({ httpProxy: `http://me:${value}@proxy:3128` }),
  'a proxy without a scheme': (value) => ({ HTTPS_PROXY: `me:${value}@proxy:3128` }),
  'a proxy in an environment': (value) => ({ env: [{ name: 'HTTP_PROXY', value: `me:${value}@proxy` }] }),
  'a proxy within JSON text': (value) => annotated({ values: JSON.stringify({ HTTP_PROXY: `me:${value}@proxy` }) }),
  'a proxy within YAML text': (value) => ({ values: `a: b\nhttpProxy: 'me:${value}@proxy'\n` }),
  'a URL in a message': (value) => ({ message: `cannot reach https://me:${value}@host/path, giving up` }),
};

for (const [name, around] of Object.entries(hidden)) {
  t.test(`hides ${name}`, async (t) => {
    const original = around('hunter2');
    t.strictSame(redact(original), around('REDACTED'));
    t.strictSame(original, around('hunter2'), 'and leaves the original alone');
  });
}

t.test('hides a Secret within YAML text, even a template', async (t) => {
  const policy = (...data) => ['- definition:', '    kind: Secret', ...data, '    type: Opaque'].join('\n');
  const written = policy('    data:', '{{- if .On }}', '      key: hunter2', '', '      other: |', '        hunter2');
  t.equal(redact(written), policy('    data: REDACTED'));
  t.equal(redact('{kind: Secret, stringData: {key: hunter2}}'), 'REDACTED');
});

t.test("hides a proxy's password, whatever it holds", async (t) => {
  const property = fc.property(
    fc.string({ minLength: 1 }),
    fc.constantFrom('http://', 'socks5://'),
    (password, scheme) => {
      return (
        redact({ httpProxy: `${scheme}me:${password}@proxy:3128` }).httpProxy === `${scheme}me:REDACTED@proxy:3128`
      );
    },
  );
  t.doesNotThrow(() => fc.assert(property, { seed: 5, numRuns: 500 }));
});

const kept = {
  "a ConfigMap's data": { kind: 'ConfigMap', data: { key: 'value' } },
  'a reference to a Secret': { kind: 'Secret', name: 'pull' },
  'an image by digest': { image: 'docker://registry:5000/agent:1.0@sha256:0a' },
  'an IPv6 address': { url: 'https://[fd00::1]:6443/users/me@example.com' },
  'a mail address after a URL': { message: 'see https://hub:6443 or ask ops@example.com' },
  'a proxy without a password': { httpProxy: 'http://me@proxy:3128', noProxy: 'a:80,.b' },
  'the spacing of JSON text': annotated({ [LAST_APPLIED]: '{ "kind": "A", "owner": "me@example.com" }\n' }),
  'a date': { time: new Date(0) },
};

for (const [name, value] of Object.entries(kept)) {
  t.test(`keeps ${name}`, async (t) => t.equal(redact(value), value));
}

t.test('keeps empty and removed keys of a Secret, and hides values of any type', async (t) => {
  const { data } = redact({ kind: 'Secret', data: { a: '', b: null, c: 0, d: ['x'] } });
  t.strictSame(data, { a: '', b: null, c: 'REDACTED', d: 'REDACTED' });
});

t.test('a log line stays valid JSON', async (t) => {
  const line = (password) => ({
    msg: `bad value ${JSON.stringify({ httpProxy: `me:${password}@proxy`, url: `https://me:${password}@host` })}`,
    server: 'https://hub:6443',
    user: 'me@example.com',
  });
  t.strictSame(JSON.parse(redactText(JSON.stringify(line('p@ss/w:rd')))), line('REDACTED'));
});
