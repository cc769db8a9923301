import t from 'tap';
import { secondsAfter, timestamp } from 'hubfn';
import { refOf } from '../../../eventing/kube/objects.js';
import { route } from '../../../eventing/controller/routing.js';
import { Controller } from '../../../eventing/controller/controller.js';
import { Klusterlet } from '../../../functions/_ocm/klusterlet.js';
import { HostedCluster, MANAGED_CLUSTER_NAME } from '../../../functions/hosted-kubeconfig/hosted-cluster.js';
import hostedKubeconfig from '../../../functions/hosted-kubeconfig/index.js';
import { WAKE_ANNOTATION } from '../../../functions/hosted-kubeconfig/repair.js';
import { ago, condition, deleting, namespace, NOW } from '../../support/fixtures.js';
import { converge, memoryHub, messages, run } from '../../support/memory.js';
import { hosted, klusterlet, secret } from './fixtures.js';

const named = (name) => ({ annotations: { [MANAGED_CLUSTER_NAME]: name } });
const woken = (value) => ({ annotations: { [WAKE_ANNOTATION]: value } });
const keysFor = (verb, object) => route(hostedKubeconfig.configure(), { type: 'object', verb, ref: refOf(object) });
const annotated = async (kube, now = NOW) =>
  (await kube.list(HostedCluster))
    .filter(({ metadata }) => metadata.annotations?.[WAKE_ANNOTATION] === timestamp(now))
    .map(({ metadata }) => `${metadata.namespace}/${metadata.name}`);

const HC1 = ['clusters/hc1'];
const cases = [
  { name: 'finds the cluster by its name', clusters: [hosted('hc1'), hosted('hc2')], want: HC1 },
  {
    name: 'finds the cluster by its annotation',
    in: 'klusterlet-east',
    clusters: [hosted('hc1', named('east'))],
    want: HC1,
  },
  { name: 'ignores an empty annotation', clusters: [hosted('hc1', named(''))], want: HC1 },
  {
    name: 'passes over a namesake whose annotation points elsewhere',
    clusters: [hosted('hc1', named('west'))],
    want: [],
  },
  {
    name: "finds a discovered cluster, whose namespace holds the hosting cluster's name",
    in: 'klusterlet-mce1-hc1',
    settings: { discovery: { hostingCluster: 'mce1' } },
    clusters: [hosted('hc1', named('ignored')), hosted('mce1-hc1')],
    want: HC1,
  },
  {
    name: 'prefers the discovery prefix',
    in: 'klusterlet-p-hc1',
    settings: { discovery: { hostingCluster: 'mce1', prefix: 'p' } },
    want: HC1,
  },
  {
    name: 'takes an empty discovery prefix to mean none',
    settings: { discovery: { hostingCluster: 'mce1', prefix: '' } },
    clusters: [hosted('hc1', named('ignored'))],
    want: HC1,
  },
  { name: 'uses no discovery naming unless told to', in: 'klusterlet-mce1-hc1', want: [] },
  {
    name: 'annotates neither of two namesakes, and reports both',
    clusters: [hosted('hc1'), hosted('hc1', { namespace: 'other' })],
    want: [],
    warning: /HostedCluster clusters\/hc1 and HostedCluster other\/hc1 map to the same namespace/,
  },
  { name: 'does nothing if the secret is back', also: [secret('klusterlet-hc1')], want: [] },
  { name: 'does nothing without the namespace', namespaces: [], want: [] },
  {
    name: 'does nothing in a terminating namespace',
    namespaces: [namespace('klusterlet-hc1', deleting('x'))],
    want: [],
  },
  { name: 'leaves a terminating cluster alone', clusters: [hosted('hc1', deleting('x'))], want: [] },
  {
    name: 'waits for an unavailable cluster',
    clusters: [hosted('hc1', {}, condition('Available', 'False'))],
    want: [],
  },
  { name: 'waits for the reason AsExpected', clusters: [hosted('hc1', {}, condition('Available', 'True'))], want: [] },
  { name: 'waits within the cool-down', clusters: [hosted('hc1', woken(timestamp(ago(59))))], want: [] },
  { name: 'asks again as the cool-down ends', clusters: [hosted('hc1', woken(timestamp(ago(60))))], want: HC1 },
  {
    name: 'obeys a longer cool-down',
    settings: { coolDownSeconds: 120 },
    clusters: [hosted('hc1', woken(timestamp(ago(119))))],
    want: [],
  },
  { name: 'allows for a clock slightly ahead', clusters: [hosted('hc1', woken(timestamp(ago(-2))))], want: [] },
  { name: 'overwrites a time far in the future', clusters: [hosted('hc1', woken('2999-01-01T00:00:00Z'))], want: HC1 },
  { name: 'overwrites a value that is no time', clusters: [hosted('hc1', woken('please'))], want: HC1 },
];

for (const { name, in: target = 'klusterlet-hc1', clusters = [hosted('hc1')], settings, want, ...rest } of cases) {
  const { namespaces = [namespace(target)], also = [], warning } = rest;
  t.test(name, async (t) => {
    for (const [key] of [keysFor('delete', secret(target)), keysFor('update', clusters[0])]) {
      const kube = memoryHub([...namespaces, ...clusters, ...also]);
      const result = await converge(t, hostedKubeconfig, key, kube, { settings });
      t.strictSame(await annotated(kube), want, `by key ${key}`);
      t.match(messages(result, 'warning').join(), warning ?? /^$/);
    }
  });
}

for (const [mode, want] of [
  ['Hosted', HC1],
  ['SingletonHosted', HC1],
  ['Default', []],
  ['Singleton', []],
]) {
  t.test(
    `a new Klusterlet in mode ${mode} ${want.length ? 'annotates' : 'does not annotate'} its cluster`,
    async (t) => {
      const created = klusterlet('klusterlet-hc1', mode);
      const kube = memoryHub([namespace('klusterlet-hc1'), hosted('hc1'), created]);
      await converge(t, hostedKubeconfig, keysFor('add', created)[0], kube);
      t.strictSame(await annotated(kube), want);
    },
  );
}

t.test('a Klusterlet that has gone, or whose CRD has, is no error', async (t) => {
  const kube = memoryHub([namespace('klusterlet-hc1'), hosted('hc1')]);
  const [key] = keysFor('add', klusterlet('klusterlet-hc1', 'Hosted'));
  await converge(t, hostedKubeconfig, key, kube);
  kube.setInstalled(Klusterlet, false);
  await converge(t, hostedKubeconfig, key, kube);
  t.strictSame(await annotated(kube), []);
});

t.test('other secrets, namespaces and Klusterlets give no key', async (t) => {
  t.strictSame(keysFor('delete', secret('klusterlet-hc1', 'other')), []);
  t.strictSame(keysFor('delete', secret('my-klusterlet-hc1')), []);
  t.strictSame(keysFor('update', secret('klusterlet-hc1')), []);
  t.strictSame(keysFor('add', klusterlet('my-klusterlet-hc1', 'Hosted')), []);
});

t.test('a cluster name that no namespace can have is reported', async (t) => {
  const result = await converge(t, hostedKubeconfig, 'clusters/hc1', memoryHub([hosted('hc1', named('a/../b'))]));
  t.match(messages(result, 'warning'), [/"klusterlet-a\/..\/b", which no namespace can be named/]);
});

t.test('events that race, at different times, make one annotation', async (t) => {
  const kube = memoryHub([namespace('klusterlet-hc1'), hosted('hc1')]);
  let changes = 0;
  kube.onChange(() => changes++);
  const results = await Promise.all(
    ['klusterlet-hc1', 'clusters/hc1', 'klusterlet-hc1'].map((key, i) =>
      run(hostedKubeconfig, key, kube, { now: secondsAfter(NOW, i) }),
    ),
  );
  t.strictSame(
    results.flatMap(({ errors }) => errors),
    [],
  );
  t.ok(
    results.some(({ writes }) => writes.some(({ outcome }) => outcome === 'stale')),
    'they did race',
  );
  t.equal(changes, 1);
});

t.test('a sweep repairs 300 clusters from one list, and passes over an ambiguous pair', async (t) => {
  const names = Array.from({ length: 300 }, (_, i) => `hc${i}`);
  const kube = memoryHub([
    ...names.flatMap((name) => [namespace(`klusterlet-${name}`), hosted(name)]),
    hosted('twin', named('hc0')),
  ]);
  const lists = t.capture(kube, 'list', kube.list);
  const sweep = await new Controller(hostedKubeconfig.configure(), { kube, now: () => NOW }).sweep('test');
  t.equal(lists().filter(({ args }) => args[0] === HostedCluster).length, 1);
  t.match(sweep, { verdict: 'done', repaired: 299, failed: 0 });
  t.equal((await annotated(kube)).length, 299);
});

t.test('a twin that came after the last sweep is noticed', async (t) => {
  const kube = memoryHub([namespace('klusterlet-hc1'), hosted('hc1'), secret('klusterlet-hc1')]);
  let now = NOW;
  const controller = new Controller(hostedKubeconfig.configure(), { kube, now: () => now });
  await controller.sweep('test');
  kube.put(hosted('twin', named('hc1')));
  kube.drop(refOf(secret('klusterlet-hc1')));
  await Promise.all(['klusterlet-hc1', 'clusters/twin'].map((key) => controller.run(key, 'test')));
  now = secondsAfter(NOW, 30);
  await controller.run('clusters/hc1', 'test');
  t.strictSame([await annotated(kube), await annotated(kube, now)], [[], []]);
});

t.test('discovery needs a name to go by', async (t) => {
  t.throws(() => hostedKubeconfig.configure({ discovery: {} }), /Set hostingCluster/);
});
