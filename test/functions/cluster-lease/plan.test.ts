import t from 'tap';
import { conditionOf, secondsAfter, timestamp } from 'hubfn';
import { Lease } from 'hubfn/kinds';
import { scan } from '../../../eventing/controller/scan.js';
import { ManagedClusterAddOn } from '../../../functions/_ocm/addon.js';
import { ACCEPTED, AVAILABLE, ManagedCluster } from '../../../functions/_ocm/cluster.js';
import clusterLease from '../../../functions/cluster-lease/index.js';
import {
  addon,
  ago,
  cluster,
  condition,
  deleting,
  lease,
  namespace,
  NOW,
  onlineCluster,
} from '../../support/fixtures.js';
import { converge, memoryHub, messages, run, written } from '../../support/memory.js';

const CLOCK = 'ManagedClusterConditionClockSynced';
const UNREACHABLE = { key: 'cluster.open-cluster-management.io/unreachable', effect: 'NoSelect' };
const UNAVAILABLE = { key: 'cluster.open-cluster-management.io/unavailable', effect: 'NoSelect' };
const east = { name: 'east' };

const statusOf = async (hub, type = AVAILABLE, name = 'east') =>
  conditionOf(await hub.get(ManagedCluster, { name }), type)?.status;
const withoutManagedFields = (object) => ({ ...object, metadata: { ...object.metadata, managedFields: undefined } });

const expiries = [
  { name: 'stays available within the grace period', lease: lease('east', ago(299)), want: 'True' },
  { name: 'turns unknown as the grace period ends', lease: lease('east', ago(300)), want: 'Unknown' },
  { name: 'turns unknown after a denial too', lease: lease('east', ago(600)), accepted: 'False', want: 'Unknown' },
  { name: 'has five lease durations of grace', lease: lease('east', ago(49)), duration: 10, want: 'True' },
  { name: 'has no more than five', lease: lease('east', ago(50)), duration: 10, want: 'Unknown' },
  { name: 'takes a duration of zero as 60 s', lease: lease('east', ago(299)), duration: 0, want: 'True' },
  { name: 'counts fractions of a second', lease: lease('east', ago(299.5)), want: 'True' },
  { name: "is not expired by an agent's slow clock", lease: lease('east', ago(30), ago(320)), want: 'True' },
  { name: "is not kept alive by an agent's fast clock", lease: lease('east', ago(300), ago(-3600)), want: 'Unknown' },
  {
    name: 'goes by renewTime without managedFields',
    lease: withoutManagedFields(lease('east', NOW, ago(300))),
    want: 'Unknown',
  },
];
for (const { name, lease, accepted = 'True', duration, want } of expiries) {
  t.test(`a cluster ${name}`, async (t) => {
    const spec = { hubAcceptsClient: accepted === 'True', leaseDurationSeconds: duration };
    const hub = memoryHub([
      cluster('east', { spec, conditions: [condition(ACCEPTED, accepted), condition(AVAILABLE, 'True')] }),
      lease,
    ]);
    await converge(t, clusterLease, 'east', hub);
    t.equal(await statusOf(hub), want);
    t.strictSame((await hub.get(ManagedCluster, east)).spec.taints, want === 'True' ? undefined : [UNREACHABLE]);
  });
}

t.test('a zero lease duration causes no write on a live cluster', async (t) => {
  const conditions = [
    condition(ACCEPTED, 'True'),
    condition(AVAILABLE, 'True'),
    condition(CLOCK, 'True', 'ManagedClusterClockSynced'),
  ];
  const hub = memoryHub([cluster('east', { spec: { leaseDurationSeconds: 0 }, conditions }), lease('east', ago(1))]);
  const result = await run(clusterLease, 'east', hub);
  t.strictSame(written(result), []);
  t.strictSame(messages(result, 'note'), ['its lease was last renewed 1s ago; it expires at 2030-01-01T12:04:59Z']);
});

t.test('expiry needs no event: the first sweep at or after it finds the key, as urgent', async (t) => {
  const hub = memoryHub([onlineCluster('east'), lease('east', ago(299))]);
  await run(clusterLease, 'east', hub);
  const urgencyAt = async (now) => {
    const found = [];
    await scan(clusterLease.configure(), { kube: hub, now }, ({ changes }) =>
      found.push(...changes.map(({ urgent }) => urgent)),
    );
    return found;
  };
  t.strictSame(await urgencyAt(NOW), []);
  t.strictSame(await urgencyAt(secondsAfter(NOW, 1)), [true, true]);
});

t.test('a missing lease is created, with six fraction digits', async (t) => {
  const hub = memoryHub([namespace('east'), cluster('east', { conditions: [condition(ACCEPTED, 'True')] })]);
  await converge(t, clusterLease, 'east', hub);
  const [created] = await hub.list(Lease);
  t.strictSame(created.spec, { holderIdentity: 'managed-cluster-lease', renewTime: '2030-01-01T12:00:00.000000Z' });
  t.strictSame(
    [await statusOf(hub), await statusOf(hub, CLOCK)],
    [undefined, undefined],
    'the agent has said nothing yet',
  );
});

for (const [state, namespaces] of Object.entries({
  gone: [],
  terminating: [namespace('east', deleting('kubernetes'))],
})) {
  t.test(`a cluster with no lease, whose namespace is ${state}, is unknown`, async (t) => {
    const hub = memoryHub([onlineCluster('east'), ...namespaces]);
    t.match(messages(await converge(t, clusterLease, 'east', hub), 'wait'), [/namespace east/]);
    t.strictSame([await statusOf(hub), (await hub.get(ManagedCluster, east)).spec.taints], ['Unknown', [UNREACHABLE]]);
  });
}

t.test("a predecessor's lease says nothing of a cluster, whose grace starts at its acceptance", async (t) => {
  const conditions = [condition(ACCEPTED, 'True', 'Accepted', ago(299)), condition(AVAILABLE, 'True', 'Up', ago(290))];
  const metadata = { creationTimestamp: timestamp(ago(3600)) };
  const hub = memoryHub([cluster('east', { metadata, conditions }), lease('east', ago(86_400), ago(90_000))]);
  t.strictSame(written(await run(clusterLease, 'east', hub)), []);
  await converge(t, clusterLease, 'east', hub, { now: secondsAfter(NOW, 1) });
  t.strictSame([await statusOf(hub), await statusOf(hub, CLOCK)], ['Unknown', undefined]);
});

t.test('a cluster whose name was refused gets no lease in that namespace', async (t) => {
  const conditions = [condition(ACCEPTED, 'False', 'ClusterNameRefused')];
  const hub = memoryHub([namespace('kube-system'), cluster('kube-system', { conditions })]);
  await converge(t, clusterLease, 'kube-system', hub);
  t.strictSame(await hub.list(Lease), []);
});

t.test('a cluster that was never accepted gets a taint but no lease', async (t) => {
  const hub = memoryHub([namespace('east'), cluster('east', { spec: { hubAcceptsClient: false } })]);
  t.strictSame(written(await converge(t, clusterLease, 'east', hub)), ['patch ManagedCluster east']);
  t.strictSame((await hub.get(ManagedCluster, east)).spec.taints, [UNREACHABLE]);
});

t.test('a cluster that is being deleted and has no lease is unknown at once, and is not tainted', async (t) => {
  const hub = memoryHub([namespace('east'), onlineCluster('east', { metadata: deleting('example.com/hold') })]);
  await converge(t, clusterLease, 'east', hub);
  t.strictSame(
    [await statusOf(hub), (await hub.get(ManagedCluster, east)).spec.taints, await hub.list(Lease)],
    ['Unknown', undefined, []],
  );
});

const users = { key: 'example.com/gpu', effect: 'PreferNoSelect', timeAdded: '2026-01-01T00:00:00Z' };
const stamped = (taint) => ({ ...taint, timeAdded: '2027-01-01T00:00:00Z' });
const taints = [
  {
    name: "a new taint has no timeAdded, and a user's keeps its own",
    available: 'Unknown',
    from: [users],
    want: [users, UNREACHABLE],
  },
  {
    name: 'a taint that is right keeps its timeAdded',
    available: 'Unknown',
    from: [stamped(UNREACHABLE), users],
    want: [stamped(UNREACHABLE), users],
  },
  {
    name: 'unavailable replaces unreachable',
    available: 'False',
    from: [stamped(UNREACHABLE), users],
    want: [users, UNAVAILABLE],
  },
  {
    name: 'an available cluster has neither',
    available: 'True',
    from: [UNREACHABLE, users, UNAVAILABLE],
    want: [users],
  },
  {
    name: 'a weakened effect is put right',
    available: 'False',
    from: [{ ...UNAVAILABLE, effect: 'PreferNoSelect' }],
    want: [UNAVAILABLE],
  },
];
for (const { name, available, from, want } of taints) {
  t.test(name, async (t) => {
    const hub = memoryHub([cluster('east', { spec: { taints: from }, conditions: [condition(AVAILABLE, available)] })]);
    await converge(t, clusterLease, 'east', hub);
    t.strictSame((await hub.get(ManagedCluster, east)).spec.taints, want);
  });
}

t.test("an unknown cluster's add-ons are unknown for the same reason, and no others", async (t) => {
  const hub = memoryHub([
    onlineCluster('east'),
    lease('east', ago(300)),
    addon('east', 'reported', { available: 'True' }),
    addon('east', 'unreported'),
    addon('west', 'elsewhere', { available: 'True' }),
  ]);
  await converge(t, clusterLease, 'east', hub);
  const silent = ['Unknown', 'ManagedClusterLeaseUpdateStopped', 'Registration agent stopped updating its lease.'];
  const states = (await hub.list(ManagedClusterAddOn)).map((addon) => conditionOf(addon, 'Available'));
  t.strictSame(
    states.map(({ status, reason, message }) => [status, reason, message]),
    [silent, silent, ['True', 'Reported', 'Reported']],
  );
});

t.test('only the agent brings a cluster back', async (t) => {
  const hub = memoryHub([
    cluster('east', { conditions: [condition(ACCEPTED, 'True'), condition(AVAILABLE, 'Unknown')] }),
    lease('east', NOW),
  ]);
  await converge(t, clusterLease, 'east', hub);
  t.equal(await statusOf(hub), 'Unknown');
});

const skip = { 'registration.open-cluster-management.io/skip-clock-sync-check': 'true' };
const clocks = [
  { name: 'a clock within the grace is synced', skew: -300, want: 'True' },
  { name: 'a clock ten minutes behind is out of sync', skew: -600, want: 'False' },
  { name: 'a clock too far ahead is out of sync', skew: 301, want: 'False' },
  { name: 'the annotation skips the check', skew: -600, annotations: skip, want: 'True' },
];
for (const { name, skew, annotations, want } of clocks) {
  t.test(name, async (t) => {
    const hub = memoryHub([
      onlineCluster('east', { metadata: { annotations } }),
      lease('east', NOW, secondsAfter(NOW, skew)),
    ]);
    await converge(t, clusterLease, 'east', hub);
    t.strictSame([await statusOf(hub, CLOCK), await statusOf(hub)], [want, want === 'True' ? 'True' : 'Unknown']);
    const { message } = conditionOf(await hub.get(ManagedCluster, east), AVAILABLE);
    t.equal(/clock is out of sync/.test(message), want === 'False', 'the message says why');
  });
}

t.test('a dump without managedFields does not overturn the clock condition', async (t) => {
  const conditions = [condition(ACCEPTED, 'True'), condition(AVAILABLE, 'True'), condition(CLOCK, 'False')];
  const hub = memoryHub([cluster('east', { conditions }), withoutManagedFields(lease('east', NOW))]);
  await converge(t, clusterLease, 'east', hub);
  t.strictSame([await statusOf(hub, CLOCK), await statusOf(hub)], ['False', 'Unknown']);
});

t.test('when most leases stop together', async (t) => {
  const fleet = (silences) =>
    memoryHub(silences.flatMap((seconds, i) => [onlineCluster(`c${i}`), lease(`c${i}`, ago(seconds))]));
  const survey = (kube, now = NOW) => scan(clusterLease.configure(), { kube, now }, () => {});

  const outages = [
    { name: 'all at once', silences: [300, 300, 300], suspected: true },
    { name: 'as the first of staggered leases expires', silences: [300, 280, 260, 241], suspected: true },
    {
      name: 'also among clusters that died long ago',
      silences: [300, 290, 280, 5, 9e3, 9e4, 9e5, 9e6],
      suspected: true,
    },
    { name: 'not before one has expired', silences: [299, 299, 299], suspected: false },
    { name: 'not for half of them', silences: [300, 300, 300, 5, 5, 5], suspected: false },
    { name: 'not for two', silences: [300, 300], suspected: false },
    { name: 'not for clusters that died one by one', silences: [300, 3000, 30_000, 5], suspected: false },
  ];
  for (const { name, silences, suspected } of outages) {
    await t.test(`the hub is suspected: ${name}`, async (t) => {
      const { warnings, gauges } = await survey(fleet(silences));
      t.equal(/hub is the likely cause/.test(warnings.join()), suspected);
      t.strictSame(gauges.find(({ name }) => name === 'hub_fault_suspected').samples, [{ value: Number(suspected) }]);
    });
  }

  const holds = [
    { name: 'marking goes ahead by default', silences: [300, 300, 300], hold: false, want: 'Unknown' },
    { name: 'the setting holds back marking and tainting', silences: [599, 599, 599], hold: true, want: 'True' },
    { name: 'for one more grace period only', silences: [600, 600, 600], hold: true, want: 'Unknown' },
    { name: 'and not for a lone cluster', silences: [300, 5, 5], hold: true, want: 'Unknown' },
    {
      name: 'an event does not get ahead of the sweep that can tell',
      silences: [300, 300, 300],
      hold: true,
      surveyed: ago(10),
      want: 'True',
    },
  ];
  for (const { name, silences, hold, surveyed, want } of holds) {
    await t.test(name, async (t) => {
      const hub = fleet(silences);
      const { facts } = await survey(hub, surveyed);
      await converge(t, clusterLease, 'c0', hub, { settings: { holdOnMassExpiry: hold }, survey: facts });
      const { spec } = await hub.get(ManagedCluster, { name: 'c0' });
      t.strictSame(
        [await statusOf(hub, AVAILABLE, 'c0'), spec.taints],
        [want, want === 'True' ? undefined : [UNREACHABLE]],
      );
    });
  }
});

t.test('a sweep counts the clusters by state', async (t) => {
  const accepted = (name, available) =>
    cluster(name, { conditions: [condition(ACCEPTED, 'True'), condition(AVAILABLE, available)] });
  const kube = memoryHub([
    cluster('new'),
    cluster('denied', { conditions: [condition(ACCEPTED, 'False')] }),
    accepted('up-1', 'True'),
    accepted('up-2', 'True'),
    accepted('silent', 'Unknown'),
    onlineCluster('leaving', { metadata: deleting('example.com/hold') }),
  ]);
  const { gauges } = await scan(clusterLease.configure(), { kube, now: NOW }, () => {});
  const counts = Object.fromEntries(gauges[0].samples.map(({ labels, value }) => [labels.state, value]));
  t.strictSame(counts, { pending: 1, denied: 1, available: 2, unavailable: 0, unknown: 1, detaching: 1 });
});
