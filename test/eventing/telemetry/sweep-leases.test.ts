import t from 'tap';
import { secondsAfter } from 'hubfn';
import { isLeaseCurrent, Lease, microTimestamp } from 'hubfn/kinds';
import { LiveClient } from '../../../eventing/kube/client/live-client.js';
import { listSweepLeases, sweepLeaseGrant, SweepLeases } from '../../../eventing/telemetry/sweep-leases.js';
import { NOW } from '../../support/fixtures.js';
import { eventually } from '../../support/processes.js';
import { addAccount, NEEDS_HUB, realHub } from '../../support/real.js';
import { capturedLog, copier, unavailable } from '../../support/runtime.js';

const GOOD = { verdict: 'done', keys: 4, repaired: 0, failed: 0 };
const at = (seconds) => microTimestamp(secondsAfter(NOW, seconds));

t.test('sweep Leases', NEEDS_HUB, async (t) => {
  const hub = await realHub(t);
  const { log, said } = capturedLog();
  let seconds = 0;
  const leasesIn = (namespace, client = hub.kube) =>
    new SweepLeases(client, { namespace, log, now: () => secondsAfter(NOW, seconds) });
  const sweep = (leases, name, time, result = {}) => {
    seconds = time;
    leases.swept(copier({ name }), { ...GOOD, ...result });
  };
  const renewed = (namespace, name, time) =>
    eventually('a renewal', async () => {
      const lease = await hub.kube.get(Lease, { namespace, name });
      return lease?.spec.renewTime === at(time) && lease;
    });

  t.test('a good sweep makes the Lease, and the namespace if need be', async (t) => {
    const leases = leasesIn('fresh');
    for (const name of ['one', 'two']) sweep(leases, name, 0);
    const [lease] = [await renewed('fresh', 'one', 0), await renewed('fresh', 'two', 0)];
    t.strictSame(
      [719, 720].map((time) => isLeaseCurrent(lease, secondsAfter(NOW, time))),
      [true, false],
    );
    t.equal((await listSweepLeases(hub.kube, 'fresh')).length, 2);
  });

  const histories = [
    { name: 'a spell of health outlasts the process', between: [], end: 700, since: 0 },
    { name: 'a lapse starts a new spell', between: [], end: 720, since: 720 },
    { name: 'a sweep that fell short is no evidence', between: [{ error: unavailable() }], end: 900, since: 900 },
    { name: 'nor is one in which most keys failed', between: [{ failed: 3 }], end: 900, since: 900 },
    { name: 'one in which a few failed is', between: [{ failed: 2 }], counts: true, end: 900, since: 0 },
  ];
  for (const [i, { name, between, counts, end, since }] of histories.entries()) {
    t.test(name, async (t) => {
      const namespace = `history-${i}`;
      sweep(leasesIn(namespace), 'one', 0);
      await renewed(namespace, 'one', 0);
      for (const result of between) sweep(leasesIn(namespace), 'one', 300, result);
      if (counts) await renewed(namespace, 'one', 300);
      sweep(leasesIn(namespace), 'one', end);
      t.equal((await renewed(namespace, 'one', end)).spec.acquireTime, at(since));
    });
  }

  t.test("its generated right is enough for a function's own Lease, and for no other", async (t) => {
    const { namespace, ...rule } = sweepLeaseGrant(copier({ name: 'one' }), 'narrow');
    const kubeconfig = await addAccount(hub, { namespace, name: 'one' }, [{ namespace, rule }]);
    const client = await LiveClient.connect({ kubeconfig });
    t.teardown(() => client.close());
    const leases = leasesIn(namespace, client);
    for (const time of [0, 300]) {
      sweep(leases, 'one', time);
      await renewed(namespace, 'one', time);
    }
    sweep(leases, 'two', 300);
    t.match(await eventually('a warning', () => said('warn')[0]), /sweep Lease not renewed: .*forbidden/);
  });
});
