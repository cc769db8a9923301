import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { parse } from 'yaml';
import { defineFunction, describe } from 'hubfn';
import { ConfigMap, Secret } from 'hubfn/kinds';
import { FUNCTIONS } from '../../../functions/index.js';
import { adviceOn } from '../../../infra/manifests/advice.js';
import { BASES, committedBases, ROOT } from '../../../infra/manifests/bases.js';
import { objectsIn, renderManifests } from '../../../infra/manifests/render.js';
import { ALL_NAMES, DEFAULT_NAMES, setupOf } from '../../support/catalogue.js';
import { named, ofKind } from '../../support/deployed.js';
import { secondsIn } from '../../support/router.js';
import { brokenRules } from './webhook-rules.js';

const SOURCES = ['apiserver', 'watcher'];
const DEFAULTS = { image: 'hubfn', namespace: 'hubfn', source: 'apiserver' };
const renderSetup = (setup, options = {}) => objectsIn(renderManifests(setup, { ...DEFAULTS, ...options }));
const render = (names, options = {}, settings = {}) => renderSetup(setupOf(names, settings), options);
const podOf = ({ spec }) => spec.template.spec;

const CHOICES = [DEFAULT_NAMES, ALL_NAMES, ...ALL_NAMES.map((name) => [name])];

function* everyCombination() {
  const deadLetterSinks = [undefined, { uri: 'https://example.com/dead' }];
  for (const names of CHOICES)
    for (const source of SOURCES)
      for (const dryRun of [[], names])
        for (const namespace of ['hubfn', '7'.repeat(63)])
          for (const brokerClass of [undefined, 'Kafka'])
            for (const deadLetterSink of deadLetterSinks)
              yield render(names, { source, dryRun, namespace, brokerClass, deadLetterSink });
}

/** Everything that an object refers to by name. */
function referencesOf({ kind, metadata: { namespace }, spec = {}, roleRef, subjects = [] }) {
  const pod = spec.template?.spec ?? spec;
  return [
    namespace && kind !== 'Role' && kind !== 'RoleBinding' && { kind: 'Namespace', name: namespace },
    roleRef && { ...roleRef, namespace },
    ...subjects,
    spec.broker && { kind: 'Broker', namespace, name: spec.broker },
    ...[spec.sink, spec.subscriber].map((to) => to && { ...to.ref, namespace }),
    pod.serviceAccountName && { kind: 'ServiceAccount', namespace, name: pod.serviceAccountName },
    ...(pod.volumes ?? []).map(({ configMap }) => ({ kind: 'ConfigMap', namespace, ...configMap })),
  ].filter(Boolean);
}

t.test('every combination of options passes the webhooks, and works alone', async (t) => {
  const faults = new Set();
  for (const objects of everyCombination()) {
    const present = new Set(objects.map(describe));
    if (present.size < objects.length) faults.add('two objects share a name');
    for (const object of objects) {
      for (const rule of brokenRules(object)) faults.add(`${describe(object)}: ${rule}`);
      for (const ref of referencesOf(object)) if (!present.has(describe(ref))) faults.add(`no ${describe(ref)}`);
    }
  }
  t.strictSame([...faults], []);
});

t.test('each webhook rule can fail', async (t) => {
  const objects = SOURCES.flatMap((source) => render(['hub-accept'], { source }));
  const box = (service) => podOf(service).containers[0];
  const cases = [
    ['Service', (s) => (s.metadata.name = '1st'), 'the name is a DNS-1035 label'],
    [
      'Service',
      (s) => (s.metadata.annotations = s.spec.template.metadata.annotations),
      'scale is set only on the template',
    ],
    ['Service', (s) => (podOf(s).securityContext = {}), 'a revision has no field securityContext'],
    [
      'Service',
      (s) => (podOf(s).terminationGracePeriodSeconds = 9),
      'a revision has no field terminationGracePeriodSeconds',
    ],
    ['Service', (s) => (podOf(s).automountServiceAccountToken = true), 'the token is not mounted explicitly'],
    ['Service', (s) => (podOf(s).timeoutSeconds = 601), 'the timeout is at most 600 s'],
    ['Service', (s) => (podOf(s).timeoutSeconds = 10), 'the response starts within the timeout'],
    ['Service', (s) => (podOf(s).volumes[0].hostPath = {}), 'a volume has no field hostPath'],
    ['Service', (s) => (box(s).volumeMounts = []), 'every volume is mounted'],
    ['Service', (s) => (box(s).lifecycle = {}), 'a container has no field lifecycle'],
    ['Service', (s) => box(s).env.push({ name: 'PORT' }), 'no reserved variable'],
    ['Service', (s) => box(s).env.push({ name: 'POD', valueFrom: { fieldRef: {} } }), 'no fieldRef'],
    ['Service', (s) => (box(s).ports = [{ containerPort: 9090 }]), 'no reserved port'],
    ['Service', (s) => (box(s).readinessProbe.timeoutSeconds = 3), 'a tuned readiness probe has a period'],
    ['Broker', ({ spec }) => (spec.delivery.timeout = '60s'), 'durations are ISO 8601'],
    ['Broker', ({ spec }) => delete spec.delivery.backoffPolicy, 'backoff has both policy and delay'],
    ['Trigger', ({ metadata }) => (metadata.name = 'n'.repeat(64)), 'the name fits a label value'],
    ['Trigger', ({ spec }) => (spec.fliters = []), 'a Trigger has no field fliters'],
    ['Trigger', ({ spec }) => (spec.filters[0].exact = { kind: 'A' }), 'a filter has one dialect'],
    ['Trigger', ({ spec }) => (spec.filters = [{ cesql: 'a = (' }]), 'a filter has no field cesql'],
    ['Trigger', ({ spec }) => (spec.filters[0].all = []), 'a filter is not empty'],
    ['Trigger', ({ spec }) => (spec.filters[0].all[0].any[0].exact.apiVersion = 'v1'), 'attribute names are lowercase'],
    ['Trigger', ({ spec }) => (spec.filters[0].all[0].any[0].exact.namespace = ''), 'attribute values are not empty'],
    [
      'Trigger',
      ({ spec }) => (spec.delivery.deadLetterSink = { uri: '/dead' }),
      'a destination is a full reference or an absolute URL',
    ],
    ['PingSource', ({ spec }) => (spec.schedule = '@every 15s'), 'the schedule is cron with seconds'],
    ['PingSource', ({ spec }) => (spec.schedule = '60 * * * * *'), 'the schedule is cron with seconds'],
    ['ApiServerSource', ({ spec }) => (spec.mode = 'Ref'), 'the mode is known'],
    ['ApiServerSource', ({ spec }) => (spec.filters = []), 'an ApiServerSource has no field filters'],
    ['ApiServerSource', ({ spec }) => (spec.resources = []), 'it has typed resources'],
    ['ContainerSource', (s) => delete box(s).image, 'it has containers with images'],
  ];
  for (const [kind, spoil, rule] of cases) {
    const object = structuredClone(ofKind(objects, kind)[0]);
    spoil(object);
    t.strictSame(brokenRules(object), [rule], `${kind}: ${rule}`);
  }
});

t.test('an object is the same in every set that holds it, whatever else that set chose', async (t) => {
  const sets = [
    ...CHOICES.flatMap((names) => SOURCES.map((source) => render(names, { source }))),
    // Another function's mode and settings must not reach what is shared.
    ...SOURCES.map((source) =>
      render(
        ['addon-render'],
        { source, dryRun: ['addon-render'], deadLetterSink: { uri: 'https://example.com' } },
        { runtime: { sweepDeadlineSeconds: 30 }, 'addon-render': { imageManifestNamespace: 'images' } },
      ).filter(({ metadata }) => !metadata.labels['app.kubernetes.io/name']),
    ),
  ];
  const versions = new Map();
  for (const object of sets.flat()) {
    versions.set(describe(object), new Set(versions.get(describe(object))).add(JSON.stringify(object)));
  }
  t.strictSame(
    [...versions].filter(([, contents]) => contents.size > 1).map(([name]) => name),
    [],
  );
});

t.test('sources', async (t) => {
  const sources = ofKind(render(DEFAULT_NAMES), 'ApiServerSource');
  const kinds = sources.flatMap(({ spec }) => spec.resources.map(({ kind }) => kind));
  const of = (kind, among = sources) => among.find(({ spec }) => spec.resources[0].kind === kind).spec;

  t.equal(kinds.length, sources.length, 'one kind each, so a missing API group stops no other');
  t.equal(new Set(kinds).size, kinds.length, 'no kind is sent twice');
  t.equal(new Set(sources.map(({ spec }) => spec.serviceAccountName)).size, sources.length, 'an account each');
  t.ok(sources.every(({ spec }) => spec.mode === 'Reference'));
  t.notOk(ofKind(render(ALL_NAMES), 'ApiServerSource').some(({ spec }) => spec.resources[0].kind === 'Lease'));
  t.equal(of('ManagedCluster').namespaceSelector, undefined, 'a new namespace does not restart a cluster-scoped kind');
  t.strictSame(of('ManifestWork').namespaceSelector, {}, 'one watch serves all namespaces');
  t.ok(
    sources.every(
      ({ metadata }) => metadata.annotations['features.knative.dev/apiserversource-skip-permissions-check'],
    ),
    'permissions are not checked per namespace',
  );
  t.strictSame(of('ClusterRole').resources[0].selector, {
    matchExpressions: [{ key: 'open-cluster-management.io/cluster-name', operator: 'Exists' }],
  });

  const settings = { 'addon-render': { imageManifestNamespace: 'images' } };
  t.match(of('ConfigMap', ofKind(render(['addon-render'], {}, settings), 'ApiServerSource')), {
    namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': 'images' } },
    resources: [{ selector: { matchLabels: { 'ocm-configmap-type': 'image-manifest' } } }],
  });
  t.strictSame(ofKind(render(DEFAULT_NAMES, { source: 'watcher' }), 'ApiServerSource'), []);
});

t.test('a Service is private, restricted and probed, and scales to zero unless it ticks often', async (t) => {
  const objects = render(['hub-accept', 'cluster-lease']);
  const service = named(objects, 'Service', 'hub-accept');
  t.equal(service.metadata.labels['networking.knative.dev/visibility'], 'cluster-local');
  t.match(podOf(service).containers[0], {
    securityContext: { runAsNonRoot: true, readOnlyRootFilesystem: true, allowPrivilegeEscalation: false },
    readinessProbe: { httpGet: { path: '/readyz' } },
    livenessProbe: { httpGet: { path: '/healthz' } },
    resources: { requests: { memory: /[MG]i$/ }, limits: { memory: /[MG]i$/ } },
  });
  const minScale = ({ spec }) => spec.template.metadata.annotations['autoscaling.knative.dev/min-scale'];
  t.strictSame(ofKind(objects, 'Service').map(minScale), ['0', '1']);
});

t.test('the Broker acknowledges first, and takes a class and a dead-letter sink', async (t) => {
  const deadLetterSink = { uri: 'https://example.com/dead' };
  const objects = render(DEFAULT_NAMES, { brokerClass: 'Kafka', deadLetterSink });
  t.strictSame(ofKind(objects, 'Broker')[0].metadata.annotations, {
    'eventing.knative.dev/broker.class': 'Kafka',
    'messaging.knative.dev/async-handler': 'true',
  });
  t.ok(ofKind(objects, 'Trigger').every(({ spec }) => spec.delivery.deadLetterSink === deadLetterSink));
});

t.test('a sweep ends before the Broker gives up, and the Broker before the Service', async (t) => {
  for (const sweepDeadlineSeconds of [0.5, 240, 540]) {
    const objects = render(['hub-accept'], {}, { runtime: { sweepDeadlineSeconds } });
    const tick = secondsIn(named(objects, 'Trigger', 'hub-accept-ticks').spec.delivery.timeout);
    const service = podOf(named(objects, 'Service', 'hub-accept'));
    t.ok(sweepDeadlineSeconds < tick && tick < service.responseStartTimeoutSeconds, `${sweepDeadlineSeconds} s`);
    t.strictSame(objects.flatMap(brokenRules), []);
  }
  t.throws(() => render(['hub-accept'], {}, { runtime: { sweepDeadlineSeconds: 541 } }), /Set it to 540 or less/);
});

t.test('a changed setting rolls the revision of its function alone', async (t) => {
  const names = ['hub-accept', 'cluster-lease'];
  const templates = (settings) => ofKind(render(names, {}, settings), 'Service').map((s) => JSON.stringify(s.spec));
  const rolled = (settings) => templates(settings).map((template, i) => template !== templates({})[i]);
  t.strictSame(rolled({ 'cluster-lease': { holdOnMassExpiry: true } }), [false, true]);
  t.strictSame(rolled({ runtime: { logLevel: 'debug' } }), [true, true]);
});

t.test('settings are deployed in their portable form', async (t) => {
  const definition = FUNCTIONS.find(({ name }) => name === 'hub-accept');
  t.capture(definition, 'portable', (section) => ({ ...section, inlined: 'no' }));
  const [{ data }] = ofKind(render(['hub-accept'], {}, { 'hub-accept': { autoAccept: true } }), 'ConfigMap');
  t.strictSame(parse(data['settings.yaml'], { version: '1.1' }), { 'hub-accept': { autoAccept: true, inlined: 'no' } });
});

t.test('a function that works in a namespace of its own', async (t) => {
  const fn = defineFunction({
    name: 'tenant',
    summary: '',
    watches: [{ kind: Secret, namespace: 'theirs' }],
    access: [{ kind: ConfigMap, namespace: 'theirs', verbs: ['create'] }],
    plan: async () => [],
  }).configure();
  const setup = { ...setupOf([]), functions: [fn] };
  const roles = (options) =>
    renderSetup(setup, options).filter(({ rules, metadata }) => rules && /tenant$/.test(metadata.name));

  t.strictSame(roles().map(describe), ['Role theirs/hubfn:tenant', 'ClusterRole hubfn:tenant']);
  t.strictSame(
    roles({ dryRun: ['tenant'] }).map((role) => [describe(role), role.rules]),
    [
      ['Role theirs/hubfn:tenant', [{ apiGroups: [''], resources: ['secrets'], verbs: ['get', 'list', 'watch'] }]],
      ['ClusterRole hubfn:tenant', []],
    ],
    'a dry run only reads, and empties the roles that it has no use for',
  );
  t.strictSame(ofKind(renderSetup(setup), 'Namespace').map(describe), ['Namespace hubfn']);
  t.match(adviceOn(renderSetup(setup), [fn], DEFAULTS), [
    /every Secret in theirs/,
    /namespace theirs.*Create it first/,
  ]);
});

t.test('the committed bases are current: if not, run "npm run manifests"', async (t) => {
  const wanted = await committedBases();
  const present = Object.values(BASES).flatMap((base) => readdirSync(join(ROOT, base)).map((file) => join(base, file)));
  const committed = ['infra/kustomization.yaml', ...present].map((file) => [
    file,
    readFileSync(join(ROOT, file), 'utf8'),
  ]);
  t.strictSame(Object.fromEntries(committed), wanted);
});
