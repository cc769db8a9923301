import t from 'tap';
import { andThen, create, defineFunction, objectOf, patch, remove, setLabels, urgently } from 'hubfn';
import { ConfigMap } from 'hubfn/kinds';
import { ApiError } from '../../../eventing/kube/errors.js';
import { refTo } from '../../../eventing/kube/objects.js';
import { holdable, without } from '../../../eventing/rollout/changes.js';
import { rolloutPolicy } from '../../../eventing/rollout/policy.js';
import { sharedInputsOf } from '../../../eventing/rollout/revision.js';
import { layOut } from '../../../eventing/rollout/waves.js';
import { ManagedCluster } from '../../../functions/_ocm/cluster.js';
import addonEnable from '../../../functions/addon-enable/index.js';
import addonRender from '../../../functions/addon-render/index.js';
import hubAccept from '../../../functions/hub-accept/index.js';
import { addon, cluster, deleting } from '../../support/fixtures.js';
import { changed, gate, names, unavailable } from '../../support/runtime.js';
import { member, release, RELEASE, settledFleet, stoppedFleet } from './support.js';

const FIRST = ['c0000', 'c0001', 'c0002'];
const RECORD = refTo(ConfigMap, { namespace: 'hubfn', name: 'hubfn-rollout-installer' });

t.test('a good change goes in waves, each after a soak', async (t) => {
  const fleet = await settledFleet(20);
  await fleet.put(release('v2'));
  const reach = [fleet.running('v2').length];
  await fleet.pass(60, () => reach.push(fleet.running('v2').length));

  t.strictSame([...new Set(reach)], [3, 8, 13, 18, 20]);
  t.strictSame(reach.slice(10, 12), [3, 8], 'the change is seen after a minute, and soaks for ten');
  t.match(await fleet.rollout(), { state: 'Complete', cause: 'a change to ConfigMap platform/release' });
  const metrics = await fleet.process.metrics.render();
  t.match(metrics, 'hubfn_rollout_steps_total{function="installer",step="RolloutWaveStarted"} 4');
  t.match(metrics, 'hubfn_rollout_state{function="installer",state="Complete"} 1');
});

t.test('a change to no more clusters than a first wave is not held', async (t) => {
  const fleet = await settledFleet(3);
  await fleet.put(release(''));
  t.strictSame([fleet.running('v1'), await fleet.rollout()], [[], undefined]);
});

t.test('a bad change stops, says why, and stays stopped', async (t) => {
  const fleet = await stoppedFleet();
  t.match(await fleet.rollout(), { state: 'Stopped', message: /wave 1 of 5: on c0000, add-on app is unhealthy/ });

  fleet.restart();
  for (const name of fleet.all) await fleet.put(member(name, { labels: { unrelated: 'yes' } }));
  await fleet.put(release('bad', { unrelated: 'yes' }));
  fleet.restart({ version: '2' });
  await fleet.pass(60);
  t.strictSame(fleet.running('bad'), FIRST, 'through restarts, unrelated events and unrelated causes');
  t.match(await fleet.process.metrics.render(), 'hubfn_rollout_clusters{function="installer",status="waiting"} 17');
});

t.test('an event that outruns the cause lets nothing through', async (t) => {
  const fleet = await settledFleet(20);
  fleet.hub.put(release('bad'));
  fleet.restart();
  await Promise.all(fleet.all.map((name) => fleet.process.dispatch(changed(ManagedCluster, name))));
  t.strictSame(fleet.running('bad'), FIRST);
});

t.test('a run that read a cause which is then undone does not write it', async (t) => {
  const slow = gate();
  let armed = false;
  const around = async ({ name }, proceed) => {
    const answer = await proceed();
    if (armed && name === RELEASE.name) await ((armed = false), slow.wait());
    return answer;
  };
  const fleet = await settledFleet(20, { around });
  const images = [];
  fleet.hub.onChange(({ after }) => after?.metadata.name === 'installed' && images.push(after.data.image));
  fleet.hub.put(release('bad'));
  armed = true;
  const run = fleet.process.dispatch(changed(ManagedCluster, 'c0019'));
  await slow.reached;
  fleet.hub.put(release('v1'));
  slow.open();
  await run;
  t.strictSame(images, []);
});

const NEVER_HELD = [
  { name: 'a join', edit: member('c9999'), want: { image: 'bad' } },
  { name: 'an edit of another field', edit: member('c0019', { labels: { proxy: 'p' } }), want: { proxy: 'p' } },
  { name: 'an edit of the same field', edit: member('c0019', { labels: { pin: 'v0' } }), want: { image: 'v0' } },
  { name: 'a denial', edit: cluster('c0019', { spec: { hubAcceptsClient: false } }), want: undefined },
  { name: 'a detach', edit: cluster('c0019', { metadata: deleting('example.com/x') }), want: undefined },
];

for (const { name, edit, want } of NEVER_HELD) {
  t.test(`${name} passes a stopped rollout`, async (t) => {
    const fleet = await stoppedFleet();
    await fleet.put(edit);
    if (want) t.match(fleet.installed(edit.metadata.name), want);
    else t.equal(fleet.installed(edit.metadata.name), undefined);
    t.equal(fleet.running('v1').length, edit.metadata.name === 'c9999' ? 17 : 16);
  });
}

t.test("a cluster's edit that comes together with the cause is not held", async (t) => {
  const fleet = await settledFleet(20);
  fleet.hub.put(member('c0019', { labels: { proxy: 'p' } }));
  await fleet.put(release('v2'));
  t.equal(fleet.installed('c0019').proxy, 'p');
  t.equal(fleet.running('v1').length, 16);
});

t.test('edits of all clusters are still their own, though their events were lost', async (t) => {
  const fleet = await settledFleet(20);
  for (const name of fleet.all) fleet.hub.put(member(name, { labels: { pin: 'v0' } }));
  fleet.restart();
  await fleet.tick();
  t.equal(fleet.running('v0').length, 20);
});

for (const [name, undo] of [
  ['exactly', release('v1')],
  ['in other words', release('v1', { comment: 'rolled back' })],
]) {
  t.test(`undoing the cause ${name} mends at once what it reached`, async (t) => {
    const fleet = await settledFleet(20);
    await fleet.put(release('bad'));
    await fleet.pass(23);
    t.equal(fleet.running('bad').length, 13);
    await fleet.put(undo);
    t.equal(fleet.running('v1').length, 20);
    t.match(await fleet.rollout(), { state: 'Undone' });
  });
}

t.test('a new change is no undoing, though it concerns only the clusters that were reached', async (t) => {
  const fleet = await settledFleet(20);
  await fleet.put(release('v2'));
  await fleet.pass(23);
  for (const name of fleet.running('v1')) await fleet.put(member(name, { labels: { pin: 'v0' } }));
  await fleet.put(release('bad'));
  t.strictSame(fleet.running('bad'), FIRST);
});

t.test('a second bad change meets the same first wave, and a fix goes there first', async (t) => {
  const fleet = await stoppedFleet();
  await fleet.put(release('worse'));
  await fleet.pass(30);
  t.strictSame([fleet.running('worse'), (await fleet.rollout()).state], [FIRST, 'Stopped']);

  await fleet.put(release('v3'));
  t.strictSame(fleet.running('v3'), FIRST);
  for (const name of FIRST) fleet.hub.put(addon(name, 'app', { available: 'True' }));
  await fleet.pass(60);
  t.equal(fleet.running('v3').length, 20);
});

t.test('going back to an earlier bad change is no undoing, and going back past both is', async (t) => {
  const fleet = await stoppedFleet();
  for (const image of ['worse', '', 'bad']) await fleet.put(release(image));
  await fleet.pass(30);
  t.strictSame([fleet.running('bad'), (await fleet.rollout()).state], [FIRST, 'Stopped']);
  await fleet.put(release('worse'));
  await fleet.put(release('bad'));
  t.strictSame(fleet.running('bad'), FIRST);
  await fleet.put(release('v1', { comment: 'rolled back' }));
  t.strictSame([fleet.running('v1').length, (await fleet.rollout()).state], [20, 'Undone']);
});

t.test('a setting is a cause, and putting it back undoes it', async (t) => {
  const fleet = await settledFleet(20);
  fleet.restart({ settings: { registry: 'typo/' } });
  await fleet.tick();
  t.strictSame([fleet.running('typo/v1'), (await fleet.rollout()).cause], [FIRST, 'a change to its settings']);
  fleet.restart();
  await fleet.tick();
  t.equal(fleet.running('v1').length, 20);
});

const labeller = (value) =>
  defineFunction({
    name: 'labeller',
    summary: 'Labels',
    for: ManagedCluster,
    access: [{ kind: ManagedCluster, verbs: ['patch'] }],
    plan: async (key, { kube }) => [setLabels(await kube.get(ManagedCluster, key), { tier: value }, 'its tier')],
  });
const inTier = (fleet, tier) => fleet.hub.objects().filter(({ metadata }) => metadata.labels?.tier === tier).length;

t.test('new code is a cause, but the joins that it finds waiting are not held', async (t) => {
  const fleet = await settledFleet(20, { definition: labeller('a'), policy: { soakSeconds: 0 } });
  await fleet.ask('approve-all');
  for (const name of names(10, 'new')) fleet.hub.put(cluster(name));
  fleet.restart({ definition: labeller('b'), build: 'b' });
  await fleet.tick();
  t.equal(inTier(fleet, 'b'), 13);
  t.match(await fleet.rollout(), { cause: 'a change to its code', reached: 3, waiting: 17 });
});

t.test('a function with no shared input pays no request for a join', async (t) => {
  const fleet = await settledFleet(3, { definition: labeller('a') });
  fleet.process.calls.length = 0;
  await fleet.put(cluster('new'));
  t.strictSame(fleet.process.calls, ['get ManagedCluster new', 'patch ManagedCluster new']);
});

t.test('at rest a sweep costs one read of the record and one of each shared input', async (t) => {
  const fleet = await settledFleet(20);
  fleet.process.calls.length = 0;
  await fleet.tick();
  t.strictSame(fleet.process.calls.toSorted(), [
    'get ConfigMap hubfn-rollout-installer',
    'get ConfigMap release',
    'get ConfigMap release',
    'list ConfigMap',
    'list ManagedCluster',
  ]);
});

t.test('mass deletion waits for approval, and then goes in waves', async (t) => {
  const fleet = await settledFleet(20);
  await fleet.put(release(''));
  await fleet.pass(60);
  t.match(await fleet.rollout(), { state: 'AwaitingApproval', message: /deletes objects of 20 clusters/ });
  t.equal(fleet.running('v1').length, 20);

  await fleet.put(cluster('c0019', { metadata: deleting('example.com/x') }));
  t.equal(fleet.installed('c0019'), undefined, 'a detach that needs the very same deletion does not wait');
  await fleet.ask('approve');
  t.equal(fleet.running('v1').length, 16);
});

t.test('an approval does not pass to the rollout that replaces its own', async (t) => {
  const fleet = await stoppedFleet();
  fleet.hub.put(release(''));
  await fleet.ask('approve-all');
  t.match(await fleet.rollout(), { state: 'AwaitingApproval', request: undefined });
  t.equal(fleet.running('v1').length, 17);
});

t.test('pause and approve', async (t) => {
  const fleet = await settledFleet(20);
  await fleet.put(release('v2'));
  await fleet.ask('pause');
  await fleet.pass(60);
  t.strictSame([fleet.running('v2'), (await fleet.rollout()).state], [FIRST, 'Paused']);
  await fleet.ask('approve');
  await fleet.pass(11);
  t.equal(fleet.running('v2').length, 8);
  await fleet.ask('approve-all');
  t.equal(fleet.running('v2').length, 20);
});

t.test('approving a stopped rollout lets one more wave through', async (t) => {
  const fleet = await stoppedFleet();
  await fleet.ask('approve');
  t.equal(fleet.running('bad').length, 8);
});

const offline = (name) => member(name, { online: false });
const silent = (name) => addon(name, 'app', { available: 'Unknown' });
const failed = (name) => addon(name, 'app', { available: 'False' });

const JUDGEMENTS = [
  { name: 'one cluster goes offline', after: [offline('c0000')], at: [3, 8] },
  { name: 'most of the wave goes offline', after: FIRST.slice(1).map(offline), at: [3, 3], why: /cluster is offline/ },
  { name: 'an add-on stops reporting', after: [silent('c0001')], at: [3, 3], why: /c0001, add-on app has stopped/ },
  { name: 'an add-on was unhealthy already', before: [failed('c0000')], at: [8, 13] },
  { name: 'every cluster was offline already', before: names(20, 'c').map(offline), at: [8, 13] },
  { name: 'a failure is tolerated', policy: { maxFailuresPercent: 34 }, after: [failed('c0000')], at: [8, 13] },
];

for (const { name, policy, before = [], after = [], at, why } of JUDGEMENTS) {
  t.test(`when ${name}`, async (t) => {
    const fleet = await settledFleet(20, { policy });
    for (const object of before) fleet.hub.put(object);
    await fleet.put(release('v2'));
    for (const object of after) fleet.hub.put(object);
    await fleet.pass(12);
    const afterSoak = fleet.running('v2').length;
    await fleet.pass(15);
    t.strictSame([afterSoak, fleet.running('v2').length], at, 'its reach after the soak, and after the deadline');
    t.match(await fleet.rollout(), why ? { state: 'Stopped', message: why } : { state: 'Progressing' });
  });
}

t.test('time in which a wave did not have the change is no soak', async (t) => {
  let refusing = false;
  const around = ({ isWrite, name }, proceed) =>
    refusing && isWrite && name === 'installed' ? Promise.reject(new ApiError(422, 'Invalid', 'refused')) : proceed();
  const fleet = await settledFleet(20, { around });
  refusing = true;
  await fleet.put(release('v2'));
  fleet.sleep(15);
  refusing = false;
  await fleet.pass(5);
  t.strictSame(fleet.running('v2'), FIRST);

  refusing = true;
  await fleet.pass(40);
  t.match(await fleet.rollout(), { state: 'Stopped', message: /wave 2 of 5: the change could not be written/ });
});

t.test('without its record the brake holds what might be fleet-wide, and no denial', async (t) => {
  let broken = false;
  const around = ({ name }, proceed) => (broken && name === RECORD.name ? Promise.reject(unavailable()) : proceed());
  const fleet = await settledFleet(20, { around });
  broken = true;
  await fleet.put(release('bad'));
  await fleet.put(cluster('c0019', { spec: { hubAcceptsClient: false } }));
  t.strictSame([fleet.running('v1').length, fleet.installed('c0019')], [19, undefined]);
});

t.test('a mangled record lets no more than one wave through', async (t) => {
  const fleet = await stoppedFleet();
  await fleet.hub.patch(ConfigMap, RECORD, { data: { progress: '{"waves":' } });
  await fleet.tick();
  t.equal(fleet.running('bad').length, 6);
});

t.test('waves', async (t) => {
  const members = (count, more = () => ({})) => names(count).map((name, i) => ({ name, online: true, ...more(i) }));
  const waves = (clusters, policy = {}) => layOut(clusters, [], rolloutPolicy.parse(policy));
  t.strictSame(
    waves(members(3500)).map(({ length }) => length),
    [3, 12, 48, 192, 768, 875, 875, 727],
  );
  const fleet = members(20, (i) => ({ online: i > 0, labels: i % 9 === 0 ? { ring: 'canary' } : {} }));
  const chosen = waves(fleet, { firstWaveSelector: { matchLabels: { ring: 'canary' } } });
  t.strictSame([chosen[0], chosen.flat().at(-1)], [['n0009', 'n0018'], 'n0000'], 'the chosen first, the offline last');
  t.equal(waves(fleet, { firstWaveSelector: {} })[0].length, 5, 'no selector makes a wave larger than the largest');
});

t.test('what stands behind a held change is held, and what an urgent one stands behind is not', async (t) => {
  const [a, b] = ['a', 'b'].map((name) => objectOf(ConfigMap, { namespace: 'n', name }, { data: {} }));
  const [edit, creation] = [patch(a, { data: { x: '1' } }, 'edit'), create(b, 'create')];
  t.strictSame(without([edit, creation], [edit]), [creation]);
  t.strictSame(without([edit, andThen, creation], [edit]), []);
  t.strictSame(holdable([edit, ...urgently(remove(b, 'denied'))]), [edit]);
  t.strictSame(holdable([edit, andThen, ...urgently(remove(b, 'denied'))]), []);
});

t.test("the built-in functions' shared inputs follow from their declarations", async (t) => {
  const kindsOf = (definition, settings) =>
    sharedInputsOf(definition.configure(settings)).map(({ access }) => access.kind.kind);
  t.strictSame(kindsOf(hubAccept), []);
  t.strictSame(kindsOf(addonEnable), ['ClusterManagementAddOn', 'ConfigMap']);
  t.strictSame(kindsOf(addonRender, { imagePullSecret: { namespace: 'ocm', name: 'pull' } }), [
    'ManagedClusterImageRegistry',
    'ConfigMap',
    'Secret',
  ]);
});
