import t from 'tap';
import { Secret } from 'hubfn/kinds';
import { KlusterletAddonConfig } from '../../../functions/_ocm/addon-config.js';
import { ClusterManagementAddOn, ManagedClusterAddOn } from '../../../functions/_ocm/addon.js';
import { ManagedCluster } from '../../../functions/_ocm/cluster.js';
import addonEnable from '../../../functions/addon-enable/index.js';
import { imageManifest, inEast, namesOf } from '../../support/addons.js';
import { cluster } from '../../support/fixtures.js';
import { deploy, kindsOf, NEEDS_HUB, realHub } from '../../support/real.js';
import { ALL_ADDONS, installConfig, manager, mirrors, valuesOf } from './support.js';

const east = { name: 'east' };

t.test('addon-enable on a real API server, under its own account', NEEDS_HUB, async (t) => {
  const hub = await realHub(t, kindsOf(addonEnable.configure()));
  const { kube } = hub;
  const fn = await deploy(t, hub, addonEnable, { watchInstallConfig: true });
  const sectionsOf = async (name) => Object.keys(JSON.parse(await valuesOf(kube, name)).global);

  await t.test('makes a default config once the namespace exists, and its add-ons', async (t) => {
    const asks = { 'agent.open-cluster-management.io/create-with-default-klusterletaddonconfig': 'true' };
    const annotations = { ...asks, ...mirrors(['registry.example', 'm.example']) };
    await hub.add(imageManifest(), cluster('east', { metadata: { annotations } }));
    t.equal(await fn.send('add', ManagedCluster, east), 204);
    t.strictSame(await kube.list(KlusterletAddonConfig), []);

    await hub.add(installConfig('proxy: {httpProxy: "http://p.example:3128"}'));
    t.equal(await fn.send('update', ManagedCluster, east), 204);
    t.strictSame(await namesOf(kube, ManagedClusterAddOn), ALL_ADDONS);
    t.strictSame(await sectionsOf('application-manager'), ['imageOverrides', 'proxyConfig']);
    t.strictSame(await sectionsOf('search-collector'), ['imageOverrides']);
  });

  await t.test('writes nothing the second time', async (t) => {
    const before = fn.writeCount();
    t.strictSame([await fn.send('update', KlusterletAddonConfig, inEast('east')), await fn.tick()], [204, 204]);
    t.equal(fn.writeCount(), before);
  });

  await t.test('clears the proxy when its Secret goes, and may not list Secrets', async (t) => {
    await kube.delete(Secret, inEast('east-install-config'));
    t.equal(await fn.send('delete', Secret, inEast('east-install-config')), 204);
    t.equal((await kube.get(KlusterletAddonConfig, inEast('east'))).status.ocpGlobalProxy, undefined);
    t.notMatch(await valuesOf(kube, 'application-manager'), 'p.example');
    for (const verb of ['list', 'watch']) t.notOk(await hub.allows(fn.account, { verb, resource: 'secrets' }), verb);
  });

  await t.test('deletes a switched-off add-on once Placements no longer install it', async (t) => {
    await hub.add(manager('search-collector', 'Placements'));
    await kube.patch(KlusterletAddonConfig, inEast('east'), { spec: { searchCollector: { enabled: false } } });
    t.equal(await fn.send('update', KlusterletAddonConfig, inEast('east')), 204);
    t.strictSame(await namesOf(kube, ManagedClusterAddOn), ALL_ADDONS);

    await kube.delete(ClusterManagementAddOn, { name: 'search-collector' });
    t.equal(await fn.send('delete', ClusterManagementAddOn, { name: 'search-collector' }), 204);
    t.strictSame(await namesOf(kube, ManagedClusterAddOn), ALL_ADDONS.slice(0, -1));
  });

  t.strictSame(fn.errors(), []);
});
