// What hubfn costs a hub on an ordinary day, beside the same hub without it.
import { setTimeout as sleep } from 'node:timers/promises';
import { conditionOf, objectOf, setConditions } from 'hubfn';
import { Lease, microTimestamp } from 'hubfn/kinds';
import { AVAILABLE, CLUSTER_LEASE, ManagedCluster } from '../../functions/_ocm/cluster.js';
import { SAMPLE_IMAGE_MANIFEST } from '../../functions/_ocm/models/sample-hub.js';
import { ManifestWork } from '../../functions/_ocm/work.js';
import { setupOf } from '../support/catalogue.js';
import { condition } from '../support/fixtures.js';
import { kindsOf } from '../support/real.js';
import { addSilentCluster, expiryDelay, isUp, onFreshHub, until } from './fleet.js';
import { clusterNames, forEach } from './floor.js';
import { cpuMs, peakMiB, printColumns, readMiB, round } from './measure.js';
import { SHAPES } from './shapes.js';

/** The longest tick, so that each function sweeps once. */
const WINDOW_SECONDS = 300;
const SETTLING_SECONDS = 60;
/** Its second sweep lists once more, to fill the watch cache. */
const DEV_WARM_UP_SECONDS = 300;
const WORKLOAD = { manifests: [{ apiVersion: 'v1', kind: 'ConfigMap', data: { text: 'x'.repeat(20_000) } }] };

export async function rest({ sizes, shapes, only, works }) {
  const rows = [];
  for (const size of sizes) {
    console.error(`rest: ${size} clusters`);
    const names = clusterNames(size);
    const run = (t, hub) => measure(t, hub, names, { shapes, only, works });
    rows.push(...(await onFreshHub(names, run, [ManifestWork, ...kindsOf(...setupOf(only).functions)])));
  }
  printColumns('At rest', rows);
}

/** The shapes take turns on one hub. `dev` brings it up, which is quickest. */
async function measure(t, hub, names, { shapes, only, works }) {
  const { kube } = hub;
  await forEach(names, async (namespace) => {
    for (let i = 0; i < works; i++) {
      const work = objectOf(ManifestWork, { namespace, name: `theirs-${i}` }, { spec: { workload: WORKLOAD } });
      await kube.create(ManifestWork, work);
    }
  });
  await hub.add(SAMPLE_IMAGE_MANIFEST);
  const dev = await SHAPES.dev.start(t, hub, only);
  const warm = sleep(DEV_WARM_UP_SECONDS * 1000, undefined, { ref: false });
  await until(() => isUp(kube, names.length), 1000);
  await startAgents(t, kube, names);

  const windows = [];
  if (shapes.includes('dev')) windows.push(await warm.then(() => watchWindow(hub, 'dev', dev)));
  await dev.stop();
  if (shapes.includes('deployed')) {
    const deployed = await SHAPES.deployed.start(t, hub, only);
    windows.push(await watchWindow(hub, 'deployed', deployed).finally(deployed.stop));
  }

  const idleBefore = hubMs(hub);
  await sleep((WINDOW_SECONDS / 3) * 1000);
  const idleMs = (hubMs(hub) - idleBefore) * 3;
  return windows.map(({ shape, serverMs, ownMs, read, requests, lists, peak, expiry }) => ({
    clusters: names.length,
    shape,
    'MiB read an hour': round((read * 3600) / WINDOW_SECONDS, 0),
    'requests an hour': round((requests * 3600) / WINDOW_SECONDS, 0),
    'of those, lists': round((lists * 3600) / WINDOW_SECONDS, 0),
    'CPU s (idle hub; hub + hubfn)': `${round(idleMs / 1000)}; ${round(serverMs / 1000)} + ${round(ownMs / 1000)}`,
    'times the idle hub': round((serverMs + ownMs) / idleMs, 2),
    'peak MiB': round(peak, 0),
    'expiry noticed after, s': round(expiry),
  }));
}

const hubMs = ({ server: { pids } }) => cpuMs(pids.apiServer, pids.etcd);

async function watchWindow(hub, shape, running) {
  await sleep(SETTLING_SECONDS * 1000);
  await running.scaleToZero();
  const { length: earlier } = hub.server.requests();
  const used = () => [hubMs(hub), cpuMs(...running.pids()), readMiB(...running.pids())];
  const before = used();
  await Promise.all([sleep(WINDOW_SECONDS * 1000), running.wake()]);
  const [serverMs, ownMs, read] = used().map((total, i) => total - before[i]);
  const requests = hub.server.requests().slice(earlier);
  const lists = requests.filter(({ verb }) => verb === 'list').length;
  const peak = running.pids().reduce((sum, pid) => sum + peakMiB(pid), 0);
  const silent = `silent-${shape}`;
  const expiry = await expiryDelay(hub.kube, await addSilentCluster(hub, silent), silent);
  return { shape, serverMs, ownMs, read, requests: requests.length, lists, peak, expiry };
}

/** One cluster in a hundred is offline. The others renew their leases each minute, evenly spread. */
async function startAgents(t, kube, names) {
  const online = names.filter((_, i) => i % 100 !== 0);
  const renew = (namespace) =>
    kube.patch(Lease, { namespace, name: CLUSTER_LEASE }, { spec: { renewTime: microTimestamp(new Date()) } });
  await forEach(names, async (name) => {
    if (online.includes(name)) await renew(name);
    const cluster = await kube.get(ManagedCluster, { name });
    const available = condition(AVAILABLE, online.includes(name) ? 'True' : 'Unknown');
    if (conditionOf(cluster, AVAILABLE)) return;
    const { patch } = setConditions(cluster, [available], new Date(), '');
    await kube.patch(ManagedCluster, { name }, patch, { subresource: 'status' });
  });
  let turn = 0;
  const timer = setInterval(() => renew(online[turn++ % online.length]).catch(() => {}), 60_000 / online.length);
  t.teardown(() => clearInterval(timer));
}
