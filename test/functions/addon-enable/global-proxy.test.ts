import t from 'tap';
import { conditionOf, objectOf } from 'hubfn';
import { Secret } from 'hubfn/kinds';
import { scan } from '../../../eventing/controller/scan.js';
import { KlusterletAddonConfig } from '../../../functions/_ocm/addon-config.js';
import addonEnable from '../../../functions/addon-enable/index.js';
import { inEast, PAUSED, spyOn } from '../../support/addons.js';
import { addonConfig, cluster, NOW } from '../../support/fixtures.js';
import { converge, run } from '../../support/memory.js';
import { ALL, hubWith, installConfig, valuesOf } from './support.js';

const httpProxy = 'http://p.example:3128';
const PROXIED = `proxy: {httpProxy: "${httpProxy}"}\n`;
const ALWAYS = '.cluster.local,.svc,127.0.0.1';
const configIn = (hub) => hub.get(KlusterletAddonConfig, inEast('east'));

const FULL = `
metadata: {name: east}
baseDomain: example.com
proxy: {httpsProxy: "${httpProxy}", noProxy: "z.example, .svc,,10.0.0.0/16"}
networking:
  clusterNetwork: [{cidr: 10.128.0.0/14, hostPrefix: 23}]
  machineNetwork: [{cidr: 10.0.0.0/16}]
  serviceNetwork: [172.30.0.0/16]
platform: {baremetal: {}}
`;

const none = { reason: 'False OCPGlobalProxyNotDetected' };
const fails = { reason: 'False OCPGlobalProxyNotDetectedFail' };

for (const { name, secret, reason = 'True OCPGlobalProxyDetected', want, says = 'Secret east/east-install-config' } of [
  { name: 'no Secret', ...none },
  { name: 'an empty file', secret: installConfig(''), ...none },
  { name: 'an empty proxy', secret: installConfig('proxy: {httpProxy: ""}'), ...none },
  { name: 'another key', secret: installConfig(PROXIED, 'config.yaml'), ...fails, says: 'no key install-config.yaml' },
  { name: 'bad YAML', secret: installConfig('a: 1\npullSecret: hunter2: x'), ...fails, says: 'not YAML at line 2' },
  { name: 'an unknown alias', secret: installConfig('proxy: *hunter2'), ...fails },
  { name: 'a proxy that is text', secret: installConfig('proxy: hunter2'), ...fails, says: 'proxy in install-config' },
  {
    name: 'a network that is no object',
    secret: installConfig(`${PROXIED}networking: {clusterNetwork: [10.0.0.0/8]}`),
    ...fails,
    says: 'networking.clusterNetwork.0',
  },
  { name: 'noProxy for everything', secret: installConfig('proxy: {noProxy: "*"}'), want: { noProxy: '*' } },
  {
    name: "networks, and a user's list with duplicates",
    secret: installConfig(FULL),
    want: {
      httpsProxy: httpProxy,
      noProxy:
        '.cluster.local,.svc,10.0.0.0/16,10.128.0.0/14,127.0.0.1,172.30.0.0/16,api-int.east.example.com,localhost,z.example',
    },
  },
  ...['aws: {region: a}', 'azure: {region: a}', 'gcp: {region: a}', 'openstack: {externalNetwork: a}'].map((cloud) => ({
    name: cloud,
    secret: installConfig(`${PROXIED}platform: {${cloud}}`),
    want: { httpProxy, noProxy: `${ALWAYS},169.254.169.254,localhost` },
  })),
]) {
  t.test(`the proxy status with ${name}`, async (t) => {
    const stale = { ocpGlobalProxy: { httpProxy: 'old', httpsProxy: 'old', noProxy: 'old' } };
    const hub = hubWith({ config: { ...addonConfig('east'), status: stale }, others: secret ?? [] });
    await converge(t, addonEnable, 'east', hub);
    const config = await configIn(hub);
    const condition = conditionOf(config, 'OCPGlobalProxyDetected');
    t.strictSame([`${condition.status} ${condition.reason}`, config.status.ocpGlobalProxy], [reason, want]);
    t.match(condition.message, says);
    t.notMatch(condition.message, 'hunter2', 'the message quotes nothing from the Secret');
  });
}

for (const { name, applicationManager, metadata, want } of [
  { name: 'is given the global proxy', applicationManager: { enabled: true }, want: 'OCPGlobalProxy' },
  { name: 'keeps its own policy', applicationManager: { enabled: true, proxyPolicy: 'Disabled' }, want: 'Disabled' },
  { name: 'is left alone when off', applicationManager: { enabled: false } },
  { name: 'is left alone when paused', applicationManager: { enabled: true }, metadata: PAUSED },
]) {
  t.test(`the application manager ${name}`, async (t) => {
    const config = addonConfig('east', [], { metadata, spec: { applicationManager } });
    const hub = hubWith({ config, others: installConfig(PROXIED) });
    await converge(t, addonEnable, 'east', hub);
    const { spec, status } = await configIn(hub);
    t.strictSame([spec.applicationManager.proxyPolicy, status.ocpGlobalProxy.httpProxy], [want, httpProxy]);
  });
}

t.test('add-ons are created with the global proxy at once', async (t) => {
  const hub = hubWith({ others: installConfig(PROXIED) });
  const { writes } = await converge(t, addonEnable, 'east', hub);
  t.equal(writes.length, 7, 'the status, the policy and five add-ons');
  t.strictSame(JSON.parse(await valuesOf(hub, 'application-manager')).global.proxyConfig, {
    HTTP_PROXY: httpProxy,
    HTTPS_PROXY: '',
    NO_PROXY: `${ALWAYS},localhost`,
  });
  t.equal(await valuesOf(hub, 'search-collector'), undefined);
});

t.test('an unreadable Secret does not clear the proxy', async (t) => {
  const hub = hubWith({ others: installConfig(PROXIED) });
  await run(addonEnable, 'east', hub);
  t.match(await run(addonEnable, 'east', spyOn(hub, Secret)), { errors: [{ message: 'unreadable' }] });
  t.equal((await configIn(hub)).status.ocpGlobalProxy.httpProxy, httpProxy);
});

t.test('only the one Secret is read, by name, and a sweep reads none', async (t) => {
  const unrelated = objectOf(Secret, inEast('unrelated'));
  const hub = hubWith({
    config: addonConfig('east', ALL),
    others: [installConfig(PROXIED), unrelated, cluster('bare')],
  });
  const sweep = async (options) => {
    const [kube, due] = [spyOn(hub), []];
    await scan(addonEnable.configure(), { kube, now: NOW, ...options }, ({ key, changes, error }) => {
      if (changes.length > 0 || error) due.push(key);
    });
    return { due, reads: kube.reads.filter((read) => read.startsWith('get') || read.includes('Secret')) };
  };
  t.strictSame(await sweep(), { due: ['east'], reads: [] });
  const kube = spyOn(hub);
  await run(addonEnable, 'east', kube);
  t.strictSame(
    new Set(kube.reads.filter((read) => read.includes('Secret'))),
    new Set(['get Secret east/east-install-config']),
  );
  t.strictSame(await sweep(), { due: [], reads: [] });

  hub.put(installConfig(''));
  t.strictSame((await sweep({ thorough: true })).due, ['east']);
});
