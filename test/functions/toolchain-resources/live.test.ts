import t from 'tap';
import { ClusterRole, ClusterRoleBinding, RBAC_GROUP, Role, RoleBinding, ServiceAccount } from 'hubfn/kinds';
import toolchain from '../../../functions/toolchain-resources/index.js';
import { namespace } from '../../support/fixtures.js';
import { eventually } from '../../support/processes.js';
import { deploy, NEEDS_HUB, realHub } from '../../support/real.js';

const member = { side: 'member', namespace: '123' };
const local = { namespace: '123', name: 'toolchaincluster-member' };
const global = { name: 'toolchaincluster-123' };

const VIEWER = `
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: viewer
  namespace: {{.Namespace}}
roleRef: { kind: ClusterRole, name: 'system:aggregate-to-view' }
subjects: [{ kind: Group, name: auditors }]
`;

t.test('toolchain-resources on a real API server, under its own account', NEEDS_HUB, async (t) => {
  const hub = await realHub(t);
  const { kube } = hub;
  await hub.add(namespace('123'));
  const fn = await deploy(t, hub, toolchain, member);

  const writesNothingMore = async (t, { tick, writeCount }) => {
    const before = writeCount();
    t.strictSame([await tick(), writeCount()], [204, before], 'a second sweep writes nothing');
  };

  await t.test('the first tick gives the member account its rights', async (t) => {
    t.equal(await fn.tick(), 204);
    t.ok(await kube.get(ServiceAccount, local));
    t.equal((await kube.get(ClusterRole, global)).rules.length, 11);
    const inNamespace = { namespace: '123', verb: 'get', group: 'toolchain.dev.openshift.com', resource: 'spaces' };
    await eventually('the RoleBinding', () => hub.allows(local, inNamespace));
    await eventually('the ClusterRoleBinding', () => hub.allows(local, { verb: 'impersonate', resource: 'users' }));
    await writesNothingMore(t, fn);
  });

  await t.test('repairs a widened role together with its binding', async (t) => {
    const [{ rules }, { subjects }] = [await kube.get(ClusterRole, global), await kube.get(ClusterRoleBinding, global)];
    await kube.patch(ClusterRole, global, { rules: [{ apiGroups: [''], resources: ['nodes'], verbs: ['delete'] }] });
    await kube.patch(ClusterRoleBinding, global, { subjects: [{ kind: 'User', name: 'eve' }] });
    t.equal(await fn.send('update', ClusterRole, global), 204);
    t.strictSame((await kube.get(ClusterRole, global)).rules, rules);
    t.strictSame((await kube.get(ClusterRoleBinding, global)).subjects, subjects);
  });

  await t.test('makes a binding with another role again', async (t) => {
    const { roleRef } = await kube.get(RoleBinding, local);
    await kube.delete(RoleBinding, local);
    await kube.create(RoleBinding, { metadata: local, roleRef: { ...roleRef, name: 'other' } });
    t.equal(await fn.send('delete', RoleBinding, local), 204);
    t.strictSame((await kube.get(RoleBinding, local)).roleRef, roleRef);
  });

  await t.test("with a user's templates, binds someone else's role and prunes the rest", async (t) => {
    const next = await deploy(t, hub, toolchain, { ...member, templates: { 'viewer.yaml': VIEWER } });
    t.equal(await next.tick(), 204);
    const labels = { 'hubfn/toolchain-member': '123' };
    const kinds = [ServiceAccount, Role, RoleBinding, ClusterRole, ClusterRoleBinding];
    const left = (
      await Promise.all(kinds.map((kind) => kube.list(kind, { selector: { matchLabels: labels } })))
    ).flat();
    t.strictSame(
      left.map(({ metadata }) => metadata.name),
      ['viewer'],
    );
    await writesNothingMore(t, next);
    t.strictSame(next.errors(), []);
  });

  t.strictSame(fn.errors(), []);
  const elsewhere = { namespace: 'default', verb: 'get', group: 'toolchain.dev.openshift.com', resource: 'spaces' };
  t.notOk(await hub.allows(fn.account, elsewhere), "holds the Role's rights in its namespace alone");
  for (const verb of ['escalate', 'bind', 'patch']) {
    t.notOk(
      await hub.allows(fn.account, { verb, group: RBAC_GROUP, resource: 'clusterroles', name: 'cluster-admin' }),
      `may not ${verb}`,
    );
  }
});
