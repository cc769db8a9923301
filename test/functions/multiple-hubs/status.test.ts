import { connectRemote } from '../../../eventing/kube/client/remote.js';
import { once } from 'node:events';
import { createServer } from 'node:http';
import fc from 'fast-check';
import t from 'tap';
import { Secret } from 'hubfn/kinds';
import { refOf } from '../../../eventing/kube/objects.js';
import { ApiError } from '../../../eventing/kube/errors.js';
import { redact } from '../../../infra/cli/redact.js';
import { route } from '../../../eventing/controller/routing.js';
import multipleHubs from '../../../functions/multiple-hubs/index.js';
import { readHubAccess } from '../../../functions/multiple-hubs/kubeconfig.js';
import { condition } from '../../support/fixtures.js';
import { converge, memoryHub, run, written } from '../../support/memory.js';
import { conditionsIn, deployment, K, klusterlet, kubeconfig, listing, secret, statusIn } from './fixtures.js';

const BOTH = ['hub1', 'hub2'];
const UNTRIED = 'Unknown NotProbed';
const server = 'https://hub1.example:6443';

async function settle(t, objects, options = {}) {
  const kube = memoryHub(objects);
  await converge(t, multipleHubs, K.name, kube, options);
  return kube;
}

const lists = [
  {
    name: 'is not degraded for want of the single bootstrap-hub-kubeconfig',
    klusterlet: klusterlet(BOTH),
    want: { hub1: UNTRIED, hub2: UNTRIED, BootstrapHubsDegraded: UNTRIED },
  },
  {
    name: 'reports a missing secret',
    klusterlet: klusterlet(['hub1', 'hub3']),
    want: { hub1: UNTRIED, hub3: 'False BootstrapSecretMissing', BootstrapHubsDegraded: 'True SomeHubsUnusable' },
  },
  {
    name: 'reports that no hub is left',
    klusterlet: klusterlet(['a', 'b']),
    want: {
      a: 'False BootstrapSecretMissing',
      b: 'False BootstrapSecretMissing',
      BootstrapHubsDegraded: 'True NoHubUsable',
    },
  },
  {
    name: 'reports a single entry',
    klusterlet: klusterlet(['hub1']),
    want: { hub1: UNTRIED, BootstrapHubsDegraded: 'True TooFewKubeConfigs' },
  },
  {
    name: 'counts a duplicate once',
    klusterlet: klusterlet(['hub1', 'hub1']),
    want: { hub1: UNTRIED, BootstrapHubsDegraded: 'True TooFewKubeConfigs,DuplicateKubeConfigs' },
  },
  ...['hub.three', 'x'.repeat(64), 'hub-kubeconfig', 'tmpdir'].map((name) => ({
    name: `reports the unusable name ${name}`,
    klusterlet: klusterlet([...BOTH, name]),
    want: {
      hub1: UNTRIED,
      hub2: UNTRIED,
      [name]: 'False BootstrapSecretError',
      BootstrapHubsDegraded: 'True UnusableSecretNames,SomeHubsUnusable',
    },
  })),
  ...[undefined, { type: 'LocalSecrets' }, { ...listing(BOTH), type: 'None' }].map((bootstrapKubeConfigs) => ({
    name: `takes ${JSON.stringify(bootstrapKubeConfigs)} for an empty list`,
    klusterlet: klusterlet([], { registration: { bootstrapKubeConfigs } }),
    want: { BootstrapHubsDegraded: 'True TooFewKubeConfigs' },
  })),
  {
    name: "drops a removed entry's condition and keeps the operator's",
    klusterlet: klusterlet(BOTH, {
      status: {
        conditions: [condition('BootstrapKubeConfig.old', 'True'), condition('HubConnectionDegraded', 'False')],
      },
    }),
    want: { HubConnectionDegraded: 'False Reported', hub1: UNTRIED, hub2: UNTRIED, BootstrapHubsDegraded: UNTRIED },
  },
  {
    name: 'goes by the first entry of the gate, and withdraws its conditions when that is off',
    klusterlet: klusterlet(BOTH, {
      registration: { featureGates: ['Disable', 'Enable'].map((mode) => ({ feature: 'MultipleHubs', mode })) },
      status: { conditions: [condition('BootstrapHubsDegraded', 'True'), condition('Applied', 'True')] },
    }),
    want: { Applied: 'True Reported' },
  },
];

for (const { name, klusterlet, want } of lists) {
  t.test(name, async (t) => {
    t.strictSame(await statusIn(await settle(t, [klusterlet, secret('hub1'), secret('hub2')])), want);
  });
}

const unusable = [
  { name: 'nothing', config: '', want: /nothing under the key kubeconfig/ },
  { name: 'broken YAML', config: 'token: "hunter2', want: /not valid YAML/ },
  { name: 'plain text', config: 'hunter2', want: /malformed at the top/ },
  {
    name: 'a token that is a list',
    config: kubeconfig({ server }, { token: ['hunter2'] }),
    want: /users\[0\].user.token/,
  },
  { name: 'no context', config: { ...kubeconfig({ server }), 'current-context': 'other' }, want: /no current context/ },
  {
    name: 'no cluster',
    config: { ...kubeconfig({ server }), clusters: [] },
    want: /lacks the current context's cluster/,
  },
  { name: 'a server that is no URL', config: kubeconfig({ server: 'hunter2' }), want: /server is not a URL/ },
  {
    name: 'a proxy that is no URL',
    config: kubeconfig({ server, 'proxy-url': 'me:hunter2@proxy' }),
    want: /proxy-url/,
  },
  { name: 'a command', config: kubeconfig({ server }, { exec: { command: 'hunter2' } }), want: /a command \(exec\)/ },
  {
    name: 'an auth provider',
    config: kubeconfig({ server }, { 'auth-provider': { name: 'oidc' } }),
    want: /auth provider/,
  },
  { name: 'a CA file', config: kubeconfig({ server, 'certificate-authority': 'ca.crt' }), want: /local file/ },
  ...['../hub2/kubeconfig', '/kubeconfig', '/spoke/hub2/kubeconfig', 'constructor'].map((path) => ({
    name: `a CA at ${path}`,
    config: kubeconfig({ server, 'certificate-authority': path }),
    want: /no key of its Secret/,
  })),
  ...['tokenFile', 'token-file', 'client-certificate', 'client-key'].map((field) => ({
    name: field,
    config: kubeconfig({ server }, { [field]: 'hunter2' }),
    want: new RegExp(`a local file \\(${field}\\)`),
  })),
];

for (const { name, config, want } of unusable) {
  t.test(`a kubeconfig with ${name} is an error, and is not quoted`, async (t) => {
    const conditions = await conditionsIn(await settle(t, [klusterlet(BOTH), secret('hub1', config), secret('hub2')]));
    t.match(conditions[0], { status: 'False', reason: 'BootstrapSecretError', message: want });
    t.notMatch(JSON.stringify(conditions), 'hunter2');
  });
}

for (const folder of ['', './', '/spoke/hub1/']) {
  t.test(`files named as ${folder}KEY are read from the same Secret`, async (t) => {
    const user = {
      'client-certificate': `${folder}a.crt`,
      'client-key': `${folder}a.key`,
      tokenFile: `${folder}token`,
    };
    const config = kubeconfig({ server, 'certificate-authority': `${folder}ca.crt` }, user);
    const data = { 'ca.crt': btoa('CA'), 'a.crt': btoa('cert'), 'a.key': btoa('key'), token: btoa('hunter2\n') };
    t.has(readHubAccess(secret('hub1', config, { ...data, 'tls.crt': btoa('other') })), {
      cluster: { caData: data['ca.crt'] },
      user: { certData: data['a.crt'], keyData: data['a.key'], token: 'hunter2' },
    });
  });
}

t.test('names each server without its password, and the one in use', async (t) => {
  const kube = await settle(t, [
    klusterlet(BOTH),
    secret('hub1', kubeconfig({ server: 'https://me:hunter2@hub1.example:6443' })),
    secret('hub2'),
    secret('hub-kubeconfig-secret', kubeconfig({ server: 'https://hub2.example:6443/' }, { 'client-key': 'tls.key' })),
  ]);
  t.match(await conditionsIn(kube), [
    { message: 'https://hub1.example:6443 (not in use)', observedGeneration: 1 },
    { message: 'https://hub2.example:6443 (the hub in use)' },
  ]);
});

t.test("the Secret's own certificate serves where the kubeconfig embeds none", async (t) => {
  const userOf = (user) =>
    readHubAccess(secret('hub1', kubeconfig({ server }, user), { 'tls.crt': 'a', 'tls.key': 'b' })).user;
  t.match(userOf({}), { certData: 'a', keyData: 'b' });
  t.match(userOf({ 'client-certificate-data': 'c', 'client-key-data': 'd' }), { certData: 'c', keyData: 'd' });
});

t.test('a redacted secret in a recording is not taken for a broken one', async (t) => {
  const kube = await settle(t, [klusterlet(BOTH), ...redact([secret('hub1'), secret('hub2')])]);
  t.match(await statusIn(kube), { hub1: UNTRIED, BootstrapHubsDegraded: UNTRIED });
});

t.test('a secret that cannot be read is not reported as missing', async (t) => {
  const kube = memoryHub([klusterlet(BOTH)]);
  const get = kube.get.bind(kube);
  kube.get = (kind, name) =>
    kind === Secret && name.name === 'hub1' ? Promise.reject(new ApiError(500, '', 'etcd is down')) : get(kind, name);
  const result = await run(multipleHubs, K.name, kube);
  t.match(result.errors, [{ message: 'etcd is down' }]);
  t.strictSame(written(result), []);
});

t.test("the event of a listed secret, or of the agent's Deployment, reaches its Klusterlet", async (t) => {
  const kube = memoryHub([klusterlet(BOTH)]);
  const deliver = (object) => {
    const [key] = route(multipleHubs.configure(), { type: 'object', verb: 'add', ref: refOf(kube.put(object)) });
    return converge(t, multipleHubs, key, kube);
  };
  t.strictSame(written(await deliver(secret('unlisted'))), []);
  t.strictSame(written(await deliver(secret('hub1'))), ['patch Klusterlet klusterlet']);
  t.match(written(await deliver(deployment())), [/^patch Deployment/]);
});

t.test('a Klusterlet outside the namespaces setting is left alone', async (t) => {
  t.strictSame(await statusIn(await settle(t, [klusterlet(BOTH)], { settings: { namespaces: ['other'] } })), {});
});

t.test('any list of names gives distinct conditions that the CRD accepts', async (t) => {
  const name = fc.oneof(fc.string({ unit: 'binary' }), fc.string(), fc.string({ minLength: 250, maxLength: 400 }));
  const property = fc.asyncProperty(fc.array(name, { maxLength: 5 }), async (names) => {
    const kube = memoryHub([klusterlet(names)]);
    await run(multipleHubs, K.name, kube);
    const types = (await conditionsIn(kube)).map(({ type }) => type);
    const fits = (type) => type.length <= 316 && /^[A-Za-z0-9][-\w.]*[A-Za-z0-9]$/.test(type);
    return types.length === new Set(names).size + 1 && types.every(fits);
  });
  await t.resolves(fc.assert(property, { seed: 1, numRuns: 100 }));
});

t.test('against a stand-in for a hub', async (t) => {
  let answer = () => {};
  const requests = [];
  const hub = createServer((request, response) => (requests.push(request), answer(response))).listen(0, '127.0.0.1');
  await once(hub, 'listening');
  t.teardown(() => (hub.closeAllConnections(), hub.close()));
  const objects = [
    klusterlet(['hub1']),
    secret('hub1', kubeconfig({ server: `http://127.0.0.1:${hub.address().port}` })),
  ];
  const tried = async (t, probeTimeoutSeconds = 60) =>
    (await conditionsIn(await settle(t, objects, { connect: connectRemote, settings: { probeTimeoutSeconds } })))[0];

  await t.test('a replay opens no connection', async (t) => {
    t.match(await statusIn(await settle(t, objects)), { hub1: UNTRIED });
    t.strictSame(requests, []);
  });
  await t.test('silence ends in a timeout', async (t) => {
    t.match(await tried(t, 0.1), { reason: 'HubUnreachable', message: /does not answer/ });
  });
  await t.test("the hub's own words stay out of the condition, and no token goes without TLS", async (t) => {
    answer = (response) => response.writeHead(503).end(JSON.stringify({ message: `request ${requests.length}` }));
    t.match(await tried(t), { reason: 'HubUnreachable', message: /: it answers 503\.$/ });
    t.equal(requests.at(-1).headers.authorization, undefined);
  });
});
