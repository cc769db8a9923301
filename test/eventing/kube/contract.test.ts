// What the runtime relies on, held against the in-memory hub and kube-apiserver alike.
import t from 'tap';
import { defineKind, objectOf } from 'hubfn';
import { ClusterRole, ClusterRoleBinding, ConfigMap, Namespace, Secret } from 'hubfn/kinds';
import { MemoryHub } from '../../../eventing/kube/memory/memory-hub.js';
import { namespace } from '../../support/fixtures.js';
import { eventually } from '../../support/processes.js';
import { NEEDS_HUB, realHub } from '../../support/real.js';

const custom = (apiVersion, kind, plural) =>
  defineKind({ apiVersion, kind, plural, namespaced: true, hasStatus: true });
const Widget = custom('example.com/v1', 'Widget', 'widgets');
const MISSING = {
  'a missing API group': custom('absent.example.com/v1', 'Gadget', 'gadgets'),
  'a missing kind in a served group': custom('example.com/v1', 'Gizmo', 'gizmos'),
};
const HELD = ['example.com/hold'];
const STATUS = { subresource: 'status' };

const names = (objects) => objects.map(({ metadata }) => metadata.name);

/** Each case gets a namespace of its own, `a` to name a widget in it, and `widget` to create one. */
const CONTRACT = {
  async 'an absent object is undefined, and an empty list is empty'(t, { kube, a }) {
    t.equal(await kube.get(Widget, a), undefined);
    t.equal(await kube.get(Widget, { namespace: 'nowhere', name: 'a' }), undefined);
    t.strictSame(await kube.list(Widget, { namespace: a.namespace }), []);
  },

  async 'a create fills in server metadata, and reads back the same'(t, { kube, a, widget }) {
    const created = await widget('a', {}, { spec: { size: 1, from: ['x'] } });
    t.match(created.metadata, { uid: String, resourceVersion: String, creationTimestamp: /Z$/, generation: 1 });
    t.strictSame(created.spec, { size: 1, from: ['x'] });
    t.strictSame(await kube.get(Widget, a), created);
  },

  async 'a second create conflicts'(t, { widget }) {
    await widget('a');
    await t.rejects(widget('a'), { status: 409, reason: 'AlreadyExists' });
  },

  async 'a create needs a namespace that exists and is not terminating'(t, { kube, a, widget }) {
    await t.rejects(widget('a', { namespace: 'nowhere' }), { status: 404, reason: 'NamespaceNotFound' });
    await t.rejects(widget('a', { namespace: undefined }), { message: /has no namespace/ });

    await kube.patch(Namespace, { name: a.namespace }, { metadata: { finalizers: HELD } });
    await kube.delete(Namespace, { name: a.namespace });
    // The real server's admission sees the deletion a moment later.
    let attempt = 0;
    const refusal = await eventually('a refusal', () =>
      widget(`late-${attempt++}`).then(
        () => undefined,
        (error) => error,
      ),
    );
    t.match(refusal, { status: 403, reason: 'Forbidden' });
  },

  async 'a merge patch merges maps, replaces lists and removes nulls'(t, { kube, a, widget }) {
    await widget('a', {}, { spec: { keep: 1, drop: 2, list: [1, 2], map: { x: 1 } } });
    const { spec, metadata } = await kube.patch(Widget, a, { spec: { drop: null, list: [3], map: { y: 2 } } });
    t.strictSame(spec, { keep: 1, list: [3], map: { x: 1, y: 2 } });
    t.equal(metadata.generation, 2);
  },

  async 'a patch of metadata moves the version but not the generation; one that changes nothing moves neither'(
    t,
    { kube, a, widget },
  ) {
    const created = await widget('a');
    const labelled = await kube.patch(Widget, a, { metadata: { labels: { x: 'y' } } });
    t.not(labelled.metadata.resourceVersion, created.metadata.resourceVersion);
    t.equal(labelled.metadata.generation, 1);
    t.strictSame(await kube.patch(Widget, a, { metadata: { labels: { x: 'y' } } }), labelled);
  },

  async 'a patch with an old version conflicts and changes nothing'(t, { kube, a, widget }) {
    const { resourceVersion } = (await widget('a')).metadata;
    await kube.patch(Widget, a, { metadata: { resourceVersion }, spec: { size: 2 } });
    await t.rejects(kube.patch(Widget, a, { metadata: { resourceVersion }, spec: { size: 3 } }), {
      status: 409,
      reason: 'Conflict',
    });
    await t.rejects(kube.patch(Widget, a, { metadata: { resourceVersion }, status: { ok: true } }, STATUS), {
      status: 409,
    });
    t.equal((await kube.get(Widget, a)).spec.size, 2);
  },

  async 'a patch or delete of an absent object is NotFound'(t, { kube, a }) {
    await t.rejects(kube.patch(Widget, a, { spec: {} }), { status: 404, reason: 'NotFound' });
    await t.rejects(kube.patch(Widget, a, { status: {} }, STATUS), { status: 404, reason: 'NotFound' });
    await t.rejects(kube.delete(Widget, a), { status: 404, reason: 'NotFound' });
  },

  async 'a delete spares a successor of the same name'(t, { kube, a, widget }) {
    const { uid } = (await widget('a')).metadata;
    await kube.delete(Widget, a, { uid });
    const successor = await widget('a');
    await t.rejects(kube.delete(Widget, a, { uid }), { status: 409 });
    t.strictSame(await kube.get(Widget, a), successor);
  },

  async 'a finalizer holds a deletion, admits no new one, and ends it when removed'(t, { kube, a, widget }) {
    await widget('a', { finalizers: HELD });
    await kube.delete(Widget, a);
    const held = await kube.get(Widget, a);
    t.match(held.metadata.deletionTimestamp, /Z$/);

    await kube.delete(Widget, a);
    t.equal((await kube.get(Widget, a)).metadata.deletionTimestamp, held.metadata.deletionTimestamp);
    await t.rejects(kube.patch(Widget, a, { metadata: { finalizers: [...HELD, 'example.com/late'] } }), {
      status: 422,
    });

    await kube.patch(Widget, a, { metadata: { finalizers: null } });
    t.equal(await kube.get(Widget, a), undefined);
  },

  async 'status is written through its subresource, which writes nothing else'(t, { kube, a, widget }) {
    t.equal((await widget('a', {}, { spec: { size: 1 }, status: { ok: true } })).status, undefined);
    t.equal((await kube.patch(Widget, a, { status: { ok: true } })).status, undefined);
    const after = await kube.patch(
      Widget,
      a,
      { metadata: { labels: { x: 'y' } }, spec: { size: 2 }, status: { ok: true } },
      STATUS,
    );
    t.strictSame(
      [after.status, after.spec, after.metadata.labels, after.metadata.generation],
      [{ ok: true }, { size: 1 }, undefined, 1],
    );
  },

  async 'a list comes whole and in order, whatever the page size'(t, { kube, a, widget }) {
    for (const name of ['e', 'c', 'a', 'd', 'b']) await widget(name);
    for (const pageSize of [1, 2, 5, 500]) {
      t.strictSame(names(await kube.list(Widget, { namespace: a.namespace, pageSize })), ['a', 'b', 'c', 'd', 'e']);
    }
    const trim = (object) => (object.metadata.name > 'c' ? object : undefined);
    t.strictSame(names(await kube.list(Widget, { namespace: a.namespace, pageSize: 2, trim })), ['d', 'e']);
  },

  async 'a list selects by part of a name'(t, { kube, a: { namespace }, widget }) {
    for (const name of ['red-ours-small', 'red-theirs-large', 'blue-ours-large']) await widget(name);
    const selected = async (pattern) => names(await kube.list(Widget, { namespace, ...pattern }));
    t.strictSame(await selected({ namePrefix: 'red-' }), ['red-ours-small', 'red-theirs-large']);
    t.strictSame(await selected({ nameContains: '-ours-', nameSuffix: '-large' }), ['blue-ours-large']);
  },

  async 'a list selects by label value, label presence and name'(t, { kube, a: { namespace }, widget }) {
    await widget('blue', { labels: { team: 'blue' } });
    await widget('blank', { labels: { team: '' } });
    await widget('one-of-a-kind');
    t.strictSame(names(await kube.list(Widget, { namespace, selector: { matchLabels: { team: 'blue' } } })), ['blue']);
    t.strictSame(names(await kube.list(Widget, { namespace, selector: { matchLabels: { team: '' } } })), ['blank']);
    const selected = async (operator, values) =>
      names(
        await kube.list(Widget, { namespace, selector: { matchExpressions: [{ key: 'team', operator, values }] } }),
      );
    const unlabelled = await selected('DoesNotExist');
    t.strictSame(await selected('Exists'), ['blank', 'blue']);
    t.strictSame(await selected('In', ['', 'red']), ['blank']);
    t.strictSame(await selected('NotIn', ['blue', 'red']), ['blank', ...unlabelled].sort());
    t.strictSame([...unlabelled, 'blank', 'blue'].sort(), names(await kube.list(Widget, { namespace })));
    t.strictSame(names(await kube.list(Widget, { name: 'one-of-a-kind' })), ['one-of-a-kind']);
  },

  async 'listed objects of a built-in kind carry their type'(t, { kube, a }) {
    await kube.create(ConfigMap, objectOf(ConfigMap, a, { data: { k: 'v' } }));
    t.match(await kube.list(ConfigMap, { namespace: a.namespace }), [
      { apiVersion: 'v1', kind: 'ConfigMap', data: { k: 'v' } },
    ]);
  },

  async 'a metadata-only read holds no data'(t, { kube, a }) {
    await kube.create(Secret, objectOf(Secret, a, { data: { k: 'dg==' } }));
    const got = await kube.get(Secret, a, { metadataOnly: true });
    t.strictSame(Object.keys(got).sort(), ['apiVersion', 'kind', 'metadata']);
    t.equal(got.kind, 'Secret');
    t.strictSame(await kube.list(Secret, { namespace: a.namespace, metadataOnly: true }), [got]);
  },

  async 'odd names stay as they are, and a cluster-scoped kind has no namespace'(t, { kube }) {
    const name = 'Mixed:Case ?x=1,y#z';
    await kube.create(ClusterRole, objectOf(ClusterRole, { name, namespace: 'ignored' }));
    const { metadata } = await kube.get(ClusterRole, { name });
    t.strictSame([metadata.name, metadata.namespace], [name, undefined]);
    t.strictSame(names(await kube.list(ClusterRole, { name })), [name]);
  },

  async 'a roleRef cannot be changed'(t, { kube, a }) {
    const roleRef = { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'one' };
    const { metadata } = await kube.create(
      ClusterRoleBinding,
      objectOf(ClusterRoleBinding, { name: a.namespace }, { roleRef }),
    );
    await t.rejects(kube.patch(ClusterRoleBinding, metadata, { roleRef: { name: 'other' } }), { status: 422 });
  },

  async 'a kind that is not installed is never taken for an absent object'(t, { kube, a }) {
    for (const [what, kind] of Object.entries(MISSING)) {
      const attempts = [
        () => kube.get(kind, a),
        () => kube.list(kind),
        () => kube.create(kind, objectOf(kind, a)),
        () => kube.patch(kind, a, {}),
        () => kube.delete(kind, a),
      ];
      for (const attempt of attempts) await t.rejects(attempt, { name: 'KindMissingError' }, what);
    }
  },
};

async function holdToContract(t, kube) {
  for (const [i, [name, check]] of Object.entries(CONTRACT).entries()) {
    const a = { namespace: `case-${i}`, name: 'a' };
    await kube.create(Namespace, namespace(a.namespace));
    const widget = (name, metadata = {}, body = { spec: {} }) =>
      kube.create(Widget, objectOf(Widget, { ...a, name, ...metadata }, body));
    await t.test(name, (t) => check(t, { kube, a, widget }));
  }
}

t.test('the in-memory hub', async (t) => {
  const hub = new MemoryHub();
  for (const kind of Object.values(MISSING)) hub.setInstalled(kind, false);
  await holdToContract(t, hub);
});

t.test('kube-apiserver', NEEDS_HUB, async (t) => {
  await holdToContract(t, (await realHub(t, [Widget])).kube);
});
