import t from 'tap';
import { KlusterletAddonConfig } from '../../../functions/_ocm/addon-config.js';
import { ManagedClusterAddOn } from '../../../functions/_ocm/addon.js';
import addonEnable from '../../../functions/addon-enable/index.js';
import { imageManifest, inEast, namesOf } from '../../support/addons.js';
import { addon, addonConfig } from '../../support/fixtures.js';
import { converge, messages, run, written } from '../../support/memory.js';
import { ALL_ADDONS, hubWith, mirrors, VALUES, valuesOf } from './support.js';

const NODE_SELECTOR = 'open-cluster-management/nodeSelector';
const LOCAL = { 'local-cluster': 'True' };
const PROXY = '"proxyConfig":{"HTTPS_PROXY":"","HTTP_PROXY":"http://p.example:3128","NO_PROXY":""}';

const proxied = addonConfig('east', [], {
  spec: {
    searchCollector: { enabled: true, proxyPolicy: 'CustomProxy' },
    proxyConfig: { httpProxy: 'http://p.example:3128' },
  },
});
const switchProxyOff = (hub) =>
  hub.patch(KlusterletAddonConfig, inEast('east'), { spec: { searchCollector: { proxyPolicy: 'Disabled' } } });
const searchWith = (text) => addon('east', 'search-collector', { metadata: { annotations: { [VALUES]: text } } });

t.test('the annotation is compact, sorted and escaped as Go writes it', async (t) => {
  const annotations = { ...mirrors(['', 'm.example']), [NODE_SELECTOR]: '{"z":"<a&b>","9":"x","10":"y"}' };
  const want =
    '{"global":{"imageOverrides":{"search_collector":"m.example/search_collector:2.15.0"},' +
    `"nodeSelector":{"10":"y","9":"x","z":"\\u003ca\\u0026b\\u003e"},${PROXY}}}`;
  for (const others of [[], [addon('east', 'search-collector')]]) {
    const hub = hubWith({ metadata: { labels: LOCAL, annotations }, config: proxied, others });
    await converge(t, addonEnable, 'east', hub);
    t.equal(await valuesOf(hub), want, others.length > 0 ? 'on an existing add-on' : 'on a new add-on');
  }
});

t.test('a node selector counts only with the local-cluster label', async (t) => {
  const hub = hubWith({ metadata: { annotations: { [NODE_SELECTOR]: '{"disk":"ssd"}' } } });
  await converge(t, addonEnable, 'east', hub);
  t.equal(await valuesOf(hub), undefined);
});

for (const { name, theirs, merged, after = theirs } of [
  { name: 'none', merged: `{"global":{${PROXY}}}` },
  { name: 'a value beside global', theirs: '{"logLevel":4}', merged: `{"global":{${PROXY}},"logLevel":4}` },
  {
    name: 'a section that could have been ours',
    theirs: '{"global":{"nodeSelector":{"disk":"ssd"}}}',
    merged: `{"global":{"nodeSelector":{"disk":"ssd"},${PROXY}}}`,
  },
  {
    name: 'a key within our section',
    theirs: '{"global":{"proxyConfig":{"PROXY_CA":"x"}}}',
    merged: `{"global":{${PROXY.slice(0, -1)},"PROXY_CA":"x"}}}`,
  },
]) {
  t.test(`a proxy comes and goes beside the user's own values: ${name}`, async (t) => {
    const hub = hubWith({ config: proxied, others: theirs ? [searchWith(theirs)] : [] });
    await converge(t, addonEnable, 'east', hub);
    t.equal(await valuesOf(hub), merged);
    await switchProxyOff(hub);
    await converge(t, addonEnable, 'east', hub);
    const { annotations } = (await hub.get(ManagedClusterAddOn, inEast('search-collector'))).metadata;
    t.strictSame(annotations ?? {}, after ? { [VALUES]: after } : {});
  });
}

for (const { name, text, want } of [
  { name: "a user's own proxy stays to the byte", text: '{ "global": { "proxyConfig": { "HTTP_PROXY": "x" } } }' },
  { name: "a user's own image stays", text: '{"global":{"imageOverrides":{"search_collector":"a.example/s"}}}' },
  { name: 'text that is not JSON stays', text: 'logLevel: 4' },
  { name: 'a proxy that the Go controller left goes', text: `{"global":{${PROXY}}}`, want: null },
]) {
  t.test(`with no values to set, ${name}`, async (t) => {
    const hub = hubWith({ others: [searchWith(text)] });
    await converge(t, addonEnable, 'east', hub);
    t.equal(await valuesOf(hub), want === null ? undefined : text);
  });
}

for (const text of ['logLevel: 4', '[]', '{"global":"x"}']) {
  t.test(`values that cannot be merged into are kept and reported: ${text}`, async (t) => {
    const hub = hubWith({ config: proxied, others: [searchWith(text)] });
    const result = await converge(t, addonEnable, 'east', hub);
    t.equal(await valuesOf(hub), text);
    t.match(messages(result, 'warning'), [/ManagedClusterAddOn east\/search-collector: annotation/]);
  });
}

for (const { name, image = 'q.example/acm/search:1', pairs, want = image } of [
  { name: 'replaces a prefix', pairs: [['q.example/acm/', 'm.example/x/']], want: 'm.example/x/search:1' },
  { name: 'replaces a repository', pairs: [['q.example/acm/search', 'm.example/s']], want: 'm.example/s:1' },
  {
    name: 'keeps a digest',
    image: 'q.example/s@sha256:1',
    pairs: [['q.example/s', 'm.example/t']],
    want: 'm.example/t@sha256:1',
  },
  { name: 'without a source takes the last segment', pairs: [['', 'm.example']], want: 'm.example/search:1' },
  { name: 'without either leaves the last segment', pairs: [['', '']], want: 'search:1' },
  { name: 'does not match half a segment', pairs: [['q.example/a', 'm.example']] },
  { name: 'does not match another port', image: 'q.example:5000/s:1', pairs: [['q.example', 'm.example']] },
  { name: 'list that is empty still lists the image', pairs: [] },
  {
    name: 'that comes last and changes the original image wins',
    pairs: [
      ['q.example', 'first.example'],
      ['q.example', 'second.example'],
      ['second.example', 'chained.example'],
    ],
    want: 'second.example/acm/search:1',
  },
]) {
  t.test(`a mirror ${name}`, async (t) => {
    const hub = hubWith({ metadata: { annotations: mirrors(...pairs) } });
    await converge(t, addonEnable, 'east', hub, { settings: { images: { search_collector: image } } });
    t.strictSame(JSON.parse(await valuesOf(hub)), { global: { imageOverrides: { search_collector: want } } });
  });
}

for (const { name, hubVersion, want } of [
  { name: 'an add-on whose image is missing waits alone', hubVersion: '2.14.0', want: ['search-collector'] },
  { name: 'only the exact release will do', hubVersion: '2.13.0', want: [] },
  { name: 'the highest release is the default', want: ALL_ADDONS },
]) {
  t.test(name, async (t) => {
    const others = [imageManifest('2.14.0', { keys: ['search_collector'] })];
    const hub = hubWith({ metadata: { annotations: mirrors() }, others });
    const result = await converge(t, addonEnable, 'east', hub, { settings: { hubVersion } });
    t.strictSame(await namesOf(hub, ManagedClusterAddOn), want);
    t.equal(messages(result, 'wait').length, ALL_ADDONS.length - want.length);
  });
}

for (const [key, text] of [
  [NODE_SELECTOR, 'disk=ssd'],
  [NODE_SELECTOR, '{"cores":4}'],
  ['open-cluster-management.io/image-registries', '{"registries":{}}'],
]) {
  t.test(`${key}: ${text} fails the cluster's add-ons, but not its proxy status`, async (t) => {
    const result = await run(
      addonEnable,
      'east',
      hubWith({ metadata: { labels: LOCAL, annotations: { [key]: text } } }),
    );
    t.strictSame(written(result), ['patch KlusterletAddonConfig east/east']);
    t.match(result.errors, [{ name: 'TerminalError', message: `ManagedCluster east: annotation ${key}` }]);
  });
}
