import t from 'tap';
import { conditionOf, controllerReference, isDeleting } from 'hubfn';
import { RoleBinding, Secret } from 'hubfn/kinds';
import { scan } from '../../../eventing/controller/scan.js';
import { ADDON_CLEANUP_FINALIZER, KlusterletAddonConfig } from '../../../functions/_ocm/addon-config.js';
import { ManagedClusterAddOn } from '../../../functions/_ocm/addon.js';
import { ManagedCluster } from '../../../functions/_ocm/cluster.js';
import { ManifestWork } from '../../../functions/_ocm/work.js';
import addonRender from '../../../functions/addon-render/index.js';
import { inEast, namesOf, PAUSED, spyOn } from '../../support/addons.js';
import { addonConfig, condition, namespace, NOW, onlineCluster } from '../../support/fixtures.js';
import { converge, messages, run, written } from '../../support/memory.js';
import {
  ALL,
  editManifests,
  freshHub,
  installedHub,
  manifestsOf,
  pullSecret,
  releaseWorks,
  scaleOperatorToZero,
  workName,
  worksIn,
} from './support.js';

const NS = 'open-cluster-management-agent-addon';
const STATUS = { subresource: 'status' };
const configure = (hub, fields) => hub.patch(KlusterletAddonConfig, inEast('east'), fields);
const searchOff = { spec: { searchCollector: { enabled: false } } };
const conditionsOfSearch = async (hub) =>
  (await hub.get(ManagedClusterAddOn, inEast('search-collector'))).status.conditions.map(
    ({ type, status, reason }) => `${type} ${status} ${reason}`,
  );

t.test('a new config gets finalizers, two works, add-ons and bindings, all owned by it', async (t) => {
  const hub = freshHub();
  const result = await converge(t, addonRender, 'east', hub);
  t.strictSame(written(result).slice(0, 2), ['patch ManagedCluster east', 'patch KlusterletAddonConfig east/east']);
  t.strictSame(await worksIn(hub), ['crds', 'operator']);
  t.strictSame(await namesOf(hub, ManagedClusterAddOn), ['search-collector', 'work-manager']);
  t.strictSame(await namesOf(hub, RoleBinding), ['east-search-v2', 'east-workmgr-v2']);

  const config = await hub.get(KlusterletAddonConfig, inEast('east'));
  t.strictSame(config.metadata.finalizers, [ADDON_CLEANUP_FINALIZER]);
  for (const kind of [ManifestWork, ManagedClusterAddOn, RoleBinding]) {
    for (const { metadata } of await hub.list(kind))
      t.strictSame(metadata.ownerReferences, [controllerReference(config)]);
  }
  t.hasStrict(await hub.get(ManagedClusterAddOn, inEast('search-collector')), {
    spec: { installNamespace: NS },
    status: {
      relatedObjects: [
        { group: 'agent.open-cluster-management.io', resource: 'klusterletaddonconfigs', ...inEast('east') },
      ],
      addOnConfiguration: { crdName: 'klusterletaddonconfigs.agent.open-cluster-management.io', crName: 'east' },
      addOnMeta: { displayName: 'Search Collector' },
      registrations: [{ signerName: 'kubernetes.io/kube-apiserver-client' }],
    },
  });
});

t.test("an add-on's agent is bound to the role of its name, behind the prefix", async (t) => {
  const hub = await installedHub();
  await converge(t, addonRender, 'east', hub, { settings: { clusterRolePrefix: 'acm:' } });
  t.hasStrict(await hub.get(RoleBinding, inEast('east-search-v2')), {
    roleRef: { kind: 'ClusterRole', name: 'acm:search-collector' },
    subjects: [{ kind: 'Group', name: 'system:open-cluster-management:cluster:east:addon:search-collector' }],
  });
});

t.test('the CRDs work holds six CRDs and the role that lets admins use them', async (t) => {
  const manifests = await manifestsOf(await installedHub(), 'crds');
  const plurals = [
    'applicationmanagers',
    'certpolicycontrollers',
    'iampolicycontrollers',
    'policycontrollers',
    'searchcollectors',
    'workmanagers',
  ];
  t.strictSame(
    manifests.slice(0, -1).map(({ apiVersion, metadata }) => `${apiVersion} ${metadata.name}`),
    plurals.map((plural) => `apiextensions.k8s.io/v1 ${plural}.agent.open-cluster-management.io`),
  );
  t.hasStrict(manifests.at(-1), {
    metadata: { labels: { 'rbac.authorization.k8s.io/aggregate-to-admin': 'true' } },
    rules: [{ resources: plurals, verbs: ['get', 'list', 'watch', 'create', 'update', 'patch', 'delete'] }],
  });
});

t.test('the operator work', async (t) => {
  const settings = { imagePullSecret: { namespace: 'ocm', name: 'pull' }, watchNamespace: 'addons' };
  const manifests = await manifestsOf(
    await installedHub({ settings, others: [pullSecret('ocm', 'pull')] }),
    'operator',
  );
  t.strictSame(
    manifests.map(({ kind, metadata }) => [kind, metadata.namespace, metadata.name, metadata.labels?.app]),
    [
      ['Namespace', undefined, NS, undefined],
      ['ClusterRole', undefined, 'open-cluster-management:klusterlet-addon-operator', 'east'],
      ['ClusterRoleBinding', undefined, 'open-cluster-management:klusterlet-addon-operator', 'east'],
      ['ServiceAccount', NS, 'klusterlet-addon-operator', 'east'],
      ['Secret', NS, 'pull', undefined],
      ['Deployment', NS, 'klusterlet-addon-operator', 'east'],
    ],
  );
  t.strictSame(manifests[4], pullSecret(NS, 'pull'));
  t.strictSame(manifests[5].spec.template.spec, {
    serviceAccountName: 'klusterlet-addon-operator',
    imagePullSecrets: [{ name: 'pull' }],
    tolerations: [{ key: 'node-role.kubernetes.io/infra', operator: 'Exists', effect: 'NoSchedule' }],
    containers: [
      {
        name: 'klusterlet-addon-operator',
        image: 'registry.example/acm/klusterlet_addon_operator:2.4.9',
        imagePullPolicy: 'IfNotPresent',
        env: [
          { name: 'WATCH_NAMESPACE', value: 'addons' },
          { name: 'OPERATOR_NAME', value: 'klusterlet-addon-operator' },
          { name: 'POD_NAME', valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } },
        ],
      },
    ],
  });
});

t.test('each add-on work holds one object for the operator', async (t) => {
  const hub = await installedHub({ config: addonConfig('east', ALL) });
  const syncs = ['spec', 'status', 'template'].map((what) => `governance_policy_${what}_sync`);
  for (const [short, kind, addon, keys, extra] of [
    ['appmgr', 'ApplicationManager', 'application-manager', ['multicluster_operators_subscription']],
    ['certpolicyctrl', 'CertPolicyController', 'cert-policy-controller', ['cert_policy_controller']],
    ['iampolicyctrl', 'IAMPolicyController', 'iam-policy-controller', ['iam_policy_controller']],
    [
      'policyctrl',
      'PolicyController',
      'policy-controller',
      ['config_policy_controller', ...syncs],
      { postDeleteJobServiceAccount: 'klusterlet-addon-operator' },
    ],
    ['search', 'SearchCollector', 'search-collector', ['search_collector']],
    ['workmgr', 'WorkManager', 'work-manager', ['multicloud_manager'], { clusterLabels: {} }],
  ]) {
    const name = `klusterlet-addon-${short}`;
    const imageOverrides = Object.fromEntries(keys.map((key) => [key, `registry.example/acm/${key}:2.4.9`]));
    const spec = {
      fullnameOverride: name,
      clusterName: 'east',
      clusterNamespace: 'east',
      hubKubeconfigSecret: `${addon}-hub-kubeconfig`,
      global: { imagePullPolicy: 'IfNotPresent', imageOverrides },
      ...extra,
    };
    const metadata = { namespace: NS, name, labels: { app: 'east' } };
    t.strictSame(await manifestsOf(hub, short), [
      { apiVersion: 'agent.open-cluster-management.io/v1', kind, metadata, spec },
    ]);
  }
});

for (const { name, conditions, want } of [
  { name: 'stays shut with no conditions', conditions: [], want: [] },
  { name: 'stays shut when only applied', conditions: [condition('Applied', 'True')], want: [] },
  { name: 'stays shut when unavailable', conditions: [condition('Available', 'False')], want: [] },
  { name: 'opens when available', conditions: [condition('Available', 'True')], want: ['search', 'workmgr'] },
]) {
  t.test(`the CRDs gate ${name}`, async (t) => {
    const hub = freshHub();
    await run(addonRender, 'east', hub);
    await hub.patch(ManifestWork, workName('crds'), { status: { conditions } }, STATUS);
    await converge(t, addonRender, 'east', hub);
    t.strictSame(await worksIn(hub), ['crds', 'operator', ...want]);
  });
}

t.test('a proxy follows its policy, and leaves the work when switched off', async (t) => {
  const hub = await installedHub();
  await configure(hub, { spec: { proxyConfig: { httpProxy: 'http://custom.example' } } });
  await hub.patch(KlusterletAddonConfig, inEast('east'), { status: { ocpGlobalProxy: { noProxy: '.svc' } } }, STATUS);
  for (const [proxyPolicy, want] of [
    ['CustomProxy', { HTTP_PROXY: 'http://custom.example', HTTPS_PROXY: '', NO_PROXY: '' }],
    ['OCPGlobalProxy', { HTTP_PROXY: '', HTTPS_PROXY: '', NO_PROXY: '.svc' }],
    ['Disabled', undefined],
  ]) {
    await configure(hub, { spec: { searchCollector: { proxyPolicy } } });
    const result = await converge(t, addonRender, 'east', hub);
    t.strictSame(written(result), ['patch ManifestWork east/east-klusterlet-addon-search']);
    t.strictSame((await manifestsOf(hub, 'search'))[0].spec.global.proxyConfig, want, proxyPolicy);
  }
});

for (const { name, key = 'local-cluster', text, want, warnings = 0 } of [
  { name: 'applies on local-cluster', text: '{"disk":"ssd"}', want: { disk: 'ssd' } },
  { name: 'is ignored on any other cluster', key: 'east', text: '{"disk":"ssd"}' },
  { name: 'is omitted when empty', text: '{}' },
  { name: 'is reported and omitted when it is not JSON', text: 'disk=ssd', warnings: 1 },
]) {
  t.test(`a node selector ${name}`, async (t) => {
    const annotations = { 'open-cluster-management/nodeSelector': text };
    const hub = await installedHub({ key, cluster: onlineCluster(key, { metadata: { annotations } }) });
    const [, operator, search] = (await hub.list(ManifestWork)).map(({ spec }) => spec.workload.manifests.at(-1).spec);
    t.strictSame([operator.template.spec.nodeSelector, search.global.nodeSelector], [want, want]);
    t.equal(messages(await run(addonRender, key, hub), 'warning').length, warnings);
  });
}

for (const { version, works, says } of [
  { version: undefined, works: 2 },
  { version: 'v1.16.0', works: 2 },
  { version: 'v1.29.3-eks-adc7111', works: 2 },
  { version: 'v1.15.12', works: 0, says: /runs Kubernetes v1.15.12.*Upgrade it to 1.16/ },
  { version: 'latest', works: 0, says: /ManagedCluster east: status.version.kubernetes is "latest"/ },
]) {
  t.test(`a cluster whose version is ${version ?? 'unknown'} gets ${works} works`, async (t) => {
    const hub = freshHub({ cluster: onlineCluster('east', { status: { version: { kubernetes: version } } }) });
    const result = await run(addonRender, 'east', hub);
    t.equal((await worksIn(hub)).length, works);
    t.match([...result.errors.map(String), ...messages(result, 'warning')].join(), says ?? /^$/);
  });
}

for (const { name, edit, repaired = true } of [
  { name: 'a changed label', edit: (manifests) => (manifests[1].metadata.labels.app = 'west') },
  { name: 'an added annotation', edit: (manifests) => (manifests[0].metadata.annotations.a = 'b') },
  { name: 'an added field', edit: (manifests) => (manifests.at(-1).spec.replicas = 0) },
  { name: 'a missing manifest', edit: (manifests) => manifests.pop() },
  { name: 'an extra manifest', edit: (manifests) => manifests.push(manifests[0]) },
  { name: 'one manifest in the place of another', edit: (manifests) => (manifests[1] = manifests[0]) },
  { name: 'another order', edit: (manifests) => manifests.reverse(), repaired: false },
]) {
  t.test(`${name} in a work is ${repaired ? 'repaired' : 'left'}`, async (t) => {
    const hub = await installedHub();
    const original = await manifestsOf(hub, 'operator');
    await editManifests(hub, 'operator', edit);
    const edited = await manifestsOf(hub, 'operator');
    await converge(t, addonRender, 'east', hub);
    t.strictSame(await manifestsOf(hub, 'operator'), repaired ? original : edited);
  });
}

t.test("owners and the install namespace are repaired, and others' fields stay", async (t) => {
  const hub = await installedHub();
  const theirs = { metadata: { labels: { team: 'blue' } }, spec: { deleteOption: { propagationPolicy: 'Orphan' } } };
  await hub.patch(ManifestWork, workName('search'), theirs);
  await hub.patch(ManifestWork, workName('search'), { metadata: { ownerReferences: null } });
  await hub.patch(ManagedClusterAddOn, inEast('work-manager'), { spec: { installNamespace: 'elsewhere' } });
  await converge(t, addonRender, 'east', hub);
  const work = await hub.get(ManifestWork, workName('search'));
  t.hasStrict(work, theirs);
  t.equal(work.metadata.ownerReferences[0].kind, 'KlusterletAddonConfig');
  t.equal((await hub.get(ManagedClusterAddOn, inEast('work-manager'))).spec.installNamespace, NS);
});

t.test("an add-on's status follows its work", async (t) => {
  const hub = freshHub();
  const reported = (status, reason) => ({
    resourceStatus: { manifests: [{ conditions: [condition('Applied', status, reason)] }] },
  });
  const failed = ['Progressing False ManifestWorkApplyFailed', 'Degraded True AddonInstallationError'];
  await run(addonRender, 'east', hub);
  t.strictSame(await conditionsOfSearch(hub), ['Progressing True ManifestWorkCreating']);

  for (const [part, status, want, message] of [
    ['crds', { conditions: [condition('Available', 'True')] }, ['Progressing True ManifestWorkCreated'], /Waiting/],
    ['search', reported('False', 'Forbidden'), failed, /could not apply.*Forbidden/],
    ['search', reported('False', 'QuotaExceeded'), failed, /could not apply.*QuotaExceeded/],
    ['search', reported('True'), ['Progressing False ManifestWorkApplied'], /has applied/],
  ]) {
    await hub.patch(ManifestWork, workName(part), { status }, STATUS);
    await converge(t, addonRender, 'east', hub);
    t.strictSame(await conditionsOfSearch(hub), want);
    t.match(
      conditionOf(await hub.get(ManagedClusterAddOn, inEast('search-collector')), 'Progressing').message,
      message,
    );
  }
});

t.test('disabling deletes the work, and only then the add-on and its binding', async (t) => {
  const hub = await installedHub();
  await configure(hub, searchOff);
  await converge(t, addonRender, 'east', hub);
  t.ok(isDeleting(await hub.get(ManifestWork, workName('search'))));
  t.strictSame(await conditionsOfSearch(hub), ['Progressing True AddonTerminating']);
  t.strictSame(await namesOf(hub, RoleBinding), ['east-search-v2', 'east-workmgr-v2']);

  await releaseWorks(hub, 'search');
  await converge(t, addonRender, 'east', hub);
  t.strictSame(
    [await worksIn(hub), await namesOf(hub, ManagedClusterAddOn), await namesOf(hub, RoleBinding)],
    [['crds', 'operator', 'workmgr'], ['work-manager'], ['east-workmgr-v2']],
  );
});

t.test('disabling waits behind the CRDs gate', async (t) => {
  const hub = await installedHub();
  await hub.patch(ManifestWork, workName('crds'), { status: { conditions: null } }, STATUS);
  await configure(hub, searchOff);
  t.strictSame(written(await converge(t, addonRender, 'east', hub)), [
    'patch ManagedClusterAddOn east/search-collector',
  ]);
});

t.test('a pause keeps hand edits and switched-off add-ons until it is lifted', async (t) => {
  const hub = await installedHub();
  await configure(hub, { metadata: PAUSED, ...searchOff });
  await scaleOperatorToZero(hub);
  t.strictSame(written(await run(addonRender, 'east', hub)), []);
  t.strictSame(await conditionsOfSearch(hub), ['Progressing False ManifestWorkApplied'], 'nothing is terminating');

  await hub.patch(ManifestWork, workName('search'), { status: { resourceStatus: null } }, STATUS);
  await converge(t, addonRender, 'east', hub);
  t.strictSame(await conditionsOfSearch(hub), ['Progressing True ManifestWorkCreated'], 'the status goes on');

  await configure(hub, { metadata: { annotations: null } });
  await converge(t, addonRender, 'east', hub);
  t.equal((await manifestsOf(hub, 'operator')).at(-1).spec.replicas, undefined);
  t.ok(isDeleting(await hub.get(ManifestWork, workName('search'))));
});

t.test('a config that starts paused gets its finalizers and nothing else', async (t) => {
  const hub = freshHub({ config: addonConfig('east', ALL, { metadata: PAUSED }) });
  t.strictSame(written(await converge(t, addonRender, 'east', hub)), [
    'patch ManagedCluster east',
    'patch KlusterletAddonConfig east/east',
  ]);
});

t.test('a config that is not named after its namespace is reported and ignored', async (t) => {
  const hub = freshHub({ config: addonConfig('east', ALL, { metadata: { name: 'addons' } }) });
  const result = await run(addonRender, 'east', hub);
  t.strictSame(written(result), []);
  t.match(messages(result, 'warning'), [/east\/addons is ignored/]);
});

for (const [kind, name, writes] of [
  [KlusterletAddonConfig, inEast('east'), ['patch ManagedCluster east']],
  [ManagedCluster, { name: 'east' }, []],
]) {
  t.test(`a missing ${kind.kind} deletes no add-on`, async (t) => {
    const hub = await installedHub();
    hub.drop({ ...kind, ...name });
    t.strictSame(written(await converge(t, addonRender, 'east', hub)), writes);
  });
}

t.test('a sweep of a converged fleet lists no Secrets, and makes no request per cluster', async (t) => {
  const settings = { imagePullSecret: { namespace: 'ocm', name: 'pull' } };
  const west = [namespace('west'), onlineCluster('west'), addonConfig('west', ALL)];
  const hub = await installedHub({
    settings,
    others: [...west, pullSecret('ocm', 'pull'), pullSecret('east', 'other')],
  });
  await converge(t, addonRender, 'west', hub, { settings });

  const kube = spyOn(hub);
  const findings = [];
  await scan(addonRender.configure(settings), { kube, now: NOW }, (finding) => findings.push(finding));
  t.strictSame(
    findings.map(({ key, changes, error }) => [key, changes, error]),
    ['east', 'west'].map((key) => [key, [], undefined]),
  );
  const listed = [
    'ClusterManagementAddOn',
    'ConfigMap',
    'KlusterletAddonConfig',
    'ManagedCluster',
    'ManagedClusterAddOn',
    'ManifestWork',
    'RoleBinding',
  ];
  t.strictSame(kube.reads.sort(), [`get ${Secret.kind} ocm/pull`, ...listed.map((kind) => `list ${kind}`)]);
});
