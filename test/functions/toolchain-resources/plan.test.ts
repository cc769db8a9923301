import t from 'tap';
import { describe, objectOf } from 'hubfn';
import { ClusterRole, ClusterRoleBinding, ConfigMap, Role, RoleBinding, ServiceAccount } from 'hubfn/kinds';
import { refTo } from '../../../eventing/kube/objects.js';
import { ApiError } from '../../../eventing/kube/errors.js';
import { route } from '../../../eventing/controller/routing.js';
import { Controller } from '../../../eventing/controller/controller.js';
import toolchain from '../../../functions/toolchain-resources/index.js';
import { namespace, NOW } from '../../support/fixtures.js';
import { converge, memoryHub, run, written } from '../../support/memory.js';

const member = { side: 'member', namespace: 'tc' };
const local = { namespace: 'tc', name: 'toolchaincluster-member' };
const global = { name: 'toolchaincluster-tc' };
const PROVIDER = 'toolchain.dev.openshift.com/provider';

const held = (kube) =>
  kube
    .objects()
    .filter(({ kind }) => kind !== 'Namespace')
    .map(describe);
const own = (text) => ({ ...member, templates: { 'own.yaml': text } });
const sweep = (kube, settings) => new Controller(toolchain.configure(settings), { kube, now: () => NOW }).sweep('test');

async function applied(t, settings = member, kube = memoryHub([namespace(settings.namespace)])) {
  await converge(t, toolchain, settings.namespace, kube, { settings });
  return kube;
}

const LOCAL_KINDS = ['Role', 'RoleBinding', 'ServiceAccount'];
const sides = {
  host: LOCAL_KINDS.map((kind) => `${kind} tc/toolchaincluster-host`),
  member: [
    'ClusterRole toolchaincluster-tc',
    'ClusterRoleBinding toolchaincluster-tc',
    ...LOCAL_KINDS.map((kind) => `${kind} tc/toolchaincluster-member`),
  ],
};

for (const [side, want] of Object.entries(sides)) {
  t.test(`the first sweep of an empty namespace makes the ${side} objects`, async (t) => {
    const kube = memoryHub([namespace('tc')]);
    t.match(await sweep(kube, { side, namespace: 'tc' }), { verdict: 'done', repaired: 1 });
    t.strictSame(held(kube), want);
    t.match(await sweep(kube, { side, namespace: 'tc' }), { repaired: 0 });
  });
}

t.test('a sweep says so when the namespace does not exist', async (t) => {
  t.match((await sweep(memoryHub(), member)).survey.warnings, [/Namespace tc does not exist/]);
});

t.test('a namespace of digits stays a string, quoted in the template or not', async (t) => {
  const text =
    'apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Namespace }}\n  labels:\n    in: "{{.Namespace}}"\ndata:\n  {{.Namespace}}: {{.Namespace}}';
  const kube = await applied(t, { ...own(text), namespace: '123' });
  const { metadata, data } = await kube.get(ConfigMap, { namespace: '123', name: '123' });
  t.strictSame(data, { 123: '123' });
  t.strictSame(metadata.labels, {
    in: '123',
    [PROVIDER]: 'toolchaincluster-resources-controller',
    'hubfn/toolchain-member': '123',
  });
});

const essence = ({ metadata, rules, subjects, roleRef }) => ({ labels: metadata.labels, rules, subjects, roleRef });
const drifts = [
  { name: 'a deleted account', kind: ServiceAccount, at: local, edit: () => undefined },
  {
    name: 'a rule added',
    kind: ClusterRole,
    at: global,
    edit: (o) => ({ ...o, rules: [...o.rules, { apiGroups: [''], resources: ['pods'], verbs: ['get'] }] }),
  },
  { name: 'rules removed', kind: Role, at: local, edit: (o) => ({ ...o, rules: [] }) },
  {
    name: 'a subject added',
    kind: ClusterRoleBinding,
    at: global,
    edit: (o) => ({ ...o, subjects: [...o.subjects, { kind: 'User', name: 'eve' }] }),
  },
  {
    name: 'another roleRef',
    kind: RoleBinding,
    at: local,
    edit: (o) => ({ ...o, roleRef: { ...o.roleRef, name: 'admin' } }),
  },
  { name: 'labels removed, as on an object to adopt', kind: Role, at: local, edit: (o) => ({ ...o, metadata: local }) },
];

for (const { name, kind, at, edit } of drifts) {
  t.test(`repairs ${name}`, async (t) => {
    const kube = await applied(t);
    const original = kube.drop(refTo(kind, at));
    const edited = edit(original);
    if (edited) kube.put(edited);
    const keys = route(toolchain.configure(member), {
      type: 'object',
      verb: edited ? 'update' : 'delete',
      ref: refTo(kind, at),
    });
    await converge(t, toolchain, keys[0], kube, { settings: member });
    t.strictSame(essence(await kube.get(kind, at)), essence(original));
  });
}

t.test("an unrelated account's event starts no run", async (t) => {
  const ref = refTo(ServiceAccount, { namespace: 'tc', name: 'builder' });
  t.strictSame(route(toolchain.configure(member), { type: 'object', verb: 'update', ref }), []);
});

t.test("keeps others' labels, annotations and account secrets", async (t) => {
  const theirs = { labels: { team: 'a' }, annotations: { note: 'b' } };
  const lists = { secrets: [{ name: 'token' }], imagePullSecrets: [{ name: 'theirs' }] };
  const kube = memoryHub([namespace('tc'), objectOf(ServiceAccount, { namespace: 'tc', name: 'a', ...theirs }, lists)]);
  await applied(
    t,
    own('{ apiVersion: v1, kind: ServiceAccount, metadata: { name: a }, imagePullSecrets: [{ name: ours }] }'),
    kube,
  );
  t.match(await kube.list(ServiceAccount), [
    { metadata: theirs, ...lists, imagePullSecrets: [{ name: 'theirs' }, { name: 'ours' }] },
  ]);
});

t.test(
  "prunes whole kinds that the templates have dropped, and nothing of another instance's or the operator's",
  async (t) => {
    const operators = objectOf(ClusterRole, {
      name: 'operators',
      labels: { [PROVIDER]: 'toolchaincluster-resources-controller' },
    });
    const kube = memoryHub([namespace('tc'), namespace('other'), operators]);
    await applied(t, { side: 'host', namespace: 'tc' }, kube);
    await applied(t, { side: 'member', namespace: 'other' }, kube);
    const others = held(kube);
    t.equal(others.length, 9);

    await applied(t, member, kube);
    await applied(t, own('{ apiVersion: v1, kind: ConfigMap, metadata: { name: only } }'), kube);
    t.strictSame(held(kube).sort(), [...others, 'ConfigMap tc/only'].sort());
  },
);

t.test('an object that fails holds up only its own binding', async (t) => {
  const kube = memoryHub([namespace('tc')]);
  const create = kube.create.bind(kube);
  kube.create = (kind, object) =>
    kind === Role ? Promise.reject(new ApiError(403, 'Forbidden', 'no')) : create(kind, object);
  const result = await run(toolchain, 'tc', kube, { settings: member });
  t.match(result.errors, { length: 1, 0: { message: 'no' } });
  t.strictSame(
    held(kube),
    sides.member.filter((name) => !name.startsWith('Role')),
  );
});

t.test('a dry run shows every object', async (t) => {
  const result = await run(toolchain, 'tc', memoryHub([namespace('tc')]), { settings: member, dryRun: true });
  t.strictSame(
    written(result).sort(),
    sides.member.map((name) => `create ${name}`),
  );
});

t.test('cautions that the member role, and not the host role, is close to full control', async (t) => {
  t.match(
    toolchain.configure(member).cautions[0],
    /member role is close to full control.*impersonate users, read every Secret/,
  );
  t.notMatch(toolchain.configure({ ...member, side: 'host' }).cautions.join(), /full control/);
});

const claims = {
  'another controller': { ownerReferences: [{ apiVersion: 'v1', kind: 'Bundle', name: 'b', controller: true }] },
  'another instance': { labels: { 'hubfn/toolchain-member': 'elsewhere' } },
};
for (const [name, claim] of Object.entries(claims)) {
  t.test(`an object that belongs to ${name} is not adopted`, async (t) => {
    const kube = memoryHub([namespace('tc')]);
    const theirs = kube.put(objectOf(ClusterRole, { ...global, ...claim }, { rules: [] }));
    await applied(t, member, kube);
    t.strictSame([await kube.get(ClusterRole, global), await kube.list(ClusterRoleBinding)], [theirs, []]);
  });
}
