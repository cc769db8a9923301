// What Knative's admission webhooks demand and its CRDs do not, written from their rules and not from our generator.
const DNS_1035 = /^[a-z]([-a-z0-9]{0,61}[a-z0-9])?$/;
const DURATION = /^P(?=.)(\d+D)?(T(?=.)(\d+H)?(\d+M)?(\d+(\.\d+)?S)?)?$/;
const CRON_RANGES = [59, 59, 23, 31, 12, 6];

const REVISION_FIELDS = `containers volumes serviceAccountName enableServiceLinks imagePullSecrets containerConcurrency
  automountServiceAccountToken timeoutSeconds responseStartTimeoutSeconds idleTimeoutSeconds`;
const CONTAINER_FIELDS = `name image imagePullPolicy command args workingDir env envFrom ports resources securityContext
  readinessProbe livenessProbe startupProbe volumeMounts terminationMessagePath terminationMessagePolicy`;

/** Each rule is its name and whether it holds. */
function* only(what, object, allowed) {
  for (const field of Object.keys(object))
    yield [`${what} has no field ${field}`, allowed.split(/\s+/).includes(field)];
}

function* destination({ ref, uri }) {
  yield [
    'a destination is a full reference or an absolute URL',
    ref ? ref.apiVersion && ref.kind && ref.name : URL.canParse(uri),
  ];
}

function* delivery(spec) {
  yield* only('delivery', spec, 'retry backoffPolicy backoffDelay timeout deadLetterSink');
  yield [
    'backoff has both policy and delay',
    ['linear', 'exponential'].includes(spec.backoffPolicy) && spec.backoffDelay,
  ];
  yield ['durations are ISO 8601', [spec.backoffDelay, spec.timeout].every((d) => d === undefined || DURATION.test(d))];
  if (spec.deadLetterSink) yield* destination(spec.deadLetterSink);
}

function* filter(expression) {
  yield ['a filter has one dialect', Object.keys(expression).length === 1];
  // cesql is valid too, but nothing here could check or obey it.
  yield* only('a filter', expression, 'all any not exact prefix suffix');
  for (const operand of Object.values(expression)) {
    yield ['a filter is not empty', Object.keys(operand).length > 0];
    if (Array.isArray(operand)) for (const inner of operand) yield* filter(inner);
    else if (operand === expression.not) yield* filter(operand);
    else if (typeof operand === 'object') {
      yield ['attribute names are lowercase', Object.keys(operand).every((name) => /^[a-z][a-z0-9]*$/.test(name))];
      yield ['attribute values are not empty', Object.values(operand).every((v) => typeof v === 'string' && v !== '')];
    }
  }
}

function* container(spec) {
  const { env = [], ports = [], readinessProbe: ready = {} } = spec;
  yield* only('a container', spec, CONTAINER_FIELDS);
  yield ['no reserved variable', !env.some(({ name }) => /^(PORT|K_SERVICE|K_CONFIGURATION|K_REVISION)$/.test(name))];
  // Not rules, but what it would rewrite. kubectl would then change the containers back at every apply.
  yield ['the readiness probe has its threshold', ready.successThreshold === 1];
  yield ['probes name a port', [ready, spec.livenessProbe].every(({ httpGet }) => 'port' in httpGet)];
  yield [
    'memory is in its largest whole unit',
    /Gi$/.test(spec.resources.limits.memory) || parseInt(spec.resources.limits.memory) % 1024 > 0,
  ];
  yield ['no fieldRef', !env.some(({ valueFrom }) => valueFrom?.fieldRef)];
  yield ['no reserved port', !ports.some((port) => [8008, 8012, 8013, 8022, 9090, 9091].includes(port.containerPort))];
  yield [
    'a tuned readiness probe has a period',
    ready.periodSeconds || !(ready.timeoutSeconds || ready.failureThreshold),
  ];
}

function isCronField(field, i) {
  const [, first = 0, last = first, step = 1] = /^(?:\*|(\d+)(?:-(\d+))?)(?:\/(\d+))?$/.exec(field) ?? [0, NaN];
  return Number(first) <= Number(last) && Number(last) <= CRON_RANGES[i] && Number(step) > 0;
}

const RULES = {
  *Service({ metadata, spec: { template } }) {
    const { spec } = template;
    const mounted = spec.containers.flatMap(({ volumeMounts = [] }) => volumeMounts.map(({ name }) => name));
    yield ['the name is a DNS-1035 label', DNS_1035.test(metadata.name)];
    yield [
      'scale is set only on the template',
      !Object.keys(metadata.annotations ?? {}).some((key) => key.startsWith('autoscaling.')),
    ];
    yield* only('a revision', spec, REVISION_FIELDS);
    yield ['the token is not mounted explicitly', spec.automountServiceAccountToken !== true];
    yield ['the timeout is at most 600 s', Number.isInteger(spec.timeoutSeconds) && spec.timeoutSeconds <= 600];
    yield ['the response starts within the timeout', !(spec.responseStartTimeoutSeconds > spec.timeoutSeconds)];
    for (const volume of spec.volumes ?? []) {
      yield* only('a volume', volume, 'name secret configMap projected emptyDir');
      yield ['every volume is mounted', mounted.includes(volume.name)];
    }
    for (const one of spec.containers) yield* container(one);
  },

  *Broker({ spec }) {
    yield* only('a Broker', spec, 'config delivery');
    yield* delivery(spec.delivery);
  },

  *Trigger({ metadata, spec }) {
    yield ['the name fits a label value', metadata.name.length <= 63];
    yield* only('a Trigger', spec, 'broker filters subscriber delivery');
    for (const one of spec.filters ?? []) yield* filter(one);
    yield* destination(spec.subscriber);
    yield* delivery(spec.delivery);
  },

  *PingSource({ spec }) {
    const fields = spec.schedule.split(' ');
    yield* only('a PingSource', spec, 'schedule sink timezone ceOverrides');
    yield ['the schedule is cron with seconds', fields.length === 6 && fields.every(isCronField)];
    yield* destination(spec.sink);
  },

  *ApiServerSource({ metadata, spec }) {
    yield ['the name fits a label value', metadata.name.length <= 63];
    // `filters` needs a feature flag that is off by default.
    yield* only(
      'an ApiServerSource',
      spec,
      'mode resources serviceAccountName namespaceSelector sink owner ceOverrides',
    );
    yield ['the mode is known', ['Reference', 'Resource'].includes(spec.mode)];
    yield [
      'it has typed resources',
      spec.resources.length > 0 && spec.resources.every((one) => one.apiVersion && one.kind),
    ];
    for (const resource of spec.resources) yield* only('a resource', resource, 'apiVersion kind selector');
    yield* destination(spec.sink);
  },

  *ContainerSource({ spec }) {
    const { containers } = spec.template.spec;
    yield ['it has containers with images', containers.length > 0 && containers.every(({ image }) => image)];
    yield* destination(spec.sink);
  },
};

/** The names of the rules that an object breaks. */
export const brokenRules = (object) =>
  [...(RULES[object.kind]?.(object) ?? [])].flatMap(([rule, holds]) => (holds ? [] : rule));
