import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect, createServer as createTcpServer } from 'node:net';
import { pipeline } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import t from 'tap';
import { conditionOf, isDeleting } from 'hubfn';
import { ClusterRole, Lease, RoleBinding, Secret } from 'hubfn/kinds';
import { KubeEvent } from '../../../eventing/kube/kinds.js';
import { KlusterletAddonConfig } from '../../../functions/_ocm/addon-config.js';
import { ManagedClusterAddOn } from '../../../functions/_ocm/addon.js';
import { ACCEPTED, AVAILABLE, CLUSTER_LEASE, JOINED, ManagedCluster } from '../../../functions/_ocm/cluster.js';
import { ManifestWork } from '../../../functions/_ocm/work.js';
import { HostedCluster } from '../../../functions/hosted-kubeconfig/hosted-cluster.js';
import { WAKE_ANNOTATION } from '../../../functions/hosted-kubeconfig/repair.js';
import { installCrds } from '../../../infra/local/crds.js';
import { SAMPLE_IMAGE_MANIFEST } from '../../../functions/_ocm/models/sample-hub.js';
import { hosted, secret } from '../../functions/hosted-kubeconfig/fixtures.js';
import { DEFAULT_NAMES, setupOf } from '../../support/catalogue.js';
import { startDeployed } from '../../support/deployed.js';
import { addonConfig, cluster, condition, namespace } from '../../support/fixtures.js';
import { bundleOf, CLI, eventually, scratchFile, start } from '../../support/processes.js';
import { kindsOf, NEEDS_HUB, realHub, sender } from '../../support/real.js';

const east = { name: 'east' };
const inEast = { namespace: 'east' };
const AGENT_FINALIZER = 'cluster.open-cluster-management.io/applied-manifest-work-cleanup';

t.test('the deployed shape takes a cluster from joining to detached', NEEDS_HUB, async (t) => {
  const kinds = kindsOf(...setupOf(DEFAULT_NAMES).functions);
  const hub = await realHub(
    t,
    kinds.filter((kind) => kind !== HostedCluster),
  );
  const { kube } = hub;
  await hub.add(SAMPLE_IMAGE_MANIFEST);

  const first = DEFAULT_NAMES.filter((name) => name !== 'hosted-kubeconfig');
  const { services, watcher, router, add, tick } = await startDeployed(t, hub, ['--only', first.join()]);
  const sweepsOf = (name) => router.deliveries.filter(({ trigger }) => trigger === `${name}-ticks`).length;
  const clusterWhere = (what, test) => eventually(what, async () => test(await kube.get(ManagedCluster, east)));
  const metricsOf = async (name) => (await fetch(`${services[name].url}/metrics`)).text();
  const recorded = (reason) =>
    eventually(`an Event for ${reason}`, async () => (await kube.list(KubeEvent)).find((e) => e.reason === reason));

  await t.test('the watcher begins by asking each function for a sweep', async (t) => {
    await eventually('the first sweeps', () => first.every(sweepsOf));
    t.strictSame(
      router.deliveries.map(({ status }) => status),
      first.map(() => 204),
    );
  });

  // No tick is sent from here on unless a step says so: the events alone must do the work.
  await t.test('a cluster asks to join, and is accepted', async (t) => {
    await hub.add(cluster('east', { spec: { hubAcceptsClient: false } }));
    await services['hub-accept'].logged(/^waiting for an administrator/);
    await kube.patch(ManagedCluster, east, { spec: { hubAcceptsClient: true } });
    await clusterWhere('acceptance', (c) => conditionOf(c, ACCEPTED)?.status === 'True');
    await eventually('its lease', () => kube.get(Lease, { ...inEast, name: CLUSTER_LEASE }));
    t.match(await recorded('ManagedClusterAccepted'), { type: 'Normal', involvedObject: east });

    const line = await services['hub-accept'].logged(/^create Namespace east/);
    t.match(line, { level: 'info', function: 'hub-accept', key: 'east', reason: /\w/, time: /Z$/ });
    t.match(
      router.received.find(({ id }) => id === line.eventId),
      { kind: 'ManagedCluster', name: 'east' },
    );
  });

  await t.test('its agent joins, and its add-ons are rendered and labelled', async (t) => {
    const accepted = conditionOf(await kube.get(ManagedCluster, east), ACCEPTED);
    const conditions = [accepted, condition(JOINED, 'True'), condition(AVAILABLE, 'True')];
    const status = { conditions, version: { kubernetes: 'v1.30.0' } };
    await kube.patch(ManagedCluster, east, { status }, { subresource: 'status' });
    await hub.add(addonConfig('east', ['policyController']));

    // The work agent: each stage waits for the one before to be available.
    await eventually("the policy controller's work", async () => {
      const works = await kube.list(ManifestWork, inEast);
      for (const { metadata, spec } of works.filter((work) => !work.status)) {
        const conditions = [condition('Applied', 'True'), condition('Available', 'True')];
        const manifests = spec.workload.manifests.map((_, ordinal) => ({ resourceMeta: { ordinal }, conditions }));
        await kube.patch(ManifestWork, metadata, { metadata: { finalizers: [AGENT_FINALIZER] } });
        const status = { conditions, resourceStatus: { manifests } };
        await kube.patch(ManifestWork, metadata, { status }, { subresource: 'status' });
      }
      return works.some(({ metadata }) => metadata.name === 'east-klusterlet-addon-policyctrl');
    });
    const label = 'policycontroller.addon.open-cluster-management.io';
    t.equal(await clusterWhere('the GRC label', ({ metadata }) => metadata.labels?.[label]), 'true');
  });

  await t.test('a tick finds that its lease has expired', async (t) => {
    await kube.patch(ManagedCluster, east, { spec: { leaseDurationSeconds: 1 } });
    await clusterWhere('the expiry', async (c) => {
      if (conditionOf(c, AVAILABLE).status === 'Unknown') return true;
      await Promise.all([tick('cluster-lease'), sleep(500)]);
    });
    t.match(await recorded('ManagedClusterLeaseUpdateStopped'), { type: 'Warning', involvedObject: east });
    t.strictSame(await tick('cluster-lease'), [204]);
    t.match(await metricsOf('cluster-lease'), /^hubfn_clusters\{state="unknown"\} 1$/m);
  });

  await t.test('the watcher serves a function deployed later, and a CRD installed later', async (t) => {
    await add(['--only', 'hosted-kubeconfig']);
    await eventually('its first sweep', () => sweepsOf('hosted-kubeconfig'));
    const before = sweepsOf('hosted-kubeconfig');
    await installCrds(kube, [HostedCluster]);
    await hub.add(secret('klusterlet-hc1'), secret('klusterlet-hc1', 'unrelated'), namespace('clusters'));
    const { status, ...hc1 } = hosted('hc1');
    await kube.create(HostedCluster, hc1);
    await kube.patch(HostedCluster, hc1.metadata, { status }, { subresource: 'status' });
    await eventually('a sweep for the gap', () => sweepsOf('hosted-kubeconfig') > before);

    await kube.delete(Secret, secret('klusterlet-hc1', 'unrelated').metadata);
    await kube.delete(Secret, secret('klusterlet-hc1').metadata);
    const annotation = async () => (await kube.list(HostedCluster))[0].metadata.annotations?.[WAKE_ANNOTATION];
    await eventually('the annotation', annotation);
    t.match(
      router.received.filter(({ kind }) => kind === 'Secret'),
      { length: 1, 0: { name: 'external-managed-kubeconfig' } },
    );
  });

  await t.test('a failure and a denial are recorded as Events', async (t) => {
    await hub.add(cluster('west'));
    await eventually('acceptance', async () => conditionOf(await kube.get(ManagedCluster, { name: 'west' }), ACCEPTED));
    await kube.patch(ManagedCluster, { name: 'west' }, { spec: { hubAcceptsClient: false } });
    t.match(await recorded('ManagedClusterDenied'), { involvedObject: { name: 'west' } });
    await kube.patch(ManagedCluster, { name: 'west' }, { spec: { leaseDurationSeconds: 'soon' } });
    t.match(await recorded('ReconcileFailed'), { type: 'Warning', message: /spec.leaseDurationSeconds/ });
    await kube.patch(ManagedCluster, { name: 'west' }, { spec: { leaseDurationSeconds: 60 } });
  });

  await t.test('it is detached', async (t) => {
    await kube.delete(ManagedCluster, east);
    await clusterWhere('the cluster to go', async (present) => {
      for (const { metadata } of (await kube.list(ManifestWork, inEast)).filter(isDeleting)) {
        await kube.patch(ManifestWork, metadata, { metadata: { finalizers: null } }).catch(() => {});
      }
      return !present;
    });
    const left = async () => {
      const contents = [ManifestWork, ManagedClusterAddOn, KlusterletAddonConfig].map((kind) =>
        kube.list(kind, inEast),
      );
      return (await Promise.all(contents)).flat();
    };
    await eventually('its namespace to be cleared', async () => (await left()).length === 0);
    t.equal(await kube.get(ClusterRole, { name: 'open-cluster-management:managedcluster:east' }), undefined);
    const bindings = await kube.list(RoleBinding, inEast);
    t.strictSame(
      bindings.filter(({ metadata }) => metadata.finalizers),
      [],
      'no finalizer is left behind',
    );
  });

  await t.test('every process kept within its own rights, and every event was answered', async (t) => {
    await router.idle();
    const ours = hub.server.requests().filter(({ user }) => user.username.startsWith('system:serviceaccount:hubfn:'));
    const accounts = new Set(ours.map(({ user }) => user.username.split(':').at(-1)));
    t.strictSame([...accounts].sort(), [...DEFAULT_NAMES, 'watcher'].sort());
    t.strictSame(
      ours.filter(({ responseStatus }) => responseStatus?.code === 403).map(({ requestURI }) => requestURI),
      [],
    );
    t.strictSame(
      router.deliveries.filter(({ status }) => status !== 204),
      [],
    );
    t.notOk(router.received.some(({ kind }) => kind === 'Lease'));
  });

  await t.test('the metrics tell of it', async (t) => {
    const metrics = await metricsOf('hub-accept');
    const series = [
      'events_total{type="object",result="done"}',
      'runs_total{function="hub-accept",result="done"}',
      'writes_total{function="hub-accept",verb="create",kind="Namespace",result="made"}',
      'run_duration_seconds_count{function="hub-accept"}',
      'sweep_duration_seconds_count{function="hub-accept"}',
      'last_good_sweep_timestamp_seconds{function="hub-accept"}',
    ];
    const valueOf = (name) => Number(metrics.split(`\nhubfn_${name} `)[1]?.split('\n')[0]);
    for (const name of series) t.ok(valueOf(name) > 0, name);
    const everyones = (await Promise.all(first.map(metricsOf))).join('\n');
    t.match(everyones, /^hubfn_errors_total\{function="[\w-]+",result="failed"\} [1-9]/m);
  });

  await t.test('on SIGTERM the watcher first sends the events that it holds', async (t) => {
    const [names, held] = [[], []];
    const sink = createServer(({ headers }, response) => {
      if (headers['ce-name']?.startsWith('late-')) names.push(`${headers['ce-name']} ${headers['ce-hub']}`);
      if (held.released) response.end();
      else held.push(response);
    });
    await once(sink.listen(0, '127.0.0.1'), 'listening');
    t.teardown(() => sink.close().closeAllConnections());
    t.equal((await watcher.stop()).status, 0);

    const env = { K_SINK: `http://127.0.0.1:${sink.address().port}`, K_CE_OVERRIDES: '{"extensions":{"hub":"h1"}}' };
    const plain = start(t, CLI, ['watch', '--only', 'addon-label', '--kubeconfig', hub.kubeconfig], { env });
    await plain.logged(/^watching/);
    await hub.add(cluster('late-1'), cluster('late-2'));
    await eventually('both to be in flight', () => names.length === 2);
    const ended = plain.stop();
    await plain.logged(/^stopping/);
    held.released = true;
    for (const response of held) response.writeHead(503).end();

    t.equal((await ended).status, 0);
    t.strictSame(names.sort(), ['late-1 h1', 'late-1 h1', 'late-2 h1', 'late-2 h1']);
    t.strictSame(
      plain.logs().filter(({ level }) => level === 'warn'),
      [],
    );
  });

  await t.test('a sweep repairs what happened while no watcher ran', async (t) => {
    t.strictSame(await tick('hub-accept'), [204]);
    t.equal(conditionOf(await kube.get(ManagedCluster, { name: 'late-2' }), ACCEPTED).status, 'True');
    t.match(await metricsOf('hub-accept'), /^hubfn_sweep_mended_keys_total\{function="hub-accept"\} [2-9]/m);
  });

  await t.test('on SIGTERM a function first finishes the work in flight', async (t) => {
    // A relay to the API server, which holds the run's first reads until the signal has arrived.
    const held = [];
    const relay = createTcpServer((socket) => held.push(socket));
    await once(relay.listen(0, '127.0.0.1'), 'listening');
    t.teardown(() => relay.close());
    const relayed = readFileSync(hub.kubeconfig, 'utf8').replace(
      hub.server.url,
      `https://127.0.0.1:${relay.address().port}`,
    );
    const fn = start(t, bundleOf('hub-accept'), ['--port', '0', '--kubeconfig', scratchFile(t, 'kubeconfig', relayed)]);
    const { url } = await fn.logged(/^listening/);

    await hub.add(cluster('last'));
    const answer = sender(url).send('add', ManagedCluster, { name: 'last' });
    await once(relay, 'connection');
    const ended = fn.stop();
    await fn.logged(/^stopping/);
    const pass = (socket) => pipeline(socket, connect(new URL(hub.server.url).port, '127.0.0.1'), socket, () => {});
    relay.on('connection', pass);
    held.forEach(pass);

    t.strictSame([await answer, (await ended).status], [204, 0]);
    t.equal(conditionOf(await kube.get(ManagedCluster, { name: 'last' }), ACCEPTED).status, 'True');
  });
});
