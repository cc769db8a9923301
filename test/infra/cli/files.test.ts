import { spawn } from 'node:child_process';
import { once } from 'node:events';
import t from 'tap';
import { knownKinds, readFiles, warnOfUnrecorded } from '../../../infra/cli/files.js';
import { FUNCTIONS } from '../../../functions/index.js';
import { cluster } from '../../support/fixtures.js';
import { CLI, hubfn } from '../../support/processes.js';
import { AT_NOON, imported, linesOf, replayed } from './support.js';

const functions = FUNCTIONS.filter(({ name }) => ['hub-accept', 'cluster-lease', 'addon-render'].includes(name)).map(
  ({ configure }) => configure(),
);
const setup = { definitions: FUNCTIONS, functions, sections: {} };

/** Reads these objects as a command's `--state`. */
async function read(t, ...values) {
  let said = '';
  const stderr = { write: (text) => (said += text) };
  const inputs = await readFiles([linesOf(t, ...values)], knownKinds(setup), stderr);
  warnOfUnrecorded(inputs, setup, stderr);
  return { objects: inputs.map(({ object }) => object), said };
}

const thing = (apiVersion, kind, body) => ({ apiVersion, kind, metadata: { namespace: 'ns', name: 'outer' }, ...body });
const POLICY = 'policy.open-cluster-management.io/v1';
const WORK = 'work.open-cluster-management.io/v1';
const policyOf = (spec) =>
  thing(POLICY, 'Policy', {
    spec: { 'policy-templates': [{ objectDefinition: thing(POLICY, 'ConfigurationPolicy', { spec }) }] },
  });
const holding = (objectDefinition) => policyOf({ 'object-templates': [{ objectDefinition }] });
const workload = { manifests: [cluster('east')] };

for (const outer of [
  holding(cluster('east')),
  thing(WORK, 'ManifestWork', { spec: { workload } }),
  thing(`${WORK}alpha1`, 'ManifestWorkReplicaSet', { spec: { manifestWorkTemplate: { workload } } }),
  thing('template.openshift.io/v1', 'Template', { objects: [cluster('east')] }),
  thing('siteconfig.open-cluster-management.io/v1alpha1', 'ClusterInstance', { spec: { clusterName: 'east' } }),
  thing('ran.openshift.io/v1', 'SiteConfig', { spec: { clusters: [{ clusterName: 'east' }] } }),
]) {
  t.test(`the cluster within a ${outer.kind} is named, also in a dump`, async (t) => {
    for (const metadata of [outer.metadata, { ...outer.metadata, uid: 'u' }]) {
      const { said } = await read(t, { ...outer, metadata }, cluster('west'));
      t.match(said, `input.json:1: ${outer.kind} ns/outer stands for ManagedCluster east, which hubfn does not`);
    }
  });
}

t.test('many policies are one warning, which does not hide the one that holds a cluster', async (t) => {
  const others = Array.from({ length: 20 }, (_, i) => holding(thing('example.com/v1', `Thing${i}`)));
  const raw = policyOf({ 'object-templates-raw': '{{ range . }}\n- objectDefinition:\n    kind: ManagedCluster\n' });
  t.match((await read(t, ...others, raw)).said.trim().split('\n'), {
    length: 2,
    0: /Thing0 outer.*in 19 more places/,
    1: /:21: Policy ns\/outer stands for a ManagedCluster/,
  });
});

t.test('dumps', async (t) => {
  const { items } = await replayed(t, imported('east'), ['--agents']);
  const without = (...kinds) => items.filter(({ kind }) => !kinds.includes(kind));

  t.equal((await read(t, ...items)).said, '', 'a whole one gets no warning');
  for (const kind of ['Lease', 'RoleBinding', 'Namespace', 'ManifestWork', 'KlusterletAddonConfig', 'ManagedCluster']) {
    const want = new RegExp(`partial: it lacks the hub's ${kind}s, so .* hubfn record --only \\S+ --duration 0s`, 'i');
    t.match((await read(t, ...without(kind))).said, want);
  }
  const stray = thing('coordination.k8s.io/v1', 'Lease');
  t.match((await read(t, ...without('Lease'), stray)).said, /lacks the hub's leases/, 'taken without -A');

  const asV1beta1 = ({ spec, status: { addOnConfiguration, ...status }, ...addon }) => ({
    ...addon,
    apiVersion: 'addon.open-cluster-management.io/v1beta1',
    metadata: {
      ...addon.metadata,
      annotations: { 'addon.open-cluster-management.io/v1alpha1-install-namespace': spec.installNamespace },
    },
    spec: {},
    status: { ...status, registrations: [{ type: 'kubeClient', kubeClient: {} }] },
  });
  const addons = items.filter(({ kind }) => kind === 'ManagedClusterAddOn');
  const dump = [...addons.map(asV1beta1), ...without('ManagedClusterAddOn')];
  t.ok(addons.length > 0);
  t.strictSame((await read(t, ...dump)).objects.slice(0, addons.length), addons, 'v1beta1 add-ons are converted');
  t.match(await hubfn(['plan', ...AT_NOON, '--exit-code', '--state', linesOf(t, ...dump)]), {
    status: 0,
    stderr: /^$/,
  });
});

for (const [name, status] of [
  ['absent', 1],
  ['east', 0],
]) {
  t.test(`a check that exits ${status} does so with nobody reading`, async (t) => {
    const expected = linesOf(t, { apiVersion: 'v1', kind: 'Namespace', metadata: { name } });
    const child = spawn(process.execPath, [
      CLI,
      'replay',
      '-o',
      'yaml',
      '--expect',
      expected,
      linesOf(t, cluster('east')),
    ]);
    child.stdout.destroy();
    child.stderr.destroy();
    t.equal((await once(child, 'close'))[0], status);
  });
}
