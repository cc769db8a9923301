import t from 'tap';
import { KlusterletAddonConfig } from '../../../functions/_ocm/addon-config.js';
import { ManagedClusterAddOn } from '../../../functions/_ocm/addon.js';
import { ManagedCluster } from '../../../functions/_ocm/cluster.js';
import addonLabel from '../../../functions/addon-label/index.js';
import { addon, addonConfig, onlineCluster } from '../../support/fixtures.js';
import { deploy, kindsOf, NEEDS_HUB, realHub } from '../../support/real.js';

const GRC = 'policycontroller.addon.open-cluster-management.io';
const config = { namespace: 'east', name: 'east' };

t.test('addon-label on a real API server, under its own account', NEEDS_HUB, async (t) => {
  const hub = await realHub(t, kindsOf(addonLabel.configure()));
  const fn = await deploy(t, hub, addonLabel);
  const labels = async () => (await hub.kube.get(ManagedCluster, { name: 'east' })).metadata.labels;

  await hub.add(
    onlineCluster('east', { metadata: { labels: { team: 'blue' } } }),
    addonConfig('east', ['policyController']),
  );
  t.equal(await fn.send('add', KlusterletAddonConfig, config), 204);
  t.strictSame(await labels(), { team: 'blue', [GRC]: 'true', 'workmanager.addon.open-cluster-management.io': 'true' });

  await hub.add(addon('east', 'policy-controller', { available: 'True' }));
  await fn.send('update', ManagedClusterAddOn, { namespace: 'east', name: 'policy-controller' });
  t.equal((await labels())['feature.open-cluster-management.io/addon-policy-controller'], 'available');

  await hub.kube.patch(KlusterletAddonConfig, config, { spec: { policyController: { enabled: false } } });
  await fn.tick();
  t.notOk(GRC in (await labels()), 'a sweep makes up for a lost event');

  const before = fn.writeCount();
  t.strictSame([await fn.send('update', KlusterletAddonConfig, config), await fn.tick()], [204, 204]);
  t.equal(fn.writeCount(), before, 'a second run writes nothing');

  t.strictSame(fn.errors(), []);
  const clusters = { group: 'cluster.open-cluster-management.io', resource: 'managedclusters' };
  t.notOk(await hub.allows(fn.account, { ...clusters, verb: 'patch', subresource: 'status' }));
});
