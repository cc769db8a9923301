import t from 'tap';
import { Deployment } from 'hubfn/kinds';
import multipleHubs from '../../../functions/multiple-hubs/index.js';
import { converge, memoryHub, messages, written } from '../../support/memory.js';
import { AGENT, AGENT_NAMESPACE, deployment, K, klusterlet, listing, mount, statusIn, volume } from './fixtures.js';

const BOTH = ['hub1', 'hub2'];
const GATE = '--feature-gates=MultipleHubs=true';
const kubeconfigs = (names) => names.map((name) => `--bootstrap-kubeconfigs=/spoke/${name}/kubeconfig`);
const timeout = (seconds) => `--hub-connection-timeout-seconds=${seconds}`;
const optional = (name) => ({ name, secret: { secretName: name, optional: true } });

const byOperator = (names, parts = {}) =>
  deployment({
    args: ['agent', GATE, ...kubeconfigs(names), '--v=2', timeout(600)],
    volumeMounts: names.map((name) => mount(name)),
    volumes: names.map((name) => volume(name)),
    ...parts,
  });

async function wired(t, wanted, agent) {
  const kube = memoryHub([wanted, agent]);
  const result = await converge(t, multipleHubs, K.name, kube);
  const { containers, volumes } = (await kube.get(Deployment, agent.metadata)).spec.template.spec;
  const { args, volumeMounts } = containers.at(-1);
  const patched = written(result).some((write) => write.includes('Deployment'));
  return { args, volumeMounts, volumes, containers, patched, result, kube };
}

const modes = [
  { mode: undefined, metadata: AGENT },
  {
    mode: 'Default',
    namespace: 'open-cluster-management-x',
    metadata: { ...AGENT, namespace: 'open-cluster-management-x' },
  },
  { mode: 'Hosted', namespace: 'open-cluster-management-x', metadata: { ...AGENT, namespace: K.name } },
  {
    mode: 'Singleton',
    metadata: { namespace: AGENT_NAMESPACE, name: 'klusterlet-agent' },
    container: 'klusterlet-agent',
  },
  { mode: 'SingletonHosted', metadata: { namespace: K.name, name: 'klusterlet-agent' }, container: 'klusterlet-agent' },
];

for (const { mode, namespace, ...agent } of modes) {
  t.test(`replaces the single kubeconfig in mode ${mode}`, async (t) => {
    const wanted = klusterlet(BOTH, { spec: { namespace, deployOption: { mode } } });
    const { args, volumeMounts, volumes } = await wired(t, wanted, deployment(agent));
    t.strictSame(args, ['agent', ...kubeconfigs(BOTH), timeout(600), GATE]);
    t.strictSame(volumeMounts, [mount('hub-kubeconfig'), mount('hub1'), mount('hub2')]);
    t.strictSame(volumes, [{ name: 'hub-kubeconfig', emptyDir: {} }, optional('hub1'), optional('hub2')]);
  });
}

const untouched = [
  { name: 'the operator has wired it', wanted: klusterlet(BOTH), agent: byOperator(BOTH) },
  { name: 'the gate is off', wanted: klusterlet(BOTH, { registration: { featureGates: [] } }) },
  { name: 'the agent would exit for want of a second kubeconfig', wanted: klusterlet(['hub1', 'hub1', 'hub.two']) },
  {
    name: 'it is the work agent',
    wanted: klusterlet(BOTH),
    agent: deployment({ metadata: { ...AGENT, name: 'klusterlet-work-agent' } }),
  },
];

for (const { name, wanted, agent = deployment() } of untouched) {
  t.test(`leaves a Deployment alone when ${name}`, async (t) => {
    t.equal((await wired(t, wanted, agent)).patched, false);
  });
}

t.test('follows a new order, a new timeout, and entries that come and go', async (t) => {
  const bootstrapKubeConfigs = listing(['hub3', 'hub2'], { hubConnectionTimeoutSeconds: 180 });
  const { args, volumeMounts, volumes } = await wired(
    t,
    klusterlet([], { registration: { bootstrapKubeConfigs } }),
    byOperator(BOTH),
  );
  t.strictSame(args, ['agent', '--v=2', ...kubeconfigs(['hub3', 'hub2']), timeout(180), GATE]);
  t.strictSame(volumeMounts, [mount('hub2'), mount('hub3')]);
  t.strictSame(volumes, [volume('hub2'), optional('hub3')]);
});

t.test('keeps other feature gates', async (t) => {
  const agent = byOperator(BOTH, { args: ['--feature-gates=A=true,MultipleHubs=false'] });
  t.strictSame((await wired(t, klusterlet(BOTH), agent)).args, [
    '--feature-gates=A=true',
    ...kubeconfigs(BOTH),
    timeout(600),
    GATE,
  ]);
});

t.test('keeps a sidecar, and a volume that it mounts', async (t) => {
  const sidecar = { name: 'sidecar', image: 'registry.example/sidecar', volumeMounts: [mount('bootstrap-secret')] };
  const { containers, volumes } = await wired(t, klusterlet(BOTH), deployment({ sidecars: [sidecar] }));
  t.strictSame(containers[0], sidecar);
  t.strictSame(
    volumes.map(({ name }) => name),
    ['bootstrap-secret', 'hub-kubeconfig', ...BOTH],
  );
});

t.test("leaves out names that would clash with the pod's own volumes and folders", async (t) => {
  const agent = deployment({
    args: [],
    volumeMounts: [mount('spoke', 'config')],
    volumes: [volume('spoke', 'external')],
  });
  const { volumeMounts, kube } = await wired(t, klusterlet(['config', 'spoke', ...BOTH]), agent);
  t.strictSame(volumeMounts, [mount('spoke', 'config'), mount('hub1'), mount('hub2')]);
  t.match(await statusIn(kube), { config: 'False BootstrapSecretError', spoke: 'False BootstrapSecretError' });
});

t.test("a secret can take over the single kubeconfig's volume and folder", async (t) => {
  const names = ['bootstrap', 'bootstrap-secret'];
  const { volumeMounts, volumes } = await wired(t, klusterlet(names), deployment());
  t.strictSame(
    volumeMounts.slice(1),
    names.map((name) => mount(name)),
  );
  t.strictSame(volumes.slice(1), names.map(optional));
});

t.test('says so when the container is not there', async (t) => {
  const { result } = await wired(t, klusterlet(BOTH), deployment({ container: 'other' }));
  t.match(messages(result, 'warning').at(-1), /has no container registration-controller/);
});

t.test('with wire off it reports status, and neither changes the agent nor may', async (t) => {
  const settings = { wire: false };
  const kube = memoryHub([klusterlet(['hub1', 'hub2']), deployment()]);
  t.strictSame(written(await converge(t, multipleHubs, K.name, kube, { settings })), ['patch Klusterlet klusterlet']);
  const onAgents = multipleHubs.configure(settings).access.filter(({ kind }) => kind === Deployment);
  t.strictSame(
    onAgents.flatMap(({ verbs }) => verbs),
    ['get'],
  );
});
