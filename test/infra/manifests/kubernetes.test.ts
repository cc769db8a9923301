import t from 'tap';
import { conditionOf, isDeleting } from 'hubfn';
import { ClusterRole, Deployment, Lease, Namespace, RoleBinding } from 'hubfn/kinds';
import { ACCEPTED, AVAILABLE, CLUSTER_LEASE, JOINED, ManagedCluster } from '../../../functions/_ocm/cluster.js';
import { SAMPLE_IMAGE_MANIFEST } from '../../../functions/_ocm/models/sample-hub.js';
import { ManifestWork } from '../../../functions/_ocm/work.js';
import { NetworkPolicy, PodDisruptionBudget } from '../../../infra/manifests/kinds.js';
import { setupOf } from '../../support/catalogue.js';
import { applyAll, generate, named, ofKind, rbacInEffect, startPod } from '../../support/deployed.js';
import { addonConfig, cluster, condition } from '../../support/fixtures.js';
import { eventually, hubfn } from '../../support/processes.js';
import { kindsOf, NEEDS_HUB, realHub } from '../../support/real.js';

const NAMES = ['hub-accept', 'cluster-lease', 'addon-render'];
const PLAIN = ['--platform', 'kubernetes', '--only', NAMES.join()];
const POD_FLAGS = (
  '--pull-secret pull --node-selector node-role.kubernetes.io/infra=,disk=ssd --toleration dedicated=infra:NoSchedule ' +
  '--toleration spot --requests cpu=0.25 --limits cpu=2000m,memory=1024Mi'
).split(' ');
const [east, inEast] = [{ name: 'east' }, { namespace: 'east' }];

t.test('needs nothing of Knative, and has a budget only where there are replicas', async (t) => {
  const objects = await generate(PLAIN);
  t.notMatch(JSON.stringify(objects), /knative/);
  t.strictSame(ofKind(objects, 'PodDisruptionBudget'), []);
});

t.test('every pod on either platform takes the flags for pods', async (t) => {
  for (const platform of [PLAIN, ['--source', 'watcher']]) {
    const pods = (await generate([...platform, ...POD_FLAGS])).flatMap(({ spec }) => spec?.template?.spec ?? []);
    t.ok(pods.length >= NAMES.length);
    for (const pod of pods) {
      t.hasStrict(pod, {
        imagePullSecrets: [{ name: 'pull' }],
        nodeSelector: { 'node-role.kubernetes.io/infra': '', disk: 'ssd' },
        tolerations: [
          { key: 'dedicated', operator: 'Equal', value: 'infra', effect: 'NoSchedule' },
          { key: 'spot', operator: 'Exists' },
        ],
        containers: [
          {
            env: [{ name: 'NODE_OPTIONS', value: '--max-old-space-size=768' }],
            resources: { requests: { cpu: '250m', memory: '128Mi' }, limits: { cpu: '2', memory: '1Gi' } },
          },
        ],
      });
    }
  }
});

t.test('plain Deployments, on a hub without Knative', NEEDS_HUB, async (t) => {
  const hub = await realHub(t, kindsOf(...setupOf(NAMES).functions));
  const { kube } = hub;
  const objects = await generate([...PLAIN, '--replicas', '2', ...POD_FLAGS]);
  await applyAll(hub, objects);
  await rbacInEffect(hub, objects);
  await hub.add(SAMPLE_IMAGE_MANIFEST);
  const doctor = (...args) => hubfn(['doctor', '--kubeconfig', hub.kubeconfig, ...args]);

  await t.test('the policy and the budgets select the pods', async (t) => {
    const { spec: policy } = await kube.get(NetworkPolicy, { namespace: 'hubfn', name: 'hubfn' });
    t.has(policy.ingress[0].from[0].namespaceSelector.matchExpressions[0].values, ['hubfn', 'monitoring']);
    for (const { metadata, spec } of ofKind(objects, 'Deployment')) {
      const { spec: budget } = await kube.get(PodDisruptionBudget, metadata);
      for (const selector of [policy.podSelector, budget.selector])
        t.has(spec.template.metadata.labels, selector.matchLabels);
    }
  });

  await t.test('the restricted profile admits each pod, which leaves its user to OpenShift', async (t) => {
    const labels = { 'pod-security.kubernetes.io/enforce': 'restricted' };
    await kube.patch(Namespace, { name: 'hubfn' }, { metadata: { labels } });
    const admit = (spec) =>
      kube.request({
        method: 'POST',
        path: '/api/v1/namespaces/hubfn/pods?dryRun=All&fieldValidation=Strict',
        body: { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'trial' }, spec },
      });
    const pods = ofKind(objects, 'Deployment').map(({ spec }) => spec.template.spec);
    const lax = { ...pods[0], containers: [{ ...pods[0].containers[0], securityContext: {} }] };
    await eventually('the profile', () =>
      admit(lax).then(
        () => false,
        ({ message }) => /PodSecurity/.test(message),
      ),
    );
    for (const pod of pods) await t.resolves(admit(pod));
    t.notMatch(JSON.stringify(pods), /runAsUser|runAsGroup|fsGroup/);
  });

  await t.test('doctor goes by the Deployments, and does not miss Knative', async (t) => {
    t.match(await doctor(), { status: 1, stdout: /fail +Deployment hub-accept has 0 of 2 pods available/ });
    for (const { metadata } of await kube.list(Deployment)) {
      const counts = { replicas: 2, updatedReplicas: 2, readyReplicas: 2, availableReplicas: 2 };
      const status = { ...counts, observedGeneration: metadata.generation };
      await kube.patch(Deployment, metadata, { status }, { subresource: 'status' });
    }
    const { status, stdout } = await doctor();
    t.equal(status, 0, stdout);
    t.notMatch(stdout, /Knative|Broker/);
    t.match(await doctor('--only', 'addon-label'), { status: 0, stdout: '--platform kubernetes --only addon-label' });
  });

  await t.test('their commands take a cluster from joining to detached, each under its own account', async (t) => {
    const run = (name) => startPod(t, hub, objects, named(objects, 'Deployment', name), { PORT: '0' });
    const pods = await Promise.all([...NAMES, 'hub-accept'].map(run));
    await Promise.all(pods.map((pod) => pod.logged(/^watching/)));
    const { url } = await pods[0].logged(/^listening/);
    const { readinessProbe, livenessProbe } = named(objects, 'Deployment', 'hub-accept').spec.template.spec
      .containers[0];
    for (const { httpGet } of [readinessProbe, livenessProbe]) t.equal((await fetch(url + httpGet.path)).status, 200);

    await hub.add(cluster('east'));
    const accepted = await eventually('acceptance', async () =>
      conditionOf(await kube.get(ManagedCluster, east), ACCEPTED),
    );
    await eventually('its lease', () => kube.get(Lease, { ...inEast, name: CLUSTER_LEASE }));
    const conditions = [accepted, condition(JOINED, 'True'), condition(AVAILABLE, 'True')];
    const status = { conditions, version: { kubernetes: 'v1.30.0' } };
    await kube.patch(ManagedCluster, east, { status }, { subresource: 'status' });
    await hub.add(addonConfig('east', ['policyController']));
    await eventually('its works', async () => (await kube.list(ManifestWork, inEast)).length > 0);

    await kube.delete(ManagedCluster, east);
    await eventually('the detach', async () => !(await kube.get(ManagedCluster, east)));
    t.strictSame(await kube.list(ManifestWork, inEast), []);
    const name = 'open-cluster-management:managedcluster:east';
    await eventually('its role to go', async () => !(await kube.get(ClusterRole, { name })));
    t.strictSame(
      (await kube.list(RoleBinding, inEast)).filter((binding) => !isDeleting(binding)),
      [],
    );

    t.match(
      await (await fetch(`${url}/metrics`)).text(),
      /^hubfn_last_good_sweep_timestamp_seconds\{function="hub-accept"/m,
    );
    t.notMatch(pods.map(({ output }) => output.stderr).join(), /forbidden|"level":"error"/);
    t.notOk(
      await hub.allows({ namespace: 'hubfn', name: 'cluster-lease' }, { verb: 'create', resource: 'namespaces' }),
    );
    for (const pod of pods) t.equal((await pod.stop()).status, 0);
  });
});
