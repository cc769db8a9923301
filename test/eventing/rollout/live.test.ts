import t from 'tap';
import { ConfigMap } from 'hubfn/kinds';
import { KubeEvent } from '../../../eventing/kube/kinds.js';
import { listRollouts } from '../../../eventing/rollout/overview.js';
import { ManagedClusterAddOn } from '../../../functions/_ocm/addon.js';
import addonEnable from '../../../functions/addon-enable/index.js';
import { permissionsOf, permissionToWatch } from '../../../infra/manifests/rbac.js';
import { loadSetup } from '../../../infra/settings/settings.js';
import { imageManifest } from '../../support/addons.js';
import { addonConfig, condition, onlineCluster } from '../../support/fixtures.js';
import { bundleOf, eventually, hubfn, scratchFile, start } from '../../support/processes.js';
import { addAccount, kindsOf, NEEDS_HUB, realHub, sender } from '../../support/real.js';
import { names } from '../../support/runtime.js';

const CLUSTERS = names(8, 'c');
const FIRST = CLUSTERS.slice(0, 2);
const MIRRORED = { annotations: { 'open-cluster-management.io/image-registries': '{"registries":[]}' } };

t.test('rollouts on a real API server, under the generated account', NEEDS_HUB, async (t) => {
  const hub = await realHub(t, kindsOf(addonEnable.configure()));
  const { kube } = hub;
  const manifest = imageManifest();
  const joining = CLUSTERS.flatMap((name) => [
    onlineCluster(name, { metadata: MIRRORED }),
    addonConfig(name, ['searchCollector']),
  ]);
  await hub.add(manifest, ...joining);

  const settingsWith = (soakSeconds) =>
    scratchFile(t, 'settings.yaml', { runtime: { rollout: { enabled: true, firstWave: 2, soakSeconds } } });
  const [fn] = (await loadSetup([addonEnable], { only: ['addon-enable'], config: settingsWith(0) })).functions;
  const permissions = [...permissionsOf(fn), ...fn.watches.map(permissionToWatch)];
  const kubeconfig = await addAccount(hub, { namespace: 'hubfn', name: 'addon-enable' }, permissions);
  async function launch(soakSeconds) {
    const flags = ['--standalone', '--port', '0', '--kubeconfig', kubeconfig, '--config', settingsWith(soakSeconds)];
    const program = start(t, bundleOf('addon-enable'), flags);
    return { ...program, ...sender((await program.logged(/^listening/)).url) };
  }

  const cli = (...args) => hubfn([...args, '--kubeconfig', hub.kubeconfig]);
  const release = (tag) =>
    kube.patch(ConfigMap, manifest.metadata, { data: { search_collector: `r.example/s:${tag}` } });
  const running = async (tag) =>
    (await kube.list(ManagedClusterAddOn))
      .filter(({ metadata }) => JSON.stringify(metadata.annotations).includes(`:${tag}`))
      .map(({ metadata }) => metadata.namespace);
  const reaches = (tag, count) => eventually(`${tag} on ${count}`, async () => (await running(tag)).length >= count);
  const becomes = (state) => eventually(state, async () => (await listRollouts(kube, 'hubfn'))[0]?.state === state);
  async function report(available) {
    const status = { conditions: [condition('Available', available, 'ImagePull')] };
    for (const namespace of FIRST) {
      await kube.patch(
        ManagedClusterAddOn,
        { namespace, name: 'search-collector' },
        { status },
        { subresource: 'status' },
      );
    }
  }

  // The first process soaks for an hour, so that the clusters are sure to have reported before any judges them.
  let replicas = [await launch(3600)];
  await reaches('2.4.9', CLUSTERS.length);

  await t.test('a bad image stops at the first wave, through a kill and a restart with two replicas', async (t) => {
    await release('bad');
    await reaches('bad', 2);
    await replicas[0].stop('SIGKILL');
    await report('False');

    replicas = await Promise.all([launch(0), launch(0)]);
    await becomes('Stopped');
    for (const replica of replicas) {
      for (const name of CLUSTERS)
        await replica.send('update', ManagedClusterAddOn, { namespace: name, name: 'search-collector' });
      t.equal(await replica.tick(), 204);
    }
    t.strictSame(await running('bad'), FIRST);

    const why = /addon-enable.*stopped in wave 1 of 4: on c0000, add-on search-collector is unhealthy \(ImagePull\)/s;
    t.match((await cli('rollout', 'status')).stdout, why);
    t.match(await cli('status', '--exit-code'), { status: 1, stdout: why });
    t.match((await cli('status', 'c0005')).stdout, 'has not reached it: wave 3');
    t.match((await cli('plan', '--preset', 'acm')).stdout, why);
  });

  await t.test('a good one reaches every cluster', async (t) => {
    await report('True');
    await release('good');
    await becomes('Complete');
    t.strictSame(await running('good'), CLUSTERS);
  });

  await t.test('a person pauses and approves', async (t) => {
    t.strictSame(
      replicas.flatMap((replica) => replica.logs()).filter(({ level }) => level === 'error'),
      [],
    );
    await Promise.all(replicas.map((replica) => replica.stop()));
    t.match(await cli('rollout', 'pause'), { status: 2, stderr: /nothing to be paused: addon-enable is Complete/ });
    await launch(3600);
    await release('next');
    await reaches('next', 2);

    t.match(await cli('rollout', 'approve'), { status: 2, stderr: /addon-enable is Progressing/ });
    t.match(await cli('rollout', 'pause'), { status: 0, stdout: /addon-enable: .* is paused/ });
    await becomes('Paused');
    t.match(await cli('rollout', 'approve', 'addon-enable', '--all'), { status: 0 });
    await reaches('next', CLUSTERS.length);
  });

  const steps = new Set((await kube.list(KubeEvent, { namespace: 'hubfn' })).map(({ reason }) => reason));
  t.strictSame(
    [...steps].sort(),
    ['Complete', 'Paused', 'Started', 'Stopped', 'WaveApplied', 'WaveStarted'].map((step) => `Rollout${step}`),
  );
});
