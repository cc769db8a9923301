import t from 'tap';
import { conditionOf, isDeleting } from 'hubfn';
import { RoleBinding } from 'hubfn/kinds';
import { KlusterletAddonConfig } from '../../../functions/_ocm/addon-config.js';
import { ManagedClusterAddOn } from '../../../functions/_ocm/addon.js';
import { ManagedCluster } from '../../../functions/_ocm/cluster.js';
import { ManifestWork } from '../../../functions/_ocm/work.js';
import addonRender from '../../../functions/addon-render/index.js';
import { ManagedClusterImageRegistry } from '../../../functions/addon-render/registry.js';
import { imageManifest, inEast, namesOf } from '../../support/addons.js';
import { addonConfig, onlineCluster } from '../../support/fixtures.js';
import { deploy, kindsOf, NEEDS_HUB, realHub } from '../../support/real.js';
import { ALL, applyWorks, manifestsOf, pullSecret, releaseWorks, workName, worksIn } from './support.js';

const settings = {
  imagePullSecret: { namespace: 'ocm', name: 'pull' },
  imageManifestNamespace: 'ocm',
  registryNamespaces: [],
};
const SHORTS = ['appmgr', 'certpolicyctrl', 'iampolicyctrl', 'policyctrl', 'search', 'workmgr'];

t.test('addon-render on a real API server, under its own account', NEEDS_HUB, async (t) => {
  const kinds = kindsOf(addonRender.configure()).filter((kind) => kind !== ManagedClusterImageRegistry);
  const hub = await realHub(t, kinds, {
    flags: { 'enable-admission-plugins': 'OwnerReferencesPermissionEnforcement' },
  });
  const { kube } = hub;
  const fn = await deploy(t, hub, addonRender, settings);
  const workChanged = (part) => fn.send('update', ManifestWork, workName(part));

  await t.test('renders the CRDs and the operator, and the add-ons once the CRDs are available', async (t) => {
    await hub.add(imageManifest(), pullSecret('ocm', 'pull'), onlineCluster('east'), addonConfig('east', ALL));
    t.equal(await fn.send('add', KlusterletAddonConfig, inEast('east')), 204);
    t.strictSame(await worksIn(kube), ['crds', 'operator']);
    t.strictSame(
      await namesOf(kube, RoleBinding),
      SHORTS.map((short) => `east-${short}-v2`),
    );

    for (const part of ['crds', 'search']) {
      await applyWorks(kube);
      t.equal(await workChanged(part), 204);
    }
    t.strictSame(await worksIn(kube), [...SHORTS, 'crds', 'operator'].sort());
    const search = await kube.get(ManagedClusterAddOn, inEast('search-collector'));
    t.equal(conditionOf(search, 'Progressing').reason, 'ManifestWorkApplied');
  });

  await t.test('writes nothing the second time', async (t) => {
    const before = fn.writeCount();
    t.strictSame([await workChanged('crds'), await fn.tick()], [204, 204]);
    t.equal(fn.writeCount(), before);
  });

  await t.test('can bind only its own roles, and get only its own Secret', async (t) => {
    const bind = (name) => ({ verb: 'bind', group: 'rbac.authorization.k8s.io', resource: 'clusterroles', name });
    const get = (name) => ({ verb: 'get', resource: 'secrets', namespace: 'ocm', name });
    const asks = [bind('work-manager'), bind('cluster-admin'), get('pull'), get('other')];
    t.strictSame(await Promise.all(asks.map((ask) => hub.allows(fn.account, ask))), [true, false, true, false]);
  });

  await t.test('renders CRDs and an operator that an API server accepts', async (t) => {
    const collections = {
      CustomResourceDefinition: '/apis/apiextensions.k8s.io/v1/customresourcedefinitions',
      ClusterRole: '/apis/rbac.authorization.k8s.io/v1/clusterroles',
      ClusterRoleBinding: '/apis/rbac.authorization.k8s.io/v1/clusterrolebindings',
      Namespace: '/api/v1/namespaces',
      ServiceAccount: '/api/v1/namespaces/open-cluster-management-agent-addon/serviceaccounts',
      Secret: '/api/v1/namespaces/open-cluster-management-agent-addon/secrets',
      Deployment: '/apis/apps/v1/namespaces/open-cluster-management-agent-addon/deployments',
    };
    for (const body of [...(await manifestsOf(kube, 'crds')), ...(await manifestsOf(kube, 'operator'))]) {
      const stored = await kube.request({ method: 'POST', path: collections[body.kind], body });
      const { env, ...container } = body.spec?.template?.spec.containers[0] ?? {};
      // The server drops the empty value of WATCH_NAMESPACE.
      if (env) t.hasStrict(stored.spec.template.spec.containers[0], container, body.kind);
      else t.hasStrict(stored, body, body.kind);
    }
  });

  await t.test('tears down in order when the cluster is deleted', async (t) => {
    await kube.delete(ManagedCluster, { name: 'east' });
    t.equal(await fn.send('update', ManagedCluster, { name: 'east' }), 204);
    for (const stage of [SHORTS, ['operator'], ['crds']]) {
      const leaving = (await kube.list(ManifestWork)).filter(isDeleting);
      t.strictSame(
        leaving.map(({ metadata }) => metadata.name),
        stage.map((part) => workName(part).name),
      );
      await releaseWorks(kube, ...stage);
      t.equal(await fn.send('delete', ManifestWork, workName(stage[0])), 204);
    }
    for (const kind of [KlusterletAddonConfig, ManagedClusterAddOn, RoleBinding])
      t.strictSame(await namesOf(kube, kind), []);
    t.strictSame(await kube.list(ManagedCluster), []);
  });

  t.strictSame(fn.errors(), []);
});
