import t from 'tap';
import { objectOf } from 'hubfn';
import { Secret } from 'hubfn/kinds';
import addonRender from '../../../functions/addon-render/index.js';
import { ManagedClusterImageRegistry } from '../../../functions/addon-render/registry.js';
import { permissionsOf } from '../../../infra/manifests/rbac.js';
import { IMAGE_KEYS, imageManifest } from '../../support/addons.js';
import { onlineCluster } from '../../support/fixtures.js';
import { converge, messages, run, written } from '../../support/memory.js';
import { freshHub, installedHub, manifestsOf, pullSecret } from './support.js';

const releases = ['2.4.2', '2.10.0', '2.5.0', '3.0.1', 'nightly'].map((version) => imageManifest(version));
const released = (version) => `registry.example/acm/search_collector:${version}`;
const globalOf = async (hub) => (await manifestsOf(hub, 'search'))[0].spec.global;

const imagePullSecret = { namespace: 'ocm', name: 'default-pull' };
const labelled = (value) =>
  onlineCluster('east', { metadata: { labels: { 'open-cluster-management.io/image-registry': value } } });
const registry = objectOf(
  ManagedClusterImageRegistry,
  { namespace: 'edge', name: 'mirror' },
  { spec: { registry: 'edge.example/acm/', pullSecret: { name: 'edge-pull' } } },
);

for (const { name, settings, manifests = releases, want } of [
  { name: 'the highest release, by default', settings: {}, want: released('3.0.1') },
  { name: "the hub's own release", settings: { hubVersion: '2.4.2' }, want: released('2.4.2') },
  { name: 'the next release of the same major', settings: { hubVersion: '2.4.9' }, want: released('2.5.0') },
  { name: 'the images setting, first', settings: { images: { search_collector: 'a.example/s' } }, want: 'a.example/s' },
  {
    name: 'the images setting alone',
    settings: { images: Object.fromEntries(IMAGE_KEYS.map((key) => [key, 'a.example/all'])) },
    manifests: [],
    want: 'a.example/all',
  },
  {
    name: 'the chosen namespace only',
    settings: { imageManifestNamespace: 'ocm' },
    manifests: [imageManifest('2.4.9'), imageManifest('9.0.0', { namespace: 'tenant' })],
    want: released('2.4.9'),
  },
  {
    name: 'the default registry',
    settings: { imageRegistry: 'b.example/x/' },
    want: 'b.example/x/search_collector:3.0.1',
  },
]) {
  t.test(`an image comes from ${name}`, async (t) => {
    t.equal((await globalOf(await installedHub({ settings, manifests }))).imageOverrides.search_collector, want);
  });
}

t.test('a new image manifest is taken up without a restart', async (t) => {
  const hub = await installedHub();
  hub.put(imageManifest('2.4.10'));
  await converge(t, addonRender, 'east', hub);
  t.equal((await globalOf(hub)).imageOverrides.search_collector, released('2.4.10'));
});

for (const { name, secrets, want, warnings } of [
  { name: 'its own pull secret', secrets: [pullSecret('edge', 'edge-pull')], want: 'edge-pull', warnings: 0 },
  { name: 'the default pull secret if its own is missing', secrets: [], want: 'default-pull', warnings: 1 },
]) {
  t.test(`a ManagedClusterImageRegistry gives its registry, and ${name}`, async (t) => {
    const settings = { imagePullSecret, imageRegistry: 'default.example', registryNamespaces: ['edge'] };
    const others = [registry, pullSecret('ocm', 'default-pull'), ...secrets];
    const hub = await installedHub({ settings, cluster: labelled('edge.mirror'), others });
    const [copy, deployment] = (await manifestsOf(hub, 'operator')).slice(-2);
    const { imageOverrides, imagePullSecret: named } = await globalOf(hub);
    t.equal(imageOverrides.search_collector, 'edge.example/acm/search_collector:2.4.9');
    t.strictSame(
      [copy.metadata.name, deployment.spec.template.spec.imagePullSecrets[0].name, named],
      [want, want, want],
    );
    t.equal(messages(await run(addonRender, 'east', hub, { settings }), 'warning').length, warnings);
  });
}

for (const { name, settings, uninstalled, waits, fails, ...parts } of [
  {
    name: 'no image manifest',
    manifests: [],
    waits: /klusterlet_addon_operator, search_collector, multicloud_manager/,
  },
  {
    name: 'only another major release',
    manifests: releases,
    settings: { hubVersion: '2.11.0' },
    waits: /version=2.11.0/,
  },
  {
    name: 'a missing key',
    manifests: [imageManifest('2.4.9', { keys: IMAGE_KEYS.filter((key) => key !== 'search_collector') })],
    waits: /^images for search_collector: put them in ConfigMap ocm\/images-2.4.9/,
  },
  { name: 'a missing registry', cluster: labelled('edge.mirror'), waits: /ManagedClusterImageRegistry edge\/mirror/ },
  { name: 'no registry CRD', cluster: labelled('edge.mirror'), uninstalled: true, waits: /edge\/mirror/ },
  { name: 'a registry label without a dot', cluster: labelled('mirror'), fails: /label .* is "mirror"/ },
  { name: 'a registry label with two dots', cluster: labelled('a.b.c'), fails: /label .* is "a.b.c"/ },
  {
    name: 'a registry outside the allowed namespaces',
    cluster: labelled('edge.mirror'),
    settings: { registryNamespaces: [] },
    fails: /Add edge to the registryNamespaces setting/,
  },
  {
    name: 'both pull secrets missing',
    cluster: labelled('edge.mirror'),
    others: [registry],
    settings: { imagePullSecret },
    fails: /Create Secret edge\/edge-pull or Secret ocm\/default-pull/,
  },
  {
    name: 'a pull secret of another type',
    others: [pullSecret('ocm', 'default-pull', 'Opaque')],
    settings: { imagePullSecret },
    fails: /Secret ocm\/default-pull: type is Opaque/,
  },
]) {
  t.test(`with ${name}, it says so and touches nothing`, async (t) => {
    const hub = freshHub(parts);
    hub.setInstalled(ManagedClusterImageRegistry, !uninstalled);
    const result = await run(addonRender, 'east', hub, { settings });
    t.strictSame(written(result), []);
    t.match(messages(result, 'wait').join(), waits ?? /^$/);
    t.match(result.errors.map(({ message }) => message).join(), fails ?? /^$/);
  });
}

t.test('its rights to Secrets are to get, and narrow with the settings', (t) => {
  const rightsWith = (settings) =>
    permissionsOf(addonRender.configure(settings))
      .filter(({ rule }) => rule.resources.includes(Secret.plural))
      .map(({ namespace = '*', rule }) => `${rule.verbs} ${namespace}/${rule.resourceNames ?? '*'}`);
  t.strictSame(rightsWith({}), ['get */*']);
  t.strictSame(rightsWith({ imagePullSecret, registryNamespaces: ['edge'] }), ['get edge/*', 'get ocm/default-pull']);
  t.strictSame(rightsWith({ registryNamespaces: [] }), []);
  t.end();
});

t.test('image settings take real references, and no placeholder or misspelt key', async (t) => {
  const digest = `sha256:${'0'.repeat(64)}`;
  for (const image of [
    'search',
    'my_org/search:2',
    'r.example:5000/a/b:v2.4_RC1',
    `r.example/a@${digest}`,
    `[::1]:5000/a:1@${digest}`,
  ]) {
    t.doesNotThrow(() => addonRender.configure({ images: { search_collector: image } }), image);
  }
  for (const text of [
    '${REGISTRY}',
    '$(REGISTRY)/a',
    '{{ .Values.image }}',
    '<registry>',
    'CHANGE_ME',
    'https://r.example',
    'r.example ',
  ]) {
    t.throws(() => addonRender.configure({ images: { search_collector: text } }), /must be an image/, text);
    t.throws(() => addonRender.configure({ imageRegistry: text }), /must be a registry/, text);
  }
  for (const key of ['search_colector', 'search-collector', 'searchCollector', 'SEARCH_COLLECTOR']) {
    t.throws(() => addonRender.configure({ images: { [key]: 'a' } }), /Did you mean search_collector/, key);
  }
  t.match(addonRender.configure({ images: { console_api: 'a' } }).cautions.join(), /No add-on uses.*console_api/);
});
