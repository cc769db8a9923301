import { objectOf } from 'hubfn';
import { ConfigMap, RoleBinding } from 'hubfn/kinds';
import t from 'tap';
import { ForeignNames } from '../../../../eventing/kube/client/foreign-names.js';
import { LiveClient } from '../../../../eventing/kube/client/live-client.js';
import { selectorQuery, withQuery } from '../../../../eventing/kube/client/paths.js';
import { eventually } from '../../../support/processes.js';
import { NEEDS_HUB, realHub } from '../../../support/real.js';

const OURS = { nameSuffix: '-ours' };

function afterListing(names) {
  const foreign = new ForeignNames();
  const screen = foreign.screen(ConfigMap, OURS);
  names.forEach(screen.admits);
  screen.learn();
  return foreign;
}

t.test('only foreign names that recur are left out, and only of the scope that they are foreign to', async (t) => {
  const foreign = afterListing(['twice', 'once', 'thrice', 'x-ours', 'thrice', 'twice', 'thrice', 'x-ours']);
  t.strictSame(foreign.of(ConfigMap, { ...OURS, namespace: 'east' }), ['thrice', 'twice']);
  t.strictSame(foreign.of(ConfigMap, { namePrefix: 't' }), []);
  t.strictSame(foreign.of(ConfigMap, {}), []);
  t.strictSame(foreign.of(RoleBinding, OURS), []);
});

t.test('however many there are, the request stays short', async (t) => {
  const names = Array.from({ length: 150 }, (_, i) => `system:${'long-'.repeat(20)}${i}`);
  const foreign = afterListing([...names, ...names]);
  const { length } = withQuery('', selectorQuery(OURS, foreign.of(ConfigMap, OURS)));
  t.ok(length > 3500 && length < 4100, `${length} characters`);
});

t.test('the API server keeps back what recurs, from a list of one namespace and from a watch', NEEDS_HUB, async (t) => {
  const { add, kubeconfig, server } = await realHub(t);
  const roleRef = { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'view' };
  const binding = (namespace, name) => objectOf(RoleBinding, { namespace, name }, { roleRef });
  // RBAC allows the characters that a field selector gives a meaning to.
  const theirs = 'a,b=c\\d';
  await add(...['east', 'west'].flatMap((place) => [theirs, place, 'x-ours'].map((name) => binding(place, name))));
  const kube = await LiveClient.connect({ kubeconfig });
  t.teardown(() => kube.close());
  const places = (objects) => objects.map(({ metadata }) => `${metadata.namespace}/${metadata.name}`);

  const { objects, resourceVersion } = await kube.listWithVersion(RoleBinding, { ...OURS, pageSize: 1 });
  t.strictSame(places(objects), ['east/x-ours', 'west/x-ours']);

  t.strictSame(places(await kube.list(RoleBinding, { ...OURS, namespace: 'east' })), ['east/x-ours']);
  const { requestURI } = await eventually('its audit record', () =>
    server.requests().find(({ objectRef }) => objectRef?.namespace === 'east'),
  );
  const { items } = await kube.request({ method: 'GET', path: requestURI });
  t.strictSame(places(items), ['east/east', 'east/x-ours'], 'what the server sent');

  await kube.list(RoleBinding, OURS);
  const wide = server.requests().filter(({ objectRef }) => objectRef && !objectRef.namespace);
  t.notMatch(wide.map(({ requestURI }) => requestURI).join(), /fieldSelector/, 'one page would scan the whole hub');

  await add(binding('north', theirs), binding('north', 'x-ours'));
  const watch = kube.watch(RoleBinding, { scope: OURS, resourceVersion, signal: AbortSignal.timeout(30_000) });
  t.strictSame(places([(await watch.next()).value.object]), ['north/x-ours']);
  await watch.return();
});
