import t from 'tap';
import { objectOf } from 'hubfn';
import { ClusterRole, ClusterRoleBinding, Deployment } from 'hubfn/kinds';
import { sameKind } from '../../../eventing/kube/objects.js';
import { ApiServerSource, KNATIVE_KINDS, Service, Trigger } from '../../../eventing/knative/kinds.js';
import { CLUSTER_NAME_LABEL, ManagedCluster } from '../../../functions/_ocm/cluster.js';
import { CONTROLLERS } from '../../../infra/doctor/controllers.js';
import { CustomResourceDefinition, installCrds } from '../../../infra/local/crds.js';
import { accountWith } from '../../../infra/manifests/rbac.js';
import { goDeployment } from '../../functions/take-over/fixtures.js';
import { ALL_NAMES, setupOf } from '../../support/catalogue.js';
import { applyAll, generate, ofKind, rbacInEffect } from '../../support/deployed.js';
import { condition } from '../../support/fixtures.js';
import { eventually, hubfn, scratchFile } from '../../support/processes.js';
import { NEEDS_HUB, realHub } from '../../support/real.js';

t.test('each function is matched with the controller whose job it does', async (t) => {
  const { functions } = setupOf(ALL_NAMES);
  const overlaps = CONTROLLERS.map(({ name, overlaps }) => [name, functions.filter(overlaps).map((fn) => fn.name)]);
  t.strictSame(Object.fromEntries(overlaps), {
    "OCM's registration controller": ['hub-accept', 'cluster-lease', 'csr-approve', 'cluster-sets', 'cluster-profiles'],
    "OCM's add-on health labeller": ['addon-label'],
    'klusterlet-addon-controller': ['addon-render', 'addon-enable'],
    "OCM's klusterlet operator": ['multiple-hubs'],
    'the toolchain operator': ['toolchain-resources'],
  });
});

t.test('hubfn doctor on a real API server', NEEDS_HUB, async (t) => {
  const hub = await realHub(t);
  const { kube } = hub;
  const doctor = async (args = [], kubeconfig = hub.kubeconfig) => {
    const { status, stdout, stderr } = await hubfn(['doctor', '--kubeconfig', kubeconfig, ...args]);
    if (stderr) throw new Error(stderr);
    // Each finding on one line, with its advice.
    return { status, text: stdout.replace(/\n {11}/g, ' -> ').replace(/^ +(\w+) +/gm, '$1: ') };
  };
  const setVersion = (name, version) =>
    kube.patch(CustomResourceDefinition, { name }, { metadata: { labels: { 'app.kubernetes.io/version': version } } });
  const report = (kind, name, ready) =>
    kube.patch(kind, { namespace: 'hubfn', name }, { status: { conditions: [ready] } }, { subresource: 'status' });

  async function deploy(args) {
    const objects = await generate(args);
    await applyAll(hub, objects);
    await rbacInEffect(hub, objects);
    for (const object of objects) {
      const kind = KNATIVE_KINDS.find((candidate) => sameKind(candidate, object));
      if (kind) await report(kind, object.metadata.name, condition('Ready', 'True'));
    }
    return objects;
  }

  await t.test('a hub with nothing installed fails, and is told what to install', async (t) => {
    const { status, text } = await doctor();
    t.equal(status, 1);
    t.match(text, /^fail: Knative Serving is not installed.* -> Install Knative Serving/m);
    t.match(
      text,
      /^fail: hosted-kubeconfig needs HostedCluster.* -> Install hostedclusters.* leave hosted-kubeconfig out/m,
    );
    t.match(text, /^warn: not deployed in hubfn.* -> Run: hubfn manifests/m);
    t.match(text, /^ok: no sign of OCM's registration controller/m);
  });

  await installCrds(kube, [...KNATIVE_KINDS, ManagedCluster]);
  await setVersion('services.serving.knative.dev', '1.20.0');

  await t.test("Knative Eventing's version", async (t) => {
    const cases = [
      ['1.16.9', 1, /^fail: Knative Eventing 1.16.9: .*slow function.* -> Upgrade/m],
      ['v1.17.0', 0, /^warn: Knative Eventing 1.17.0: .* -> .*--source watcher/m],
      ['devel', 0, /^warn: Knative Eventing is installed, but names no version/m],
      ['1.19.0', 0, /^ok: Knative Eventing 1.19.0$/m],
    ];
    for (const [version, status, text] of cases) {
      await setVersion('brokers.eventing.knative.dev', version);
      t.match(await doctor(['--only', 'hub-accept']), { status, text }, version);
    }
  });

  const objects = await deploy(['--only', 'hub-accept,cluster-lease']);
  const sourceOf = (kind) =>
    ofKind(objects, 'ApiServerSource').find(({ spec }) => spec.resources[0].kind === kind).metadata;

  await t.test('a healthy deployment passes, though an optional kind is missing', async (t) => {
    await report(ApiServerSource, sourceOf('ManifestWork').name, condition('Ready', 'False'));
    const { status, text } = await doctor();
    t.equal(status, 0, text);
    t.match(text, /^ok: hub-accept has the kinds it needs; it does without .*ManifestWork/m);
    t.match(text, /^ok: hub-accept and its sources have the rights they need/m);
    t.match(text, /^ok: cluster-lease: its Service, Triggers and tick are ready/m);
    t.match(text, /^warn: ApiServerSource manifestworks-\w+ restarts until ManifestWork is installed/m);
    t.notMatch(text, /addon-render/, 'only what is deployed is examined');
    t.strictSame(
      hub.server
        .requests()
        .filter(({ verb, requestURI }) => !/^(get|list)$/.test(verb) && !/reviews$/.test(requestURI)),
      [],
      'it only reads',
    );
  });

  await t.test('each broken part is named', async (t) => {
    await report(Service, 'hub-accept', {
      ...condition('Ready', 'False', 'RevisionMissing'),
      message: 'no\n\x1b[2Jimage',
    });
    await kube.delete(Trigger, { namespace: 'hubfn', name: 'cluster-lease-ticks' });
    await kube.patch(
      Trigger,
      { namespace: 'hubfn', name: 'hub-accept-ticks' },
      { status: null },
      { subresource: 'status' },
    );
    await kube.delete(ApiServerSource, sourceOf('Namespace'));
    await kube.delete(ClusterRoleBinding, { name: 'hubfn:cluster-lease' });
    await kube.delete(ClusterRoleBinding, { name: `hubfn:source-${sourceOf('ClusterRole').name}` });
    const source = { namespace: 'hubfn', name: `source-${sourceOf('ClusterRole').name}` };
    const listRoles = { verb: 'list', group: 'rbac.authorization.k8s.io', resource: 'clusterroles' };
    await eventually('the rights to go', async () => !(await hub.allows(source, listRoles)));

    const { status, text } = await doctor();
    t.equal(status, 1);
    t.match(
      text,
      /^fail: Service hub-accept is not ready: RevisionMissing: no \\u001b\[2Jimage -> See: kubectl -n hubfn/m,
    );
    t.match(text, /^fail: Trigger cluster-lease-ticks is missing -> Apply/m);
    t.match(text, /^fail: Trigger hub-accept-ticks: Knative has not acted on it -> .*knative-eventing/m);
    t.match(text, /^fail: no source reports Namespace changes to hub-accept -> Apply/m);
    t.match(text, /^fail: cluster-lease: account cluster-lease may not get managedclusters.* -> Apply/m);
    t.match(text, /^fail: hub-accept: account source-clusterroles-\w+ may not get clusterroles/m);
  });

  await t.test('the watcher can stand in for the sources, and deployed settings are the ones checked', async (t) => {
    const config = scratchFile(t, 'hubfn.yaml', { 'hub-accept': { autoAccept: true } });
    await deploy(['--only', 'hub-accept,cluster-lease', '--source', 'watcher']);
    t.match(await doctor(['--config', config]), { status: 0, text: /^ok: the sources are ready/m });
  });

  await t.test("OCM's own controller", async (t) => {
    const role = objectOf(ClusterRole, { name: 'theirs', labels: { [CLUSTER_NAME_LABEL]: 'east' } });
    await kube.create(ClusterRole, role, { manager: 'registration' });
    t.match(
      await doctor(),
      { status: 0, text: /^warn: .* may be running: it wrote ClusterRole theirs at 2/m },
      'by its traces',
    );

    const name = { namespace: 'default', name: 'cluster-manager-registration-controller' };
    const labels = { app: 'hub' };
    const template = { metadata: { labels }, spec: { containers: [{ name: 'hub', image: 'hub' }] } };
    await kube.create(
      Deployment,
      objectOf(Deployment, name, { spec: { selector: { matchLabels: labels }, template } }),
    );
    const advised = /^fail: .* runs as Deployment default\/.* -> Deploy with --dry-run \S*hub-accept/m;
    t.match(await doctor(), { status: 1, text: advised }, 'beside functions that write');
    t.match(await doctor(['--only', 'hub-accept', '-n', 'new']), {
      status: 0,
      text: /^warn: .*overlaps with hub-accept/m,
    });

    await kube.patch(Deployment, name, { spec: { replicas: 0 } });
    const stopped = await doctor();
    t.match(stopped, { status: 1, text: /^ok: .* is scaled to zero/m });
    t.match(
      stopped.text,
      /^fail: nobody renews agents' certificates: csr-approve is not deployed, and .* scaled to zero/m,
    );
    t.match(stopped.text, /^ok: hub-accept accepts/m);

    await kube.patch(Deployment, name, { spec: { replicas: 1 } });
    await deploy(['--only', 'hub-accept', '--source', 'watcher', '--dry-run', 'hub-accept']);
    const { status, text } = await doctor(['--only', 'hub-accept']);
    t.equal(status, 0, text);
    t.match(text, /^ok: hub-accept: a dry run is safe/m);
  });

  await t.test("a preset is compared with the Go controller's arguments", async (t) => {
    const name = { namespace: 'default', name: 'cluster-manager-registration-controller' };
    const preset = (...more) => doctor(['--preset', 'ocm', '-n', 'new', ...more]);
    const args = ['--feature-gates=ManagedClusterAutoApproval=true', '--auto-approved-csr-users=a,on', '--labels=x=1'];
    await kube.patch(Deployment, name, goDeployment([...args, '--enabled-registration-drivers=awsirsa'], name));
    const { stdout } = await hubfn(['doctor', '--preset', 'ocm', '-n', 'new', '--kubeconfig', hub.kubeconfig]);
    t.match(stdout, /fail +.*its driver awsirsa/);
    t.match(stdout, 'hubfn manifests --image REF --namespace new --preset ocm |');

    const printed = stdout.match(/^ {13}.*\n/gm).join('');
    await kube.patch(Deployment, name, goDeployment(args, name));
    const { text } = await preset('--config', scratchFile(t, 'hubfn.yaml', printed));
    t.match(text, /^ok: hubfn does what Deployment default.* is asked to do/m, 'the printed settings match');
    t.match((await preset()).text, /^fail: .* differs from hubfn in ManagedClusterAutoApproval, --labels/m);
    t.match((await preset('--take-over')).text, /^warn: take-over waits for .* another namespace/m);

    await kube.delete(Deployment, name);
    t.match((await preset()).text, /^fail: nobody renews agents' certificates: .* was not found/m);
  });

  await t.test('what a user may not read is unknown, not absent', async (t) => {
    const nobody = { namespace: 'hubfn', name: 'nobody' };
    await hub.add(...accountWith(nobody, []));
    const { status, text } = await doctor(
      ['--only', 'hub-accept'],
      hub.server.kubeconfigFor(await hub.tokenFor(nobody)),
    );
    t.equal(status, 0);
    t.match(text, /^unknown: Knative Serving is installed, but its version could not be checked/m);
    t.match(text, /^unknown: what is deployed in hubfn could not be checked: .*forbidden.* -> Run doctor as a user/m);
    t.match(text, /^unknown: whether OCM's registration controller runs/m);
    t.match(text, /^warn: you may not create/m);
    t.notMatch(text, /not deployed|no sign of|not installed/);
  });

  await t.test('a hub that cannot be reached is one failure', async (t) => {
    await hub.server.pause();
    t.match(await doctor(), { status: 1, text: /^Cluster\nfail: .*cannot reach.* -> Check.*\n\n0 ok, 0 warn, 1 fail/ });
  });
});
