import { setTimeout as sleep } from 'node:timers/promises';
import { conditionOf, objectOf } from 'hubfn';
import { Lease, microTimestamp, Namespace, RoleBinding } from 'hubfn/kinds';
import { LiveClient } from '../../eventing/kube/client/live-client.js';
import { collectionPath } from '../../eventing/kube/client/paths.js';
import { KlusterletAddonConfig } from '../../functions/_ocm/addon-config.js';
import { ManagedClusterAddOn } from '../../functions/_ocm/addon.js';
import { ACCEPTED, AVAILABLE, CLUSTER_LEASE, ManagedCluster } from '../../functions/_ocm/cluster.js';
import { FUNCTIONS } from '../../functions/index.js';
import { loadSetup } from '../../infra/settings/settings.js';
import { addonConfig, cluster, namespace, onlineCluster } from '../support/fixtures.js';
import { kindsOf, realHub } from '../support/real.js';
import { ADDONS, clusterNames, forEach, SHARED_ROLES, SWITCHES, writeDirectly } from './floor.js';
import { cpuMs, median, peakMiB, printColumns, round, seconds, withTeardown } from './measure.js';
import { SHAPES } from './shapes.js';

export const ONLY = ['hub-accept', 'cluster-lease', 'addon-enable'];
const { functions } = await loadSetup(FUNCTIONS, { only: ONLY });
const JOINS = 20;
const IDLE_SECONDS = 20;
/** The lease of the cluster that falls silent has a duration of 1 s. */
const SILENT_GRACE_SECONDS = 5;

/** Brings up fleets of each size in each shape, beside the floor, each on an API server of its own. */
export async function fleet({ sizes, shapes }) {
  const rows = [];
  for (const size of sizes) {
    const names = clusterNames(size);
    for (const shape of shapes) {
      console.error(`fleet: ${size} clusters as ${shape}`);
      const floor = await onFreshHub(names, (_t, hub) => timeFloor(hub, names, SHAPES[shape]));
      const { bringUp, join, ...rest } = await onFreshHub(names, (t, hub) => measure(t, hub, names, SHAPES[shape]));
      rows.push({
        clusters: size,
        shape,
        'floor, s': round(floor.seconds),
        seconds: round(bringUp.seconds),
        floors: round(bringUp.seconds / floor.seconds, 2),
        'ms per cluster': round((bringUp.seconds / size) * 1000),
        'floor: CPU ms per cluster (API server + etcd + client)': floor.cpu,
        'CPU ms per cluster (API server + etcd + hubfn)': bringUp.cpu,
        'join, ms': round(join * 1000, 0),
        'join, floors': round(join / (floor.seconds / size)),
        ...rest,
      });
    }
  }
  printColumns('Fleet', rows);
}

export const onFreshHub = (names, work, moreKinds = []) =>
  withTeardown(async (t) => {
    const hub = await realHub(t, [...kindsOf(...functions), ...moreKinds]);
    await forEach(names, (name) => register(hub.kube, name));
    return work(t, hub);
  });

async function register(kube, name) {
  await kube.create(Namespace, namespace(name));
  await kube.create(KlusterletAddonConfig, addonConfig(name, SWITCHES));
  await kube.create(ManagedCluster, cluster(name, { spec: { leaseDurationSeconds: 3600 } }));
}

async function timeFloor(hub, names, shape) {
  await hub.add(...SHARED_ROLES);
  const kube = await LiveClient.connect({ kubeconfig: await shape.kubeconfigLike(hub, functions) });
  // A CRD's first creates are slowed on purpose for some seconds. The programs' start-up outlasts that.
  await sleep(3000);
  const work = () => forEach(names, (name) => writeDirectly(kube, name));
  return cost(hub, names, () => [process.pid], work).finally(() => kube.close());
}

/** How long `work` takes, and the CPU per cluster of the API server, etcd and the `clients`. */
async function cost({ server: { pids } }, names, clients, work) {
  const used = () => [cpuMs(pids.apiServer), cpuMs(pids.etcd), cpuMs(...clients())];
  const before = used();
  const time = await seconds(work);
  const cpu = used().map((ms, i) => round((ms - before[i]) / names.length, 0));
  return { seconds: time, cpu: cpu.join(' + ') };
}

async function measure(t, hub, names, shape) {
  const { kube, server } = hub;
  const silentSince = await addSilentCluster(hub);

  let running;
  let duringCatchUp;
  const clients = () => running?.pids() ?? [];
  const bringUp = await cost(hub, names, clients, async () => {
    running = await shape.start(t, hub, ONLY);
    duringCatchUp = Promise.all([joinAhead(kube, names.length), expiryDelay(kube, silentSince)]);
    await until(() => isUp(kube, names.length), 250);
  });
  const [ahead, expiry] = await duringCatchUp;
  await sleep(5000);
  const requests = requestsOf(server);

  const joins = [];
  for (let i = 0; i < JOINS; i++) {
    joins.push(await timeJoin(kube, `late-${i}`));
    await sleep(300);
  }

  await sleep(3000);
  const idle = await requestsDuring(server, () => sleep(IDLE_SECONDS * 1000));
  const memory = () =>
    running
      .pids()
      .map((pid) => round(peakMiB(pid), 0))
      .join(' + ');
  const peak = memory();
  const sweep = await requestsDuring(server, () => running.sweep());
  return {
    bringUp,
    join: median(joins),
    'peak MiB': peak,
    'writes per cluster': round(requests.filter(isWrite).length / names.length),
    'requests per cluster': round(requests.length / names.length),
    'writes when idle': idle.filter(isWrite).length,
    'join during the catch-up, s': round(ahead),
    'expiry noticed after, s': round(expiry),
    'converged sweep: peak MiB': memory(),
    'converged sweep: lists': sweep.filter(({ verb }) => verb === 'list').length,
    'converged sweep: other requests': sweep.filter(({ verb }) => verb !== 'list').length,
  };
}

export async function addSilentCluster({ kube, add }, name = 'silent') {
  await add(namespace(name), onlineCluster(name, { spec: { leaseDurationSeconds: 1 } }));
  const now = new Date();
  await kube.create(
    Lease,
    objectOf(Lease, { namespace: name, name: CLUSTER_LEASE }, { spec: { renewTime: microTimestamp(now) } }),
  );
  return now;
}

export async function expiryDelay(kube, silentSince, name = 'silent') {
  await until(async () => conditionOf(await kube.get(ManagedCluster, { name }), AVAILABLE).status === 'Unknown', 250);
  return (Date.now() - silentSince.getTime()) / 1000 - SILENT_GRACE_SECONDS;
}

/** A cluster joins when a fifth of the fleet is done. By name it would be last in the backlog. */
async function joinAhead(kube, size) {
  await until(async () => (await count(kube, ManagedClusterAddOn)) >= size, 500);
  return timeJoin(kube, 'zz-ahead');
}

async function timeJoin(kube, name) {
  await register(kube, name);
  const joined = async () =>
    (await kube.get(Lease, { namespace: name, name: CLUSTER_LEASE })) &&
    (await kube.list(ManagedClusterAddOn, { namespace: name })).length === ADDONS.length &&
    isSettled(await kube.get(ManagedCluster, { name }));
  return seconds(() => until(joined, 10));
}

export async function isUp(kube, size) {
  for (const [kind, each] of [
    [ManagedClusterAddOn, ADDONS.length],
    [RoleBinding, 2],
    [Lease, 1],
  ]) {
    if ((await count(kube, kind)) < each * size) return false;
  }
  return (await kube.list(ManagedCluster))
    .filter(({ metadata }) => metadata.name.startsWith('cluster-'))
    .every(isSettled);
}

const isSettled = (cluster) => cluster.spec.taints && conditionOf(cluster, ACCEPTED)?.status === 'True';

async function count(kube, kind) {
  const { items, metadata } = await kube.request({ method: 'GET', path: `${collectionPath(kind)}?limit=1` });
  return items.length + (metadata.remainingItemCount ?? 0);
}

export async function until(done, pauseMs) {
  const deadline = Date.now() + 30 * 60_000;
  while (!(await done())) {
    if (Date.now() > deadline) throw new Error('the fleet did not converge');
    await sleep(pauseMs);
  }
}

const isWrite = ({ verb }) => !['get', 'list'].includes(verb);

const requestsOf = (server) => server.requests().filter(({ verb }) => verb !== 'watch');

async function requestsDuring(server, work) {
  const before = requestsOf(server).length;
  await work();
  return requestsOf(server).slice(before);
}
