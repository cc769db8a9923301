// What one cluster's join costs the five default functions as deployed: deliveries by the Broker, and requests.
import { setTimeout as sleep } from 'node:timers/promises';
import { conditionOf } from 'hubfn';
import { isExpired } from '../../eventing/kube/errors.js';
import { KlusterletAddonConfig } from '../../functions/_ocm/addon-config.js';
import { ACCEPTED, ManagedCluster } from '../../functions/_ocm/cluster.js';
import { SAMPLE_IMAGE_MANIFEST } from '../../functions/_ocm/models/sample-hub.js';
import { ManifestWork } from '../../functions/_ocm/work.js';
import { DEFAULT_NAMES, setupOf } from '../support/catalogue.js';
import { startDeployed } from '../support/deployed.js';
import { addonConfig, cluster, condition } from '../support/fixtures.js';
import { kindsOf, realHub } from '../support/real.js';
import { until } from './fleet.js';
import { clusterNames } from './floor.js';
import { printColumns, round, withTeardown } from './measure.js';

const APPLIED = { status: { conditions: [condition('Applied', 'True'), condition('Available', 'True')] } };

export async function fanOut({ sizes }) {
  const rows = [];
  for (const size of sizes) {
    console.error(`fan-out: ${size} clusters`);
    rows.push({ clusters: size, shape: 'deployed', ...(await withTeardown((t) => measure(t, clusterNames(size)))) });
  }
  printColumns('Fan-out', rows);
}

async function measure(t, names) {
  const hub = await realHub(t, kindsOf(...setupOf(DEFAULT_NAMES).functions));
  const { kube, server } = hub;
  await hub.add(SAMPLE_IMAGE_MANIFEST);
  const { router } = await startDeployed(t, hub);
  await sleep(6000);
  const [deliveriesBefore, requestsBefore] = [router.deliveries.length, server.requests().length];

  // An administrator gives each accepted cluster a config, and its agent reports each work as applied.
  const [unconfigured, unfinished] = [new Set(names), new Set(names)];
  const configure = (object) =>
    conditionOf(object, ACCEPTED) &&
    unconfigured.delete(object.metadata.name) &&
    kube.create(KlusterletAddonConfig, addonConfig(object.metadata.name));
  const apply = async ({ metadata, status }) => {
    if (!status) await kube.patch(ManifestWork, metadata, APPLIED, { subresource: 'status' });
    if (metadata.name.endsWith('-workmgr')) unfinished.delete(metadata.namespace);
  };
  const join = async () => {
    for (const name of names)
      await kube.create(ManagedCluster, cluster(name, { spec: { leaseDurationSeconds: 3600 } }));
    await until(() => stop.signal.aborted || unfinished.size === 0, 250);
  };
  const stop = new AbortController();
  t.teardown(() => stop.abort());
  await Promise.race([
    join(),
    follow(kube, ManagedCluster, configure, stop.signal),
    follow(kube, ManifestWork, apply, stop.signal),
  ]);
  await sleep(2000);
  await router.idle();

  const deliveries = router.deliveries.slice(deliveriesBefore);
  const requests = server.requests().slice(requestsBefore);
  const perCluster = (items, nameOf) => {
    const counts = new Map();
    for (const item of items) counts.set(nameOf(item), (counts.get(nameOf(item)) ?? 0) + 1);
    const shown = [...counts].sort().map(([name, count]) => [name, round(count / names.length)]);
    return Object.fromEntries(shown.filter(([, count]) => count > 0));
  };
  return {
    ...perCluster(deliveries, () => 'deliveries per cluster'),
    ...perCluster(requests, () => 'requests per cluster'),
    'deliveries that failed': deliveries.filter(({ status }) => status < 200 || status >= 300).length,
    ...perCluster(deliveries, ({ trigger, kind, type }) => `to ${trigger}: ${kind} ${type.split('.').at(-1)}`),
    ...perCluster(
      requests,
      ({ user, verb, objectRef }) => `by ${user.username.split(':').at(-1)}: ${verb} ${objectRef?.resource}`,
    ),
  };
}

/** Shows `react` each object and each change. Each watch starts from a list, as in a large fleet the last may have expired. */
async function follow(kube, kind, react, signal) {
  while (!signal.aborted) {
    const { objects, resourceVersion } = await kube.listWithVersion(kind, {});
    for (const object of objects) await react(object);
    try {
      for await (const { type, object } of kube.watch(kind, { scope: {}, resourceVersion, signal })) {
        if (type !== 'BOOKMARK') await react(object);
      }
    } catch (error) {
      if (!isExpired(error)) throw error;
    }
  }
}
