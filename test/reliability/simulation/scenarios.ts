// The functions that work alone, put through `simulate` as a user's are. Each entry holds its two arguments.
import assert from 'node:assert/strict';
import { Pkcs10CertificateRequest } from '@peculiar/x509';
import { conditionOf, objectOf, secondsBetween } from 'hubfn';
import {
  ClusterRole,
  ConfigMap,
  Deployment,
  isLeaseCurrent,
  Lease,
  microTimestamp,
  Role,
  RoleBinding,
  Secret,
  ServiceAccount,
} from 'hubfn/kinds';
import {
  BOUND,
  CLUSTER_SET_LABEL,
  ManagedClusterSet,
  ManagedClusterSetBinding,
} from '../../../functions/_ocm/cluster-set.js';
import { ManagedCluster } from '../../../functions/_ocm/cluster.js';
import { Klusterlet } from '../../../functions/_ocm/klusterlet.js';
import { ClusterProfile } from '../../../functions/cluster-profiles/profile.js';
import { CertificateSigningRequest } from '../../../functions/csr-approve/csr.js';
import { FUNCTIONS } from '../../../functions/index.js';
import { loadSetup } from '../../../infra/settings/settings.js';
import { csr } from '../../functions/csr-approve/fixtures.js';
import * as hubs from '../../functions/multiple-hubs/fixtures.js';
import { inState, LEDGER, rollout } from '../../functions/notify/fixtures.js';
import { goDeployment, HUBFN, LOCK } from '../../functions/take-over/fixtures.js';
import { cluster, namespace, NOW } from '../../support/fixtures.js';

const named = (...names) => FUNCTIONS.filter(({ name }) => names.includes(name));
const [EAST, WEST] = [{ name: 'east' }, { name: 'west' }];

// A signature is checked on another thread, whose timing no seed decides. All of these are sound.
Pkcs10CertificateRequest.prototype.verify = async () => true;
const [renewal, strangers] = [await csr('renewal'), await csr('stranger', { spec: { username: 'stranger' } })];
const approvals = (hub, name) => hub.get(CertificateSigningRequest, { name })?.status?.conditions?.length ?? 0;

const csrApprove = {
  steps: {
    renew: renewal,
    join: cluster('east', { spec: { hubAcceptsClient: false } }),
    accept: cluster('east'),
    intrude: strangers,
    expire: (hub) => hub.delete(CertificateSigningRequest, { name: 'renewal' }),
    detach: (hub) => hub.delete(ManagedCluster, EAST),
  },
  always: (hub) => assert(approvals(hub, 'stranger') === 0 && approvals(hub, 'renewal') <= 1),
  atRest(hub) {
    const isDue =
      hub.get(ManagedCluster, EAST)?.spec.hubAcceptsClient && hub.get(CertificateSigningRequest, renewal.metadata);
    assert(!isDue || approvals(hub, 'renewal') === 1, "an accepted cluster's renewal is approved");
  },
};

const multipleHubs = {
  objects: [hubs.klusterlet(['hub1', 'hub2']), hubs.secret('hub1'), hubs.deployment()],
  steps: {
    addSecret: hubs.secret('hub2'),
    addHub: hubs.klusterlet(['hub2', 'hub1', 'hub3']),
    dropHub: hubs.klusterlet(['hub1', 'hub2']),
    loseSecret: (hub) => hub.delete(Secret, hubs.secret('hub1').metadata),
    operatorRewrites: hubs.deployment(),
  },
  atRest(hub) {
    const { spec, status } = hub.get(Klusterlet, hubs.K);
    const listed = spec.registrationConfiguration.bootstrapKubeConfigs.localSecretsConfig.kubeConfigSecrets;
    const { args } = hub.get(Deployment, hubs.AGENT).spec.template.spec.containers[0];
    assert.deepEqual(
      args.filter((arg) => arg.startsWith('--bootstrap')),
      listed.map(({ name }) => `--bootstrap-kubeconfigs=/spoke/${name}/kubeconfig`),
    );
    for (const { name } of listed) {
      const isMissing = conditionOf({ status }, `BootstrapKubeConfig.${name}`).reason === 'BootstrapSecretMissing';
      assert.equal(isMissing, !hub.get(Secret, { namespace: hubs.AGENT_NAMESPACE, name }));
    }
  },
};

const MEMBER = { namespace: 'tc', name: 'toolchaincluster-member' };
const toolchainResources = {
  settings: { 'toolchain-resources': { side: 'member', namespace: 'tc' } },
  objects: namespace('tc'),
  steps: {
    loseAccount: (hub) => hub.delete(ServiceAccount, MEMBER),
    loseBinding: (hub) => hub.delete(RoleBinding, MEMBER),
    widenRole: (hub) => hub.patch(ClusterRole, { name: 'toolchaincluster-tc' }, { rules: [{ verbs: ['widened'] }] }),
    unlabel: (hub) => hub.patch(Role, MEMBER, { metadata: { labels: null } }),
    leftOver: objectOf(Role, { namespace: 'tc', name: 'old', labels: { 'hubfn/toolchain-member': 'tc' } }),
    theirs: objectOf(Role, { namespace: 'tc', name: 'theirs' }),
  },
  atRest(hub) {
    assert([ServiceAccount, Role, RoleBinding].every((kind) => hub.get(kind, MEMBER)?.metadata.labels));
    assert(
      !hub.get(Role, { namespace: 'tc', name: 'old' }) && !JSON.stringify(hub.list(ClusterRole)).includes('widened'),
    );
  },
};

const [PROD, BINDING] = [{ name: 'prod' }, { namespace: 'team', name: 'prod' }];
const clusterSets = {
  objects: [cluster('west'), namespace('team')],
  steps: {
    join: cluster('east', { metadata: { labels: { [CLUSTER_SET_LABEL]: 'prod' } } }),
    createSet: objectOf(ManagedClusterSet, PROD, { spec: { managedNamespaces: [{ name: 'apps' }] } }),
    bind: objectOf(ManagedClusterSetBinding, BINDING, { spec: { clusterSet: 'prod' } }),
    moveIn: (hub) => hub.patch(ManagedCluster, WEST, { metadata: { labels: { [CLUSTER_SET_LABEL]: 'prod' } } }),
    moveOut: (hub) => hub.patch(ManagedCluster, EAST, { metadata: { labels: null } }),
    detach: (hub) => hub.delete(ManagedCluster, WEST),
    unbind: (hub) => hub.delete(ManagedClusterSetBinding, BINDING),
    deleteSet: (hub) => hub.delete(ManagedClusterSet, PROD),
    deleteGlobal: (hub) => hub.delete(ManagedClusterSet, { name: 'global' }),
  },
  atRest(hub) {
    const [set, binding] = [hub.get(ManagedClusterSet, PROD), hub.get(ManagedClusterSetBinding, BINDING)];
    const members = set ? hub.list(ManagedCluster, { selector: { matchLabels: { [CLUSTER_SET_LABEL]: 'prod' } } }) : [];
    assert(hub.get(ManagedClusterSet, { name: 'global' }));
    assert.deepEqual(
      hub.list(ManagedCluster).filter(({ status }) => status?.managedNamespaces),
      members,
    );
    if (set) assert.match(conditionOf(set, 'ClusterSetEmpty').message, RegExp(`^${members.length || 'No'} `));
    const profiled = hub.list(ClusterProfile).map(({ metadata }) => metadata.name);
    assert.deepEqual(profiled, binding ? members.map(({ metadata }) => metadata.name) : []);
    if (binding) assert.equal(conditionOf(binding, BOUND).status, set ? 'True' : 'False');
  },
};

// Each step lets the last one's news be told, or not quite.
const later = (seconds, step) => async (hub) => (await hub.advance(seconds), step(hub));
const becomes = (state, ...names) => later(70, (hub) => hub.apply(names.map((name) => inState(name, state))));
const notify = {
  objects: ['a', 'b', 'c'].map((name) => inState(name, 'available')),
  steps: {
    accept: becomes('available', 'east'),
    lose: becomes('unknown', 'a'),
    outage: becomes('unknown', 'a', 'b', 'c'),
    recover: becomes('available', 'a', 'b', 'c'),
    deny: becomes('denied', 'east'),
    detach: later(70, (hub) => hub.delete(ManagedCluster, EAST)),
    stop: later(70, (hub) => hub.apply(rollout('Stopped'))),
  },
  atRest(hub) {
    const { data } = hub.get(ConfigMap, LEDGER);
    assert.equal(data._sent, data._filledAt);
    const texts = new Map(hub.events.map((event) => [event.id, event]));
    for (const event of hub.events) assert.deepEqual(event, texts.get(event.id), 'a repeat is the same event');
  },
};

const { functions: replacing, sections } = await loadSetup(FUNCTIONS, { preset: 'ocm', takeOver: true });
const SWEEP_SECONDS = 300;
const sweptAt = (time) =>
  replacing.map(({ name }) => {
    const spec = {
      leaseDurationSeconds: SWEEP_SECONDS,
      acquireTime: microTimestamp(NOW),
      renewTime: microTimestamp(time),
    };
    return objectOf(Lease, { namespace: 'hubfn', name }, { spec });
  });
const goHolds = (time) => ({ holderIdentity: 'go', leaseDurationSeconds: 137, renewTime: microTimestamp(time) });
const takeOver = {
  settings: { 'take-over': { ...sections['take-over'], retakeAfterSeconds: 600 } },
  objects: [goDeployment(), objectOf(Lease, LOCK, { spec: goHolds(NOW) }), sweptAt(NOW)],
  steps: {
    tick: (hub) => hub.advance(20),
    stopSweeping: (hub) => hub.advance(400),
    goTakesBack: (hub) =>
      isLeaseCurrent(hub.get(Lease, LOCK), hub.now) || hub.patch(Lease, LOCK, { spec: goHolds(hub.now) }),
    sweep: (hub) => hub.apply(sweptAt(hub.now)),
  },
  always(hub) {
    const { renewTime } = hub.get(Lease, { namespace: 'hubfn', name: 'hub-accept' }).spec;
    assert(
      secondsBetween(renewTime, hub.get(Lease, LOCK).spec.renewTime) < SWEEP_SECONDS,
      'no renewal without a sweep',
    );
  },
  atRest(hub) {
    const lock = hub.get(Lease, LOCK);
    const isWell = isLeaseCurrent(hub.get(Lease, { namespace: 'hubfn', name: 'hub-accept' }), hub.now);
    assert(!isWell || lock.spec.holderIdentity !== HUBFN || isLeaseCurrent(lock, hub.now), 'a healthy holder renews');
  },
};

export const SCENARIOS = {
  'csr-approve': [named('csr-approve'), csrApprove],
  'multiple-hubs': [named('multiple-hubs'), multipleHubs],
  'toolchain-resources': [named('toolchain-resources'), toolchainResources],
  'cluster-sets': [named('cluster-sets', 'cluster-profiles'), clusterSets],
  notify: [named('notify'), notify],
  'take-over': [named('take-over'), takeOver],
};
