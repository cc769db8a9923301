import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { constants, gunzipSync } from 'node:zlib';
import t from 'tap';
import { conditionOf, objectOf } from 'hubfn';
import { Lease, microTimestamp, Secret } from 'hubfn/kinds';
import { objectId } from '../../../eventing/kube/objects.js';
import { inScope } from '../../../eventing/kube/scope.js';
import { feedsOf } from '../../../eventing/replay/recording/feeds.js';
import { KlusterletAddonConfig } from '../../../functions/_ocm/addon-config.js';
import { ACCEPTED, AVAILABLE, CLUSTER_LEASE, ManagedCluster } from '../../../functions/_ocm/cluster.js';
import { ManifestWork } from '../../../functions/_ocm/work.js';
import addonLabel from '../../../functions/addon-label/index.js';
import clusterLease from '../../../functions/cluster-lease/index.js';
import hostedKubeconfig from '../../../functions/hosted-kubeconfig/index.js';
import hubAccept from '../../../functions/hub-accept/index.js';
import { installCrds, isCustom } from '../../../infra/local/crds.js';
import { accountWith, ruleFor } from '../../../infra/manifests/rbac.js';
import { addonConfig, cluster, condition } from '../../support/fixtures.js';
import { CLI, eventually, hubfn, scratchFile, start } from '../../support/processes.js';
import { kindsOf, NEEDS_HUB, realHub } from '../../support/real.js';

const functions = [hubAccept, clusterLease, addonLabel].map((definition) => definition.configure());
const ONLY = ['--only', functions.map(({ name }) => name).join()];
const feeds = feedsOf(functions);

const newPath = (t) => join(dirname(scratchFile(t, 'keep', '')), 'hub.jsonl');
const eventsIn = (text) =>
  text
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line));
const recorded = (file) => eventsIn(readFileSync(file, 'utf8'));

const VOLATILE = [
  'uid',
  'resourceVersion',
  'generation',
  'managedFields',
  'creationTimestamp',
  'lastTransitionTime',
  'timeAdded',
];
const comparable = (objects) =>
  JSON.parse(
    JSON.stringify(Object.fromEntries(objects.map((object) => [objectId(object, object.metadata), object]))),
    (key, value) => (VOLATILE.includes(key) ? undefined : value),
  );

async function replayed(t, ...args) {
  const { status, stdout, stderr } = await hubfn(['replay', '-o', 'json', ...args]);
  t.equal(status, 0, 'the replay succeeds', { stderr });
  return JSON.parse(stdout).items;
}

t.test('hubfn record', NEEDS_HUB, async (t) => {
  const hub = await realHub(t, kindsOf(...functions));
  const { kube } = hub;

  async function kubeconfigThatMay(name, verbs) {
    const account = { namespace: 'default', name };
    await hub.add(
      ...accountWith(
        account,
        feeds.map(({ kind }) => ({ rule: ruleFor(kind, verbs) })),
      ),
    );
    await eventually('RBAC to take effect', () => hub.allows(account, { verb: 'list', resource: 'namespaces' }));
    return hub.server.kubeconfigFor(await hub.tokenFor(account));
  }
  const readOnly = await kubeconfigThatMay('recorder', ['list', 'watch']);

  async function startRecorder(t, args = [...ONLY, '--kubeconfig', readOnly]) {
    const file = newPath(t);
    const recorder = start(t, CLI, ['record', file, '--tick-seconds', '1', ...args]);
    await recorder.logged(/^recording/);
    const holds = (what, test) => eventually(`${what} to be recorded`, () => recorded(file).find(test));
    return { ...recorder, file, holds };
  }

  const listFeed = async ({ kind, scope, metadataOnly }) =>
    (await kube.list(kind, { ...scope, metadataOnly })).filter((object) => inScope(scope, object));
  const clusterWhere = (name, what, test) =>
    eventually(`${name} ${what}`, async () => test(await kube.get(ManagedCluster, { name })));
  const is = (type, status) => (object) => conditionOf(object, type)?.status === status;

  await t.test('a recording of dev at work replays to the same objects', async (t) => {
    await hub.add(cluster('west', { spec: { hubAcceptsClient: false } }));
    const recorder = await startRecorder(t);
    const dev = start(t, CLI, ['dev', ...ONLY, '--kubeconfig', hub.kubeconfig, '--sweep-seconds', '1']);
    await dev.logged(/^watching/);

    await hub.add(cluster('east', { spec: { hubAcceptsClient: false } }));
    for (const name of ['east', 'west']) {
      await kube.patch(ManagedCluster, { name }, { spec: { hubAcceptsClient: true } });
      await clusterWhere(name, 'to be accepted', is(ACCEPTED, 'True'));
    }
    const proxyConfig = { httpProxy: 'http://me:hunter2@proxy.example' };
    await hub.add(addonConfig('east', ['policyController'], { spec: { proxyConfig } }));
    await kube.patch(ManagedCluster, { name: 'west' }, { spec: { hubAcceptsClient: false } });
    await clusterWhere('west', 'to be denied', is(ACCEPTED, 'False'));

    const lease = { namespace: 'east', name: CLUSTER_LEASE };
    await eventually('the lease', () => kube.get(Lease, lease));
    const renewTime = microTimestamp(new Date());
    await kube.patch(Lease, lease, { spec: { renewTime } }, { manager: 'agent' });
    const { conditions } = (await kube.get(ManagedCluster, { name: 'east' })).status;
    const status = {
      conditions: [...conditions.filter(({ type }) => type !== AVAILABLE), condition(AVAILABLE, 'True')],
    };
    await kube.patch(ManagedCluster, { name: 'east' }, { status }, { subresource: 'status' });
    await kube.patch(ManagedCluster, { name: 'east' }, { spec: { leaseDurationSeconds: 1 } });
    await clusterWhere('east', 'to be silent', is(AVAILABLE, 'Unknown'));
    await clusterWhere('east', 'to be tainted', ({ spec }) => spec.taints?.[0]?.key.endsWith('unreachable'));

    await eventually('dev to be done', async () => {
      const { status } = await hubfn(['plan', '--exit-code', ...ONLY, '--kubeconfig', hub.kubeconfig]);
      return status === 0;
    });
    await dev.stop();
    const live = (await Promise.all(feeds.map(listFeed))).flat();
    for (const { metadata } of live) {
      await recorder.holds(metadata.name, ({ data }) => data?.metadata?.resourceVersion === metadata.resourceVersion);
    }
    t.equal((await recorder.stop('SIGINT')).status, 0);

    const redacted = JSON.parse(JSON.stringify(live).replaceAll('hunter2', 'REDACTED'));
    t.strictSame(comparable(await replayed(t, recorder.file, ...ONLY)), comparable(redacted));

    const events = recorded(recorder.file);
    t.notMatch(JSON.stringify(events), 'hunter2');
    t.equal(events.at(-1).type, 'dev.knative.sources.ping', 'a clean stop ends with a tick');
    const renewal = events.find(({ data }) => data?.spec?.renewTime === renewTime);
    t.ok(renewal.data.metadata.managedFields.some(({ manager }) => manager === 'agent'));
    t.notOk(events.some(({ data }) => data?.kind !== 'Lease' && data?.metadata?.managedFields));

    // Without the live function's own write, the replay must find the expiry by itself.
    const marking = events.findIndex(({ data }) => is(AVAILABLE, 'Unknown')(data));
    const before = scratchFile(t, 'before.jsonl', events.slice(0, marking));
    const objects = await replayed(t, before, ...ONLY, '--advance', '6s');
    const availability = (name) =>
      conditionOf(
        objects.find((o) => o.kind === 'ManagedCluster' && o.metadata.name === name),
        AVAILABLE,
      )?.status;
    t.strictSame([availability('east'), availability('west')], ['Unknown', undefined]);
  });

  await t.test('after a lost watch it records the differences, and a kill leaves a valid file', async (t) => {
    await hub.add(cluster('changed'), cluster('gone'), cluster('reborn'));
    const recorder = await startRecorder(t);
    process.kill(recorder.pid, 'SIGSTOP');
    // A restarted server has forgotten its history, and this write makes sure that there is some.
    await hub.add(objectOf(Secret, { namespace: 'default', name: 'unrelated' }));
    await hub.server.pause();
    await hub.server.resume();
    await eventually('the CRD to be served', () => kube.get(ManagedCluster, { name: 'gone' }).catch(() => false));
    await kube.patch(ManagedCluster, { name: 'changed' }, { metadata: { labels: { a: 'b' } } });
    for (const name of ['gone', 'reborn']) await kube.delete(ManagedCluster, { name });
    await hub.add(cluster('new'), cluster('reborn'));
    process.kill(recorder.pid, 'SIGCONT');

    await recorder.holds('the deletion', ({ name }) => name === 'gone');
    await recorder.stop('SIGKILL');
    const events = recorded(recorder.file);
    t.ok(events.some(({ type, data }) => type === 'dev.hubfn.recording.gap' && data.kind === 'ManagedCluster'));
    t.strictSame(
      events
        .filter(({ kind }) => kind === 'ManagedCluster')
        .map(({ type, name }) => `${type.split('.').at(-1)} ${name}`),
      ['update changed', 'add new', 'delete reborn', 'add reborn', 'delete gone'],
    );
    const { status, stderr } = await hubfn(['replay', recorder.file, ...ONLY]);
    t.match({ status, stderr }, { status: 0, stderr: /lost its watch on ManagedCluster/ });
  });

  await t.test('it takes only the Secrets in scope, without data, and waits for a missing CRD', async (t) => {
    const data = { kubeconfig: btoa('hunter2') };
    const annotations = {
      'kubectl.kubernetes.io/last-applied-configuration': JSON.stringify({ kind: 'Secret', data }),
    };
    for (const name of ['external-managed-kubeconfig', 'other']) {
      await hub.add(objectOf(Secret, { namespace: 'klusterlet-a', name, annotations }, { data }));
    }
    const recorder = await startRecorder(t, ['--only', 'hosted-kubeconfig', '--kubeconfig', hub.kubeconfig]);
    const ready = await recorder.holds('the state', ({ type }) => type === 'dev.hubfn.recording.ready');
    t.ok(ready.data.notInstalled.includes('HostedCluster'));

    const kind = kindsOf(hostedKubeconfig.configure()).find(({ kind }) => kind === 'HostedCluster');
    await installCrds(kube, [kind].filter(isCustom));
    await kube.create(kind, objectOf(kind, { namespace: 'default', name: 'a' }));
    await recorder.holds('the HostedCluster', ({ kind }) => kind === 'HostedCluster');
    await recorder.stop();

    const secrets = recorded(recorder.file).flatMap(({ data }) => (data?.kind === 'Secret' ? data : []));
    t.strictSame(
      secrets.map(({ metadata, data }) => [metadata.name, data]),
      [['external-managed-kubeconfig', undefined]],
    );
    t.notMatch(readFileSync(recorder.file, 'utf8'), data.kubeconfig);
    const requests = hub.server.requests().filter(({ objectRef }) => objectRef?.resource === 'secrets');
    t.strictSame([...new Set(requests.map(({ objectRef }) => objectRef.name))], ['external-managed-kubeconfig']);
  });

  await t.test('it writes to standard output, and stops after --duration', async (t) => {
    const { status, stdout } = await hubfn(['record', '--duration', '0s', ...ONLY, '--kubeconfig', readOnly]);
    t.equal(status, 0);
    const events = eventsIn(stdout);
    t.match(events[0], { type: 'dev.hubfn.recording', source: hub.server.url, data: { version: 1 } });
    t.ok(events.some(({ data }) => data?.kind === KlusterletAddonConfig.kind));
  });

  await t.test('a name in .gz gives parts that replay, and that keep renewals short', async (t) => {
    const file = `${newPath(t)}.gz`;
    const args = [...ONLY, '--kubeconfig', readOnly, '--tick-seconds', '1', '--rotate-every', '1s'];
    const recorder = start(t, CLI, ['record', file, ...args]);
    await recorder.logged(/^recording/);
    const parts = () =>
      readdirSync(dirname(file))
        .filter((name) => name.endsWith('.gz'))
        .sort();
    const unpack = (name) =>
      gunzipSync(readFileSync(join(dirname(file), name)), { finishFlush: constants.Z_SYNC_FLUSH });
    let renewTime;
    await eventually('a short renewal, and a second part', async () => {
      renewTime = microTimestamp(new Date());
      await kube.patch(
        Lease,
        { namespace: 'east', name: CLUSTER_LEASE },
        { spec: { renewTime } },
        { manager: 'agent' },
      );
      return parts().length > 1 && parts().some((name) => unpack(name).includes('\n['));
    });
    await hub.add(cluster('late', { spec: { hubAcceptsClient: false } }));
    await eventually('the last changes', () =>
      ['"late"', renewTime].every((text) => unpack(parts().at(-1)).includes(text)),
    );
    t.equal((await recorder.stop()).status, 0);

    t.strictSame(parts().slice(0, 2), ['hub-00001.jsonl.gz', 'hub-00002.jsonl.gz']);
    for (const path of [dirname(file), join(dirname(file), parts().at(-1))]) {
      const objects = await replayed(t, path, ...ONLY);
      t.ok(
        objects.some(({ spec }) => spec?.renewTime === renewTime) &&
          objects.some(({ metadata }) => metadata.name === 'late'),
      );
    }
    t.match(await hubfn(['record', newPath(t), ...args]), { status: 2, stderr: /Only a compressed recording rotates/ });
  });

  await t.test("it leaves out the works that are none of addon-render's", async (t) => {
    const add = (name) => kube.create(ManifestWork, objectOf(ManifestWork, { namespace: 'east', name }));
    for (const name of ['app-before', 'east-klusterlet-addon-crds']) await add(name);
    const recorder = await startRecorder(t, ['--only', 'addon-render', '--kubeconfig', hub.kubeconfig]);
    for (const name of ['app-after', 'east-klusterlet-addon-operator']) await add(name);
    await recorder.holds('the last work', ({ name }) => name === 'east-klusterlet-addon-operator');
    t.strictSame(
      recorded(recorder.file).flatMap(({ data }) => (data?.kind === 'ManifestWork' ? data.metadata.name : [])),
      ['east-klusterlet-addon-crds', 'east-klusterlet-addon-operator'],
    );
  });

  await t.test('it stops when its reader has gone', async (t) => {
    const child = spawn(process.execPath, [CLI, 'record', ...ONLY, '--kubeconfig', readOnly, '--tick-seconds', '1']);
    t.teardown(() => child.kill('SIGKILL'));
    child.stdout.destroy();
    t.equal((await once(child, 'exit'))[0], 0);
  });

  await t.test('it never overwrites a file', async (t) => {
    const file = scratchFile(t, 'hub.jsonl', 'precious');
    t.match(await hubfn(['record', file, ...ONLY, '--kubeconfig', readOnly]), { status: 2, stderr: /exists already/ });
    t.equal(readFileSync(file, 'utf8'), 'precious');
  });

  await t.test('without the right to watch it says so, and writes nothing', async (t) => {
    const [file, kubeconfig] = [newPath(t), await kubeconfigThatMay('lister', ['list'])];
    const result = await hubfn(['record', file, ...ONLY, '--kubeconfig', kubeconfig]);
    t.match(result, { status: 1, stderr: /cannot watch .* Grant list and watch/ });
    t.notOk(existsSync(file));
  });
});
