import t from 'tap';
import { objectOf, secondsAfter, timestamp } from 'hubfn';
import { Lease, microTimestamp } from 'hubfn/kinds';
import { FUNCTIONS } from '../../../functions/index.js';
import { LAST_HELD } from '../../../functions/take-over/hold.js';
import takeOver from '../../../functions/take-over/index.js';
import { permissionsOf } from '../../../infra/manifests/rbac.js';
import { loadSetup } from '../../../infra/settings/settings.js';
import { ago, NOW } from '../../support/fixtures.js';
import { converge, memoryHub, written } from '../../support/memory.js';
import { ADDONS_LOCK, goDeployment, HUBFN, LOCK } from './fixtures.js';

const setup = await loadSetup(FUNCTIONS, { preset: 'acm', takeOver: true });
const DAY = 86_400;

const sweepLease = (name, { sweptAgo = 10, wellFor = DAY } = {}) => {
  const [renewTime, acquireTime] = [sweptAgo, wellFor].map((seconds) => microTimestamp(ago(seconds)));
  return objectOf(Lease, { namespace: 'hubfn', name }, { spec: { leaseDurationSeconds: 720, renewTime, acquireTime } });
};

function lockOf(name, { holder = 'go', renewedAgo = 20, heldAgo = undefined }) {
  const annotations = heldAgo === undefined ? {} : { [LAST_HELD]: timestamp(ago(heldAgo)) };
  const renewTime = microTimestamp(ago(renewedAgo));
  const spec = { holderIdentity: holder, leaseDurationSeconds: 137, leaseTransitions: 3, renewTime };
  return objectOf(Lease, { ...name, annotations }, { spec });
}

/** In `sweeps`, null stands for a function that has no Lease. */
async function settle(t, { key = LOCK, lock = {}, sweeps = {}, go = [goDeployment()], registration = {} }) {
  const leases = setup.functions.flatMap(({ name }) => (sweeps[name] === null ? [] : sweepLease(name, sweeps[name])));
  const kube = memoryHub([...(lock ? [lockOf(key, lock)] : []), ...leases, ...go]);
  const settings = { ...setup.sections['take-over'], registration };
  const run = await converge(t, takeOver, `${key.namespace}/${key.name}`, kube, { settings });
  const said = run.messages.map(({ type, message }) => `${type}: ${message}`).join('\n');
  return { run, said, writes: written(run).length, live: await kube.get(Lease, key) };
}

const [OURS, LAPSED] = [{ holder: HUBFN, heldAgo: 20 }, { sweptAgo: 720 }];
const aws = [goDeployment(['--enabled-registration-drivers=awsirsa'])];

const holds = {
  'takes the lock as soon as all have swept': { sweeps: { 'hub-accept': { wellFor: 10 }, 'take-over': null } },
  'renews it': { lock: OURS },
  'renews it though its clock has gone back': { lock: { ...OURS, renewedAgo: -600 } },
  'renews it in the last second of a sweep Lease': { lock: OURS, sweeps: { 'csr-approve': { sweptAgo: 719 } } },
  'renews a lapsed lock that nobody has taken': {
    lock: { ...OURS, renewedAgo: 70 },
    sweeps: { 'hub-accept': { wellFor: 10 } },
  },
  "is not held up by another controller's function": { sweeps: { 'addon-enable': null, 'hosted-kubeconfig': null } },
  'takes a lost lock after the whole spell': { lock: { heldAgo: 1800 }, sweeps: { 'hub-accept': { wellFor: 1800 } } },
  'takes at once a lock that the deposed leader emptied': { lock: { holder: '', heldAgo: 10 } },
  'goes by stated arguments where there is no Deployment': { go: [], registration: { args: [] } },
  'overlooks what it is told to': { go: aws, registration: { ignore: ['awsirsa'] } },
  "takes the add-on controller's lock by itself": { key: ADDONS_LOCK, go: aws, sweeps: { 'hub-accept': null } },
};
for (const [name, state] of Object.entries(holds)) {
  t.test(name, async (t) => {
    const { live, run } = await settle(t, state);
    const leaseTransitions = state.lock?.holder === HUBFN ? 3 : 4;
    t.has(live.spec, {
      holderIdentity: HUBFN,
      leaseDurationSeconds: 60,
      leaseTransitions,
      renewTime: microTimestamp(NOW),
    });
    t.equal(live.metadata.annotations[LAST_HELD], timestamp(NOW));
    t.strictSame(run.requeueAt, secondsAfter(NOW, 15));
  });
}

const SPELL = /^wait: 30m of health/;
const leaves = {
  'until every function has swept': { sweeps: { 'csr-approve': null }, want: /^wait: a sweep by csr-approve,/ },
  'once a function has stopped': {
    lock: OURS,
    sweeps: { 'cluster-sets': LAPSED },
    want: /^warning: handing back.* cluster-sets/,
  },
  'where the hub uses a job that hubfn lacks': { go: aws, want: /^warning: not taking over.*awsirsa/ },
  'once the hub begins to use one': { lock: OURS, go: aws, want: /^warning: handing back.*awsirsa/ },
  'whatever arguments are stated for it': { go: aws, registration: { args: [] }, want: /awsirsa/ },
  'where a setting differs': { go: [goDeployment(['--labels=a=b'])], want: /hub-accept.labels must be {"a":"b"}/ },
  'where the arguments are unknown': { go: [], want: /no Deployment .*take-over.registration.args/ },
  'soon after losing it': { lock: { heldAgo: 1799 }, want: SPELL },
  'while a function flaps': { lock: { heldAgo: DAY }, sweeps: { 'hub-accept': { wellFor: 1799 } }, want: SPELL },
  'while take-over itself flaps': { lock: { heldAgo: DAY }, sweeps: { 'take-over': LAPSED }, want: SPELL },
  'while the Go controller restarts after a hand-back': { lock: { holder: '', heldAgo: 300 }, want: SPELL },
  'just after a renewal': { lock: { ...OURS, renewedAgo: 14 }, want: /^$/ },
  'that does not exist': { lock: null, want: /^wait: .* to make Lease open-cluster-management-hub/ },
  'of the add-on controller without addon-enable': {
    key: ADDONS_LOCK,
    sweeps: { 'addon-enable': LAPSED },
    want: /addon-enable/,
  },
};
for (const [name, { want, ...state }] of Object.entries(leaves)) {
  t.test(`leaves a lock ${name}`, async (t) => t.match(await settle(t, state), { writes: 0, said: want }));
}

t.test('its account reaches named objects alone, and may write only locks and its own Lease', async (t) => {
  const rules = permissionsOf(setup.functions.find(({ name }) => name === 'take-over')).filter(
    ({ rule }) => !rule.resources.includes('events'),
  );
  t.ok(rules.every(({ namespace, rule }) => namespace && rule.resourceNames?.length === 1));
  const writable = rules.filter(({ rule }) => rule.verbs.some((verb) => verb !== 'get'));
  t.strictSame(
    writable.map(({ rule }) => rule.resourceNames[0]),
    [LOCK.name, ADDONS_LOCK.name, 'take-over'],
  );
});

t.test('it is never on by default, and needs a preset', async (t) => {
  const { functions } = await loadSetup(FUNCTIONS, { preset: 'acm' });
  t.notOk(functions.some(({ name }) => name === 'take-over'));
  await t.rejects(loadSetup(FUNCTIONS, { takeOver: true }), { name: 'UsageError', message: '--preset ocm or' });
});
