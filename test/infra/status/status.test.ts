import t from 'tap';
import { objectOf, timestamp } from 'hubfn';
import { ConfigMap, Lease, microTimestamp } from 'hubfn/kinds';
import { ApiError } from '../../../eventing/kube/errors.js';
import { KubeEvent } from '../../../eventing/kube/kinds.js';
import { MemoryHub } from '../../../eventing/kube/memory/memory-hub.js';
import { Printer } from '../../../eventing/replay/report/printer.js';
import { ACCEPTED, AVAILABLE, JOINED, ManagedCluster } from '../../../functions/_ocm/cluster.js';
import { CertificateSigningRequest } from '../../../functions/csr-approve/csr.js';
import { RESOURCE_FINALIZER } from '../../../functions/hub-accept/detach.js';
import { clusterRole, labelsFor, sharedRole } from '../../../functions/hub-accept/roles.js';
import { redact } from '../../../infra/cli/redact.js';
import { HEADINGS, NO_TIME } from '../../../infra/status/concern.js';
import { readHub } from '../../../infra/status/hub.js';
import { printFleet } from '../../../infra/status/print.js';
import { fleetStatus } from '../../../infra/status/status.js';
import {
  addon,
  addonConfig,
  ago,
  cluster,
  condition,
  lease,
  NOW,
  onlineCluster,
  work,
} from '../../support/fixtures.js';
import { hubfn } from '../../support/processes.js';
import { intercepted, names } from '../../support/runtime.js';
import { AT_NOON, linesOf } from '../cli/support.js';

const at = (seconds) => timestamp(ago(seconds));
const leaving = (seconds, ...finalizers) => ({ deletionTimestamp: at(seconds), finalizers });
const reported = (name, status) =>
  cluster(name, { conditions: [condition(ACCEPTED, 'True'), condition(JOINED, 'True'), condition(AVAILABLE, status)] });
const acceptedAt = (name, seconds) => cluster(name, { conditions: [condition(ACCEPTED, 'True', 'Ok', ago(seconds))] });
const request = (name, conditions = []) =>
  objectOf(
    CertificateSigningRequest,
    { name: `${name}-x7`, labels: labelsFor(name), creationTimestamp: at(90) },
    { spec: { request: '', signerName: 's', username: 'bootstrap' }, status: { conditions } },
  );
const sweep = (name, seconds) =>
  objectOf(
    Lease,
    { namespace: 'hubfn', name, labels: { 'hubfn/sweeps-of': name } },
    { spec: { renewTime: microTimestamp(ago(seconds)), leaseDurationSeconds: 720 } },
  );
function rollout(name, state) {
  const progress = {
    revision: 'r',
    changes: [],
    replaced: [],
    inherited: [],
    waves: [['a'], ['b']],
    opened: 1,
    openedAt: at(9),
    excused: [],
  };
  const data = { id: 'i', state, since: at(50), cause: 'a change', message: 'why', progress: JSON.stringify(progress) };
  return objectOf(
    ConfigMap,
    { namespace: 'hubfn', name: `hubfn-rollout-${name}`, labels: { 'hubfn/rollout': name } },
    { data },
  );
}

const hubOf = (objects) => new MemoryHub(objects, { now: () => NO_TIME });
const statusOf = async (kube, more) =>
  fleetStatus(await readHub(kube, 'hubfn'), { now: NOW, namespace: 'hubfn', ...more });

/** In the order in which they should be shown. Each gives the objects for one name. */
const CONCERNS = [
  { type: 'function-stopped', since: 720, cause: /no good sweep/, of: (n) => [sweep(n, 720)] },
  { type: 'rollout-stopped', since: 50, cause: /why/, advice: /rollout approve/, of: (n) => [rollout(n, 'Stopped')] },
  {
    type: 'silent',
    since: 7200,
    cause: /stopped renewing/,
    of: (n) => [reported(n, 'Unknown'), lease(n, ago(7200)), addon(n, 'search', { available: 'Unknown' })],
  },
  { type: 'silent', since: 400, cause: /has not marked it/, of: (n) => [onlineCluster(n), lease(n, ago(400))] },
  { type: 'silent', since: 300, cause: /never reported/, of: (n) => [acceptedAt(n, 300)] },
  { type: 'unavailable', since: 3600, cause: /reports it unavailable/, of: (n) => [reported(n, 'False')] },
  {
    type: 'stuck-detach',
    since: 900,
    cause: /ManifestWork .*app is held by finalizer example.com\/work/,
    advice: /kubectl patch manifestwork -n/,
    of: (n) => [
      cluster(n, { metadata: leaving(900, RESOURCE_FINALIZER) }),
      work(n, 'app', leaving(890, 'example.com/work')),
    ],
  },
  {
    type: 'stuck-detach',
    since: 300,
    cause: /held by finalizer example.com\/own/,
    of: (n) => [cluster(n, { metadata: leaving(300, 'example.com/own') })],
  },
  { type: 'pending-certificate', since: 90, cause: /from bootstrap/, of: (n) => [onlineCluster(n), request(n)] },
  { type: 'wrong-clock', since: 10, cause: /1h behind/, of: (n) => [onlineCluster(n), lease(n, ago(10), ago(3610))] },
  {
    type: 'unhealthy-addon',
    since: 3600,
    cause: /search is not available/,
    of: (n) => [onlineCluster(n), addon(n, 'search', { available: 'False' })],
  },
  { type: 'rollout-held', since: 50, cause: /a change/, of: (n) => [rollout(n, 'AwaitingApproval')] },
  {
    type: 'pending-acceptance',
    since: 5,
    cause: /not set/,
    advice: /kubectl patch managedcluster/,
    of: (n) => [cluster(n, { metadata: { creationTimestamp: at(5) }, spec: { hubAcceptsClient: false } })],
  },
  {
    type: 'leftovers',
    since: 70,
    cause: /1 ManifestWork, 1 ClusterRole/,
    of: (n) => [work(n, 'app', { creationTimestamp: at(70) }), clusterRole(n, [])],
  },
];

for (const { type, since, cause, advice = /./, of } of CONCERNS) {
  t.test(`${type}: ${cause.source}`, async (t) => {
    const { concerns } = await statusOf(hubOf(of('east')));
    t.match(concerns, [{ type, name: 'east', since: at(since), cause, advice }]);
    t.equal(concerns.length, 1, 'and nothing else');
  });
}

t.test('what is in order, or only under way, needs nobody', async (t) => {
  const denied = { spec: { hubAcceptsClient: false }, conditions: [condition(ACCEPTED, 'False')] };
  const status = await statusOf(
    hubOf([
      ...[onlineCluster('a'), lease('a', ago(299)), addon('a', 'search', { available: 'True' }), work('a', 'app')],
      ...[request('a', [condition('Approved', 'True')]), clusterRole('a', []), sharedRole('work')],
      ...[cluster('denied', denied), acceptedAt('new', 299), cluster('going', { metadata: leaving(299, 'x/y') })],
      ...[lease('gone', ago(9999)), addonConfig('coming'), sweep('hub-accept', 719), rollout('f', 'Progressing')],
    ]),
  );
  t.strictSame(status.concerns, []);
  t.match(status, {
    clusters: { total: 4, available: 1, denied: 1, unknown: 1, detaching: 1 },
    rollouts: [{ reached: 1 }],
  });
});

t.test('what was not seen does not pass for being in order', async (t) => {
  const hub = hubOf([objectOf(ManagedCluster, { name: 'odd' }, { spec: { taints: 1 } }), clusterRole('odd', [])]);
  const forbidding = intercepted(hub, ({ kind }, proceed) =>
    kind === CertificateSigningRequest ? Promise.reject(new ApiError(403, 'Forbidden', 'forbidden')) : proceed(),
  );
  const { concerns } = await statusOf(forbidding, { expected: ['hub-accept'] });
  t.strictSame(
    concerns.map(({ type, name }) => `${type} ${name}`),
    ['function-stopped hub-accept', 'unchecked ManagedCluster odd', 'unchecked certificatesigningrequests'],
  );
});

t.test('3,500 clusters with every kind of trouble fit one screen, worst first', async (t) => {
  const troubled = CONCERNS.flatMap(({ of }, i) => names(20, `t${i}-`).flatMap(of));
  const status = await statusOf(hubOf([...names(3300).map((name) => onlineCluster(name)), ...troubled]));
  const printed = (options) => {
    let text = '';
    printFleet(status, new Printer((line) => (text += line), redact), options);
    return text.trimEnd().split('\n');
  };
  const lines = printed();
  t.match(lines[0], /^3,500 clusters: 3,380 available, /);
  t.ok(lines.length <= 40, `${lines.length} lines`);
  t.strictSame(
    lines.slice(2).flatMap((line) => /^(\w[^:]*):/.exec(line)?.[1] ?? []),
    [...new Set(CONCERNS.map(({ type }) => HEADINGS[type]))],
  );
  t.equal(printed({ all: true }).filter((line) => /^ {2}t\d/.test(line)).length, 20 * CONCERNS.length);
});

t.test('the command', async (t) => {
  const words = 'pull failed\n\u001b[2Jhttps://user:hunter2@registry.example/x';
  const sick = {
    ...addon('east', 'search'),
    status: { conditions: [{ ...condition('Available', 'False'), message: words }] },
  };
  const event = objectOf(
    KubeEvent,
    { namespace: 'default', name: 'east.1' },
    {
      involvedObject: { kind: 'ManagedCluster', name: 'east' },
      reason: 'Accepted',
      message: 'in',
      lastTimestamp: at(5000),
    },
  );
  const state = [
    '--state',
    linesOf(t, onlineCluster('east'), onlineCluster('west'), lease('east', ago(20)), sick, event),
  ];
  const status = (...args) => hubfn(['status', ...AT_NOON, ...state, ...args]);

  const [text, json, story, well, typo, old] = await Promise.all([
    status(),
    status('-o', 'json', '--exit-code'),
    status('east'),
    status('west', '--exit-code'),
    status('eats'),
    hubfn(['status', '--state', linesOf(t, onlineCluster('east'), lease('east', new Date('2021-01-01T00:00:00Z')))]),
  ]);
  t.match(text, { status: 0, stdout: /east +for 1h +search is not available: pull failed/ });
  t.match({ ...json, data: JSON.parse(json.stdout) }, { status: 1, data: { concerns: [{ type: 'unhealthy-addon' }] } });
  t.match(story.stdout, /east: available.*Event Accepted: in.*add-on search: Available is False.*last renewed/s);
  for (const { stdout } of [text, json, story]) t.notOk(stdout.includes('hunter2') || stdout.includes('\u001b'));
  t.match(well, { status: 0, stdout: /Nothing needs a person/ });
  t.match(typo, { status: 2, stderr: /no cluster eats. Did you mean east\?/ });
  t.match(old.stderr, 'add --now 2021-01-01T00:00:00Z');
});
