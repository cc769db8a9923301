import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import t from 'tap';
import { conditionOf, defineKind, objectOf } from 'hubfn';
import { ClusterRole, Lease, microTimestamp, Namespace, RoleBinding } from 'hubfn/kinds';
import { KlusterletAddonConfig } from '../../functions/_ocm/addon-config.js';
import { ManagedClusterAddOn } from '../../functions/_ocm/addon.js';
import { ACCEPTED, AVAILABLE, CLUSTER_LEASE, ManagedCluster } from '../../functions/_ocm/cluster.js';
import { ManifestWork } from '../../functions/_ocm/work.js';
import clusterLease from '../../functions/cluster-lease/index.js';
import { HostedCluster } from '../../functions/hosted-kubeconfig/hosted-cluster.js';
import { WAKE_ANNOTATION } from '../../functions/hosted-kubeconfig/repair.js';
import { crdFor, CustomResourceDefinition, installCrds } from '../../infra/local/crds.js';
import { hosted } from '../functions/hosted-kubeconfig/fixtures.js';
import { addonConfig, cluster, condition, namespace, onlineCluster } from '../support/fixtures.js';
import { eventually } from '../support/processes.js';
import { deploy, NEEDS_HUB, realHub } from '../support/real.js';
import { names } from '../support/runtime.js';
import { listen, sendJson } from '../support/stub-server.js';
import { allAccepted, dev } from './live.js';

const GRC = 'policycontroller.addon.open-cluster-management.io';
const UNREACHABLE = 'cluster.open-cluster-management.io/unreachable';

const ValidatingWebhookConfiguration = defineKind({
  apiVersion: 'admissionregistration.k8s.io/v1',
  kind: 'ValidatingWebhookConfiguration',
  plural: 'validatingwebhookconfigurations',
  namespaced: false,
});

/** Refuses, as OCM's webhook does, a new taint that has a timeAdded and an old one whose timeAdded changes. */
async function guardTimeAdded(t, { kube, server }) {
  const [cert, key] = [readFileSync(server.caFile), readFileSync(join(server.folder, 'apiserver.key'))];
  const refused = [];
  const webhook = createServer({ cert, key }, async (incoming, response) => {
    const { request, ...review } = await json(incoming);
    const before = ({ key }) => request.oldObject.spec.taints?.find((taint) => taint.key === key);
    const allowed = (request.object.spec.taints ?? []).every((taint) => taint.timeAdded === before(taint)?.timeAdded);
    if (!allowed) refused.push(request.userInfo.username);
    const status = { code: 400, message: 'timeAdded belongs to the webhook' };
    sendJson(response, 200, { ...review, response: { uid: request.uid, allowed, status } });
  });
  const hook = {
    name: 'taints.example.com',
    clientConfig: { url: `https://127.0.0.1:${await listen(t, webhook)}`, caBundle: cert.toString('base64') },
    rules: [{ apiGroups: ['*'], apiVersions: ['*'], resources: ['managedclusters'], operations: ['UPDATE'] }],
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
    objectSelector: { matchLabels: { guarded: 'true' } },
  };
  const configuration = objectOf(ValidatingWebhookConfiguration, { name: 'taints' }, { webhooks: [hook] });
  await kube.create(ValidatingWebhookConfiguration, configuration);
  return refused;
}

t.test('what goes on around the functions', NEEDS_HUB, async (t) => {
  const kinds = [ManagedCluster, ManagedClusterAddOn, ManifestWork, KlusterletAddonConfig];
  const hub = await realHub(t, kinds);
  const { kube } = hub;
  const clusterNamed = (name) => kube.get(ManagedCluster, { name });

  await t.test('when all leases stop together, the log and a metric blame the hub, until they resume', async (t) => {
    const fleet = names(4, 'silent-');
    const renewal = () => ({ spec: { renewTime: microTimestamp(new Date()) } });
    for (const name of fleet)
      await hub.add(namespace(name), onlineCluster(name, { spec: { leaseDurationSeconds: 1 } }));
    const leases = fleet.map((namespace) => ({ namespace, name: CLUSTER_LEASE }));
    await Promise.all(leases.map((name) => kube.create(Lease, objectOf(Lease, name, renewal()))));

    const fn = await deploy(t, hub, clusterLease);
    const suspicion = async () => {
      await fn.tick();
      return /^hubfn_hub_fault_suspected (\d)$/m.exec(await (await fetch(`${fn.url}/metrics`)).text())[1];
    };
    await eventually('the metric', async () => (await suspicion()) === '1');
    t.match(await fn.logged(/stopped renewing/), { level: 'warn', msg: /^4 of 4 clusters .* hub is the likely cause/ });

    for (const name of fleet) await kube.patch(ManagedCluster, { name }, { spec: { leaseDurationSeconds: 600 } });
    await Promise.all(leases.map((name) => kube.patch(Lease, name, renewal())));
    t.equal(await suspicion(), '0');
  });

  const all = 'hub-accept,cluster-lease,addon-label,hosted-kubeconfig';
  const program = await dev(t, hub.kubeconfig, all, { sweepSeconds: 2, settings: { runtime: { logLevel: 'debug' } } });

  await t.test('a CRD is installed and removed while it runs', async (t) => {
    const idle = () => program.said(/^HostedCluster .* is not installed on this cluster; idle/).length;
    await hub.add(cluster('early'));
    await allAccepted(kube, ['early']);
    await eventually('word of the missing CRD', () => idle() > 0);

    await installCrds(kube, [HostedCluster]);
    await hub.add(namespace('clusters'), namespace('klusterlet-guest'));
    const { metadata, status } = hosted('guest');
    await kube.create(HostedCluster, hosted('guest'));
    await kube.patch(HostedCluster, metadata, { status }, { subresource: 'status' });
    await eventually(
      'the annotation',
      async () => (await kube.get(HostedCluster, metadata)).metadata.annotations?.[WAKE_ANNOTATION],
    );
    await program.logged(/^HostedCluster is installed now/);
    t.equal(idle(), 1, 'its absence was said once');

    await kube.delete(CustomResourceDefinition, crdFor(HostedCluster).metadata);
    await eventually('word that it has gone', () => idle() === 2);
    await hub.add(cluster('late'));
    await allAccepted(kube, ['late']);
  });

  await t.test("a cluster's namespace is terminating", async (t) => {
    const name = 'returning';
    await hub.add(namespace(name));
    await kube.delete(Namespace, { name });
    await hub.add(cluster(name));
    await program.logged(/^waiting for namespace returning to finish terminating/);
    t.equal(conditionOf(await clusterNamed(name), ACCEPTED), undefined);

    // No controller runs here, so the test does the last step of a namespace's deletion.
    const body = { ...(await kube.get(Namespace, { name })), spec: { finalizers: [] } };
    await kube.request({ method: 'PUT', path: `/api/v1/namespaces/${name}/finalize`, body });
    await allAccepted(kube, [name]);
    t.equal((await kube.list(RoleBinding, { namespace: name })).length, 2);
    t.strictSame(
      program.logs().filter(({ level, key }) => level === 'error' && key === name),
      [],
    );
  });

  await t.test("a webhook owns timeAdded, and a user's taint has one", async (t) => {
    const name = 'guarded';
    const theirs = { key: 'example.com/gpu', effect: 'NoSelect', timeAdded: '2020-01-01T00:00:00Z' };
    const taints = async () => (await clusterNamed(name)).spec.taints;
    const report = (status) =>
      kube.patch(
        ManagedCluster,
        { name },
        { status: { conditions: [condition(AVAILABLE, status)] } },
        { subresource: 'status' },
      );
    await hub.add(
      cluster(name, { metadata: { labels: { guarded: 'true' } }, spec: { hubAcceptsClient: false, taints: [theirs] } }),
    );
    await eventually('the first taint', async () => (await taints()).length === 2);

    const refused = await guardTimeAdded(t, hub);
    const body = { spec: { taints: [{ ...theirs, key: UNREACHABLE }] } };
    const path = `/apis/${ManagedCluster.apiVersion}/managedclusters/${name}?dryRun=All`;
    await eventually('the webhook to take effect', () =>
      kube.request({ method: 'PATCH', path, body }).then(
        () => false,
        ({ status }) => status === 400,
      ),
    );

    await report('True');
    await eventually('the taint to go', async () => (await taints()).length === 1);
    await report('Unknown');
    await eventually('the taint to return', async () => (await taints()).length === 2);
    t.strictSame([await taints(), refused], [[theirs, { key: UNREACHABLE, effect: 'NoSelect' }], ['admin']]);
  });

  /** Makes a write, and again whenever it has been undone, until `isOver`. Returns how often. */
  async function fight(isUndone, write, isOver) {
    let rounds = 0;
    await eventually('the fight to be decided', async () => {
      if (isOver(rounds)) return true;
      if (await isUndone()) rounds += Number(Boolean(await write()));
      return false;
    });
    return rounds;
  }

  await t.test('another field manager keeps undoing a label', async (t) => {
    const name = 'contested';
    await hub.add(addonConfig(name, ['policyController']), cluster(name));
    const label = async () => (await clusterNamed(name)).metadata.labels?.[GRC];
    const undo = () =>
      kube.patch(ManagedCluster, { name }, { metadata: { labels: { [GRC]: 'false' } } }, { manager: 'argocd' });
    const reports = () => program.said(/^ManagedCluster contested: .* keeps undoing/);
    const rounds = await fight(
      async () => (await label()) === 'true',
      undo,
      () => reports().length > 0,
    );
    t.match(reports()[0].msg, /field manager "argocd" keeps undoing a patch .* Holding it back until/);
    t.ok(rounds >= 9 && rounds <= 11, `after ${rounds} rounds`);

    await undo();
    await eventually('a write to be held', () =>
      program.logs().some((line) => line.outcome === 'held' && line.key === name),
    );
    t.equal(await label(), 'false');
  });

  await t.test("another field manager keeps widening a cluster's role", async (t) => {
    const role = { name: 'open-cluster-management:managedcluster:early' };
    const rules = [{ apiGroups: [''], resources: ['secrets'], verbs: ['get'] }];
    const isNarrow = async () => (await kube.get(ClusterRole, role)).rules.length > 1;
    await fight(
      isNarrow,
      () => kube.patch(ClusterRole, role, { rules }, { manager: 'widener' }),
      (rounds) => rounds === 25,
    );
    await eventually('the role to be narrowed yet again', isNarrow);
    t.match((await program.logged(/"widener" keeps undoing/)).msg, /too important to hold back/);
  });
});
