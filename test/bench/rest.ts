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
const WORKLOAD = { manifests: [{ apiVersion: 'v1', kind: 'ConfigMap', data: { text: 'x'.repeat(20_000) } }] };

export async function rest({ sizes, shapes, only, works }) {
  const rows = [];
  for (const size of sizes) {
    for (const shape of shapes) {
      console.error(`rest: ${size} clusters as ${shape}`);
      const names = clusterNames(size);
      const run = (t, hub) => measure(t, hub, names, { shape: SHAPES[shape], only, works });
      const figures = await onFreshHub(names, run, [ManifestWork, ...kindsOf(...setupOf(only).functions)]);
      rows.push({ clusters: size, shape, ...figures });
    }
  }
  printColumns('At rest', rows);
}

async function measure(t, hub, names, { shape, only, works }) {
  const { kube, server } = hub;
  await forEach(names, async (namespace) => {
    for (let i = 0; i < works; i++) {
      const work = objectOf(ManifestWork, { namespace, name: `theirs-${i}` }, { spec: { workload: WORKLOAD } });
      await kube.create(ManifestWork, work);
    }
  });
  await hub.add(SAMPLE_IMAGE_MANIFEST);
  // Under accounts the bring-up would take most of the time, and `fleet` measures it.
  if (shape !== SHAPES.dev) {
    const { stop } = await SHAPES.dev.start(t, hub, only);
    await until(() => isUp(kube, names.length), 1000).finally(stop);
  }
  const running = await shape.start(t, hub, only);
  const started = Date.now();
  await until(() => isUp(kube, names.length), 1000);
  await startAgents(t, kube, names);
  await sleep(Math.max(75_000, started + running.warmUpSeconds * 1000 - Date.now()));

  const hubMs = () => cpuMs(server.pids.apiServer, server.pids.etcd);
  await running.scaleToZero();
  const used = () => [hubMs(), cpuMs(...running.pids()), readMiB(...running.pids()), server.requests().length];
  const before = used();
  await Promise.all([sleep(WINDOW_SECONDS * 1000), running.wake()]);
  const [serverMs, ownMs, read, requests] = used().map((total, i) => total - before[i]);
  const peaks = running.pids().map((pid) => round(peakMiB(pid), 0));
  const expiry = await expiryDelay(kube, await addSilentCluster(hub));

  await running.stop();
  const idleBefore = hubMs();
  await sleep((WINDOW_SECONDS / 3) * 1000);
  const idleMs = (hubMs() - idleBefore) * 3;
  return {
    'MiB read an hour': round((read * 3600) / WINDOW_SECONDS, 0),
    'requests an hour': round((requests * 3600) / WINDOW_SECONDS, 0),
    'CPU s (idle hub; hub + hubfn)': `${round(idleMs / 1000)}; ${round(serverMs / 1000)} + ${round(ownMs / 1000)}`,
    'times the idle hub': round((serverMs + ownMs) / idleMs, 2),
    'peak MiB': peaks.reduce((sum, peak) => sum + peak),
    'expiry noticed after, s': round(expiry),
  };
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
