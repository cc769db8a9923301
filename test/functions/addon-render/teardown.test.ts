import t from 'tap';
import { isDeleting, secondsAfter } from 'hubfn';
import { RoleBinding } from 'hubfn/kinds';
import { KlusterletAddonConfig } from '../../../functions/_ocm/addon-config.js';
import { ManagedClusterAddOn } from '../../../functions/_ocm/addon.js';
import { AVAILABLE, ManagedCluster } from '../../../functions/_ocm/cluster.js';
import { ManifestWork } from '../../../functions/_ocm/work.js';
import addonRender from '../../../functions/addon-render/index.js';
import hubAccept from '../../../functions/hub-accept/index.js';
import { inEast, PAUSED } from '../../support/addons.js';
import { addonConfig, ago, cluster, condition, deleting, NOW, onlineCluster, work } from '../../support/fixtures.js';
import { converge, messages, run, written } from '../../support/memory.js';
import { intercepted } from '../../support/runtime.js';
import { freshHub, installedHub, manifestsOf, releaseWorks, scaleOperatorToZero, worksIn } from './support.js';

const east = { name: 'east' };
const STAGES = [['search', 'workmgr'], ['operator'], ['crds']];

const leaving = async (hub) =>
  (await hub.list(ManifestWork)).filter(isDeleting).map(({ metadata }) => metadata.name.split('-').at(-1));
const leftovers = async (hub) =>
  (await Promise.all([KlusterletAddonConfig, ManifestWork, ManagedClusterAddOn, RoleBinding].map((k) => hub.list(k))))
    .flat()
    .map(({ metadata }) => metadata.name);

async function deletedConfig(parts) {
  const hub = await installedHub(parts);
  await hub.delete(KlusterletAddonConfig, inEast('east'));
  return hub;
}

t.test('each stage is gone before the next, and says what it waits for', async (t) => {
  const hub = await deletedConfig({
    cluster: onlineCluster('east', { metadata: { finalizers: ['example.com/other'] } }),
  });
  hub.put(work('east', 'unrelated'));
  for (const stage of STAGES) {
    const result = await converge(t, addonRender, 'east', hub);
    t.strictSame(await leaving(hub), stage);
    t.match(messages(result, 'wait'), [stage.map((part) => `east-klusterlet-addon-${part}`).join(', ')]);
    const reasons = (await hub.list(ManagedClusterAddOn)).map(({ status }) => status.conditions[0].reason);
    t.strictSame(reasons, stage === STAGES[0] ? ['AddonTerminating', 'AddonTerminating'] : []);
    await releaseWorks(hub, ...stage);
  }
  t.strictSame(written(await converge(t, addonRender, 'east', hub)), [
    'patch KlusterletAddonConfig east/east',
    'patch ManagedCluster east',
  ]);
  t.strictSame(await leftovers(hub), ['unrelated']);
  t.strictSame((await hub.get(ManagedCluster, east)).metadata.finalizers, ['example.com/other']);
});

t.test('an operator that was scaled to zero is restored first, even while paused', async (t) => {
  const hub = await installedHub();
  await hub.patch(KlusterletAddonConfig, inEast('east'), { metadata: PAUSED });
  await scaleOperatorToZero(hub);
  await hub.delete(KlusterletAddonConfig, inEast('east'));
  const result = await converge(t, addonRender, 'east', hub);
  t.equal(written(result)[0], 'patch ManifestWork east/east-klusterlet-addon-operator');
  t.equal((await manifestsOf(hub, 'operator')).at(-1).spec.replicas, 1);
  t.strictSame(await leaving(hub), STAGES[0]);
});

const offline = (status, seconds) =>
  cluster('east', { conditions: [condition(AVAILABLE, status, 'Lost', ago(seconds))] });
const neverJoined = (seconds) => cluster('east', { metadata: { creationTimestamp: ago(seconds).toISOString() } });

for (const { name, start, settings, forced } of [
  { name: 'unreachable within the grace', start: offline('Unknown', 299), forced: false },
  { name: 'unreachable for the whole grace', start: offline('Unknown', 300), forced: true },
  { name: 'unavailable for the whole grace', start: offline('False', 300), forced: true },
  {
    name: 'within a longer grace',
    start: offline('Unknown', 300),
    settings: { offlineGraceSeconds: 301 },
    forced: false,
  },
  { name: 'new, and not yet reported', start: neverJoined(299), forced: false },
  { name: 'never reported', start: neverJoined(300), forced: true },
  {
    name: 'old, but only lately marked',
    start: { ...offline('Unknown', 299), metadata: neverJoined(600).metadata },
    forced: false,
  },
]) {
  t.test(`the works of a cluster that is ${name} are ${forced ? 'abandoned' : 'waited for'}`, async (t) => {
    const hub = await deletedConfig({ cluster: start });
    const result = await converge(t, addonRender, 'east', hub, { settings });
    if (forced) return t.strictSame(await leftovers(hub), []);
    t.strictSame([await leaving(hub), (await worksIn(hub)).length], [STAGES[0], 4]);
    t.match(messages(result, 'wait'), [/offline, and is given until 2030-01-01T12:00:01Z/]);

    await converge(t, addonRender, 'east', hub, { settings, now: secondsAfter(NOW, 1) });
    t.strictSame(await leftovers(hub), []);
  });
}

t.test('with its cluster gone, every work is abandoned, still in order', async (t) => {
  const hub = await deletedConfig();
  hub.drop({ ...ManagedCluster, ...east });
  const result = await converge(t, addonRender, 'east', hub);
  t.strictSame(
    written(result).filter((write) => write.startsWith('delete ManifestWork')),
    STAGES.flat().map((part) => `delete ManifestWork east/east-klusterlet-addon-${part}`),
  );
  t.strictSame(await leftovers(hub), []);
});

t.test('an online cluster is never forced, but a slow one is reported', async (t) => {
  const hub = await deletedConfig();
  t.strictSame(messages(await run(addonRender, 'east', hub), 'warning'), []);
  const result = await run(addonRender, 'east', hub, { now: secondsAfter(NOW, 86_400) });
  t.strictSame(written(result), []);
  t.match(messages(result, 'warning'), [
    /addon-search has been deleting since/,
    /addon-workmgr has been deleting since/,
  ]);
});

t.test('a cluster that is already being detached gets no finalizer and no works', async (t) => {
  const hub = freshHub({ cluster: onlineCluster('east', { metadata: deleting('example.com/other') }) });
  const result = await converge(t, addonRender, 'east', hub);
  t.strictSame([...new Set(written(result).map((write) => write.split(' ')[1]))], ['KlusterletAddonConfig']);
  t.strictSame(await leftovers(hub), []);
});

for (const order of [
  [hubAccept, addonRender],
  [addonRender, hubAccept],
]) {
  t.test(`a detach keeps the order and ends clean when ${order[0].name} runs first`, async (t) => {
    const hub = await installedHub();
    await run(hubAccept, 'east', hub);
    await hub.delete(ManagedCluster, east);
    for (const stage of [...STAGES, []]) {
      for (const definition of [...order, ...order]) await converge(t, definition, 'east', hub);
      t.strictSame(await leaving(hub), stage);
      await releaseWorks(hub, ...stage);
    }
    t.strictSame([await leftovers(hub), await hub.list(ManagedCluster)], [[], []]);
  });
}

t.test("a teardown that was overtaken leaves a successor's works alone", async (t) => {
  const hub = await deletedConfig();
  const kube = intercepted(hub, ({ kind }, proceed) => {
    if (kind === ManifestWork) {
      hub.drop({ ...KlusterletAddonConfig, ...inEast('east') });
      hub.put(addonConfig('east', ['searchCollector']));
    }
    return proceed();
  });
  await run(addonRender, 'east', kube);
  t.strictSame(await leaving(hub), []);
});
