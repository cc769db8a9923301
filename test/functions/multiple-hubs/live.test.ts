import { readFileSync } from 'node:fs';
import t from 'tap';
import { Deployment, Secret, ServiceAccount } from 'hubfn/kinds';
import { ManagedCluster } from '../../../functions/_ocm/cluster.js';
import { Klusterlet } from '../../../functions/_ocm/klusterlet.js';
import { CertificateSigningRequest } from '../../../functions/csr-approve/csr.js';
import multipleHubs from '../../../functions/multiple-hubs/index.js';
import { accountWith, ruleFor } from '../../../infra/manifests/rbac.js';
import { cluster, condition } from '../../support/fixtures.js';
import { eventually } from '../../support/processes.js';
import { deploy, kindsOf, NEEDS_HUB, realHub } from '../../support/real.js';
import {
  AGENT,
  AGENT_NAMESPACE,
  conditionsIn,
  deployment,
  K,
  klusterlet,
  kubeconfig,
  listing,
  secret,
  statusIn,
} from './fixtures.js';

const USABLE = 'True BootstrapSecretFunctional';

/** A kubeconfig for a new account on this hub. */
async function bootstrap(hub, name, csrVerbs = ['create', 'get', 'list', 'watch']) {
  const account = { namespace: 'bootstrap', name };
  const rules = [ruleFor(ManagedCluster, ['create', 'get']), ruleFor(CertificateSigningRequest, csrVerbs)];
  await hub.add(
    ...accountWith(
      account,
      rules.map((rule) => ({ rule })),
    ),
  );
  const review = { verb: 'get', group: 'certificates.k8s.io', resource: 'certificatesigningrequests' };
  await eventually('RBAC to take effect', () => hub.allows(account, review));
  return kubeconfig(addressOf(hub), { token: await hub.tokenFor(account) });
}

const addressOf = ({ server }) => ({
  server: server.url,
  'certificate-authority-data': readFileSync(server.caFile, 'base64'),
});

t.test('multiple-hubs with two real hubs, under its own account', NEEDS_HUB, async (t) => {
  // The first hub also holds the Klusterlet, as one that manages itself does.
  const first = await realHub(t, [ManagedCluster, ...kindsOf(multipleHubs.configure())]);
  const second = await realHub(t, [ManagedCluster]);
  const { kube } = first;
  const [config1, config2] = [await bootstrap(first, 'agent'), await bootstrap(second, 'agent')];
  await second.add(cluster('east'));
  await first.add(
    klusterlet(['hub1', 'hub2'], { status: { conditions: [condition('Applied', 'True')] } }),
    deployment(),
    secret('hub1', config1),
    secret('hub2', config2),
    secret('hub-kubeconfig-secret', config2),
  );
  const fn = await deploy(t, first, multipleHubs, { probeTimeoutSeconds: 60, namespaces: [AGENT_NAMESPACE] });

  const swept = async (t) => {
    t.equal(await fn.tick(), 204);
    const objects = () => Promise.all([kube.get(Klusterlet, K), kube.get(Deployment, AGENT)]);
    const before = await objects();
    await fn.send('update', Klusterlet, K);
    t.strictSame(await objects(), before, 'a second run writes nothing');
    return statusIn(kube);
  };

  await t.test('wires the agent, and finds both hubs usable', async (t) => {
    t.equal(await fn.send('add', Klusterlet, K), 204);
    const [agent] = (await kube.get(Deployment, AGENT)).spec.template.spec.containers;
    t.strictSame(
      agent.volumeMounts.map(({ name }) => name),
      ['hub-kubeconfig', 'hub1', 'hub2'],
    );
    t.strictSame(await swept(t), {
      Applied: 'True Reported',
      hub1: USABLE,
      hub2: USABLE,
      BootstrapHubsDegraded: 'False AllHubsUsable',
    });
    t.match((await conditionsIn(kube)).slice(1), [
      { message: `${first.server.url} (not in use): cluster east can register there.` },
      { message: `${second.server.url} (the hub in use): it accepts cluster east.` },
    ]);
  });

  await t.test('a hub that denies the cluster', async (t) => {
    await second.kube.patch(ManagedCluster, { name: 'east' }, { spec: { hubAcceptsClient: false } });
    t.match(await swept(t), {
      hub1: USABLE,
      hub2: 'False HubDeniedCluster',
      BootstrapHubsDegraded: 'True SomeHubsUnusable',
    });
  });

  await t.test('credentials that are revoked, too weak or malformed, and a CA that does not fit', async (t) => {
    const garbage = { 'client-certificate-data': btoa('x'), 'client-key-data': btoa('y') };
    const configs = {
      revoked: await bootstrap(second, 'revoked'),
      weak: await bootstrap(second, 'weak', ['create', 'get']),
      malformed: kubeconfig(addressOf(second), garbage),
      untrusted: kubeconfig({ ...addressOf(first), server: second.server.url }),
    };
    await second.kube.delete(ServiceAccount, { namespace: 'bootstrap', name: 'revoked' });
    await first.add(...Object.entries(configs).map(([name, config]) => secret(name, config)));
    const bootstrapKubeConfigs = listing(['hub1', 'hub2', ...Object.keys(configs)]);
    await kube.patch(Klusterlet, K, { spec: { registrationConfiguration: { bootstrapKubeConfigs } } });
    // The server caches both accounts and its verdicts on tokens.
    await eventually(
      'the revocation',
      async () => (await fn.tick(), /Unauthorized/.test((await statusIn(kube)).revoked)),
    );
    await swept(t);
    t.match((await conditionsIn(kube)).slice(-4), [
      { reason: 'BootstrapSecretUnauthorized', message: /refuses these credentials \(401\)/ },
      { reason: 'BootstrapSecretUnauthorized', message: /may not list certificatesigningrequests/ },
      { reason: 'BootstrapSecretError', message: /malformed/ },
      { reason: 'BootstrapSecretError', message: /does not trust its certificate/ },
    ]);
  });

  await t.test('a hub that is stopped', async (t) => {
    await second.server.pause();
    t.match(await swept(t), { hub1: USABLE, hub2: 'False HubUnreachable' });
  });

  await t.test('a secret that goes missing', async (t) => {
    const { metadata } = secret('hub1');
    await kube.delete(Secret, metadata);
    t.equal(await fn.send('delete', Secret, metadata), 204);
    t.match(await statusIn(kube), { hub1: 'False BootstrapSecretMissing', BootstrapHubsDegraded: 'True NoHubUsable' });
  });

  t.strictSame(fn.errors(), []);
  t.notMatch(fn.output.stderr + JSON.stringify(await conditionsIn(kube)), config1.users[0].user.token);
  t.notOk(await first.allows(fn.account, { verb: 'get', resource: 'secrets', namespace: 'default' }));
  t.notOk(await first.allows(fn.account, { verb: 'list', resource: 'secrets', namespace: AGENT_NAMESPACE }));
  t.notOk(
    await first.allows(fn.account, {
      verb: 'patch',
      group: 'operator.open-cluster-management.io',
      resource: 'klusterlets',
    }),
  );
});
