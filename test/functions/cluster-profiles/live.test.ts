import t from 'tap';
import { ManagedClusterSetBinding } from '../../../functions/_ocm/cluster-set.js';
import { AVAILABLE, ManagedCluster } from '../../../functions/_ocm/cluster.js';
import clusterProfiles from '../../../functions/cluster-profiles/index.js';
import { ClusterProfile } from '../../../functions/cluster-profiles/profile.js';
import { condition } from '../../support/fixtures.js';
import { deploy, kindsOf, NEEDS_HUB, realHub } from '../../support/real.js';
import { clusterSet, member, setBinding } from '../cluster-sets/fixtures.js';

const profile = { namespace: 'team', name: 'east' };
const binding = { namespace: 'team', name: 'shop' };

t.test('cluster-profiles on a real API server, under its own account', NEEDS_HUB, async (t) => {
  const hub = await realHub(t, kindsOf(clusterProfiles.configure()));
  const { kube } = hub;
  const fn = await deploy(t, hub, clusterProfiles);
  const healthy = { status: { conditions: [{ type: 'ControlPlaneHealthy', status: 'True' }] } };

  await hub.add(
    clusterSet('shop'),
    setBinding('team', 'shop', { conditions: [condition('Bound', 'True')] }),
    member('east', 'shop', {}, { conditions: [condition(AVAILABLE, 'True')] }),
  );
  t.equal(await fn.send('add', ManagedCluster, { name: 'east' }), 204);
  t.match(await kube.get(ClusterProfile, profile), healthy);

  await kube.delete(ClusterProfile, profile);
  await fn.send('delete', ClusterProfile, profile);
  t.match(await kube.get(ClusterProfile, profile), healthy, 'one that is deleted by hand is made again');

  const before = fn.writeCount();
  t.strictSame([await fn.send('update', ManagedCluster, { name: 'east' }), await fn.tick()], [204, 204]);
  t.equal(fn.writeCount(), before, 'a second run writes nothing');

  await kube.delete(ManagedClusterSetBinding, binding);
  await fn.send('delete', ManagedClusterSetBinding, binding);
  t.strictSame([await kube.list(ClusterProfile), fn.errors()], [[], []]);
});
