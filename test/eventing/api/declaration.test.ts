import { ConfigMap, Namespace, Secret } from 'hubfn/kinds';
import t from 'tap';
import { route } from '../../../eventing/controller/routing.js';
import { refTo } from '../../../eventing/kube/objects.js';
import { Copy, declared, Original } from '../../support/runtime.js';

const rightsOf = (parts) => declared(parts).access.map(({ kind, verbs }) => `${kind.kind}: ${verbs.join(' ')}`);

const implications = [
  { name: 'for implies reading', parts: { for: Original }, want: ['Original: get list'] },
  {
    name: 'owns implies managing',
    parts: { for: Original, owns: [Copy] },
    want: ['Original: get list', 'Copy: get list create patch delete'],
  },
  {
    name: 'a write adds to what a watch implies',
    parts: { for: Original, access: [{ kind: Original, verbs: ['patch'] }] },
    want: ['Original: get list patch'],
  },
  {
    name: 'a read replaces what a watch implies',
    parts: { watches: [Secret], access: [{ kind: Secret, verbs: ['get'] }] },
    want: ['Secret: get'],
  },
];

for (const { name, parts, want } of implications) t.test(name, async (t) => t.strictSame(rightsOf(parts), want));

t.test('what a watch implies is no wider than the watch', async (t) => {
  const { access } = declared({ for: { kind: Secret, name: 'pull' }, access: [{ kind: Secret, metadataOnly: true }] });
  t.strictSame(access, [
    { kind: Secret, scope: { name: 'pull' }, verbs: ['get', 'list'], optional: false, metadataOnly: true },
  ]);
});

const routes = [
  { name: 'its own name', parts: { for: Secret }, want: ['east/pull'] },
  { name: 'a namespace, to a cluster-scoped kind', parts: { for: Original, watches: [Secret] }, want: ['east'] },
  { name: 'the same name, within one scope', parts: { for: ConfigMap, owns: [Secret] }, want: ['east/pull'] },
  { name: 'itself', parts: { for: Original, watches: [{ kind: Secret, key: 'self' }] }, want: ['Secret/east/pull'] },
  { name: 'all', parts: { for: Original, watches: [{ kind: Secret, key: 'all' }] }, want: 'all' },
  {
    name: 'several, less those that no object could have',
    parts: { watches: [{ kind: Secret, key: () => [{ name: 'a' }, { name: '' }, { name: 'b' }] }] },
    want: ['a', 'b'],
  },
];

for (const { name, parts, want } of routes) {
  t.test(`an object's key can be ${name}`, async (t) => {
    const ref = refTo(Secret, { namespace: 'east', name: 'pull' });
    t.strictSame(route(declared(parts), { type: 'object', id: '', verb: 'update', ref }), want);
  });
}

t.test('a plan gets its key as an object', async (t) => {
  const fn = declared({ for: Secret, plan: async (key) => [key] });
  t.strictSame(await Promise.all(['a', 'ns/a', 'Secret/ns/a', 'Original/a'].map((key) => fn.plan(key, {}))), [
    [{ name: 'a' }],
    [{ namespace: 'ns', name: 'a' }],
    [{ kind: 'Secret', namespace: 'ns', name: 'a' }],
    [{ kind: 'Original', name: 'a' }],
  ]);
});

const mistakes = [
  { parts: { for: { kind: Secret, event: ['add'] } }, want: /for: Secret has no option event\. Did you mean events/ },
  { parts: { for: { kind: Secret, events: ['deleted'] } }, want: /no event deleted\. Did you mean delete/ },
  { parts: { for: { kind: Original, namespace: 'a' } }, want: /Original has no namespace/ },
  { parts: { for: { kind: Secret, selector: { team: 'a' } } }, want: /"team" is neither matchLabels nor/ },
  { parts: { for: Secret, watches: [Namespace] }, want: /watches: Namespace has no namespace .* Give it a key/ },
  { parts: { for: Secret, watches: [undefined] }, want: /an entry of watches has no kind/ },
  { parts: { for: Secret, access: [{ kind: Copy, verbs: ['update'] }] }, want: /access: Copy has no verb update/ },
  { parts: { for: Secret, access: [{ kind: Copy }] }, want: /access: Copy allows nothing/ },
  { parts: { for: Secret, watch: [Copy] }, want: /has no option watch\. Did you mean watches/ },
  { parts: {}, want: /nothing would ever wake it/ },
];

for (const { parts, want } of mistakes) {
  t.test(`refuses: ${want.source}`, async (t) => {
    t.throws(() => declared(parts), { name: 'TerminalError', message: want });
  });
}
