import * as z from 'zod';
import { toYaml } from '../../../eventing/support/yaml.js';
import { MONITORING_NAMESPACES } from '../network-policy.js';
import { DEFAULT_REQUESTS, quantities } from '../pod.js';
import type { ManifestOptions } from '../render.js';

const amounts = z.strictObject({
  cpu: z.union([z.number().positive(), z.string().regex(/^\d+(\.\d+)?m?$/)]).optional(),
  // The heap's size is worked out from it.
  memory: z
    .string()
    .regex(/^[1-9]\d*[MG]i$/)
    .optional(),
});
const resources = z.strictObject({ requests: amounts.optional(), limits: amounts.optional() });
const labels = z.record(z.string(), z.string());
const toleration = z.strictObject({
  key: z.string().optional(),
  operator: z.enum(['Equal', 'Exists']).optional(),
  value: z.string().optional(),
  effect: z.enum(['NoSchedule', 'PreferNoSchedule', 'NoExecute']).optional(),
  tolerationSeconds: z.int().optional(),
});

/** A value's schema, what it is for, and its default. */
type Value = readonly [z.ZodType, string, unknown];

/** The chart's values, as `values.yaml` and as its schema. The flags that the chart was made with are the defaults. */
export function valuesOf(options: ManifestOptions, pods: readonly string[]): { yaml: string; schema: object } {
  const { image, pullSecret = [], nodeSelector = {}, toleration: tolerations = [], replicas = 1 } = options;
  const { networkPolicy = false, allowFrom = MONITORING_NAMESPACES, monitoring = false } = options;
  const plain = options.platform === 'kubernetes';
  const gate = (feature: string) => (plain ? '' : ` Knative must have kubernetes.podspec-${feature} enabled.`);
  const eachPod = <T>(value: T) => Object.fromEntries(pods.map((name) => [name, value]));

  const values: Record<string, Value> = {
    image: [z.string().regex(/^\S+$/), 'The image built from the Containerfile, with its tag or digest.', image],
    imagePullSecrets: [
      z.array(z.strictObject({ name: z.string().min(1) })),
      "Secrets in the release's namespace, such as [{name: pull-secret}].",
      pullSecret.map((name) => ({ name })),
    ],
    ...(plain && {
      replicas: [
        z.int().min(0),
        'Pods per function. With more than one, each function has a disruption budget.',
        replicas,
      ],
    }),
    resources: [
      resources,
      'For every pod. Give memory in Mi or Gi. Without a memory limit here, each has one that suits it.',
      { requests: quantities({ ...DEFAULT_REQUESTS, ...options.requests }), limits: quantities(options.limits ?? {}) },
    ],
    pods: [
      z.strictObject(eachPod(z.strictObject({ resources }))),
      "One pod's resources, over those above.",
      eachPod({ resources: {} }),
    ],
    nodeSelector: [labels, `For every pod.${gate('nodeselector')}`, nodeSelector],
    tolerations: [z.array(toleration), `For every pod.${gate('tolerations')}`, tolerations],
    networkPolicy: [
      z.strictObject({ enabled: z.boolean(), allowFrom: z.array(z.string().min(1)) }),
      `Lets only these namespaces${plain ? '' : ", Knative's"} and the release's reach the functions.`,
      { enabled: networkPolicy, allowFrom },
    ],
    monitoring: [
      z.strictObject({ enabled: z.boolean(), labels }),
      'A PodMonitor, alerts and a dashboard. The labels are for a Prometheus Operator that selects by them.',
      { enabled: monitoring, labels: {} },
    ],
  };
  const entries = Object.entries(values);
  const shape = Object.fromEntries(entries.map(([name, [schema, text]]) => [name, schema.describe(text)]));
  // Helm gives a chart that is another's dependency the values under `global`.
  const schema = z.strictObject({ ...shape, global: z.looseObject({}).optional() });
  return {
    yaml: entries.map(([name, [, text, value]]) => `\n# ${text}\n${toYaml({ [name]: value })}`).join(''),
    schema: z.toJSONSchema(schema, { target: 'draft-7' }),
  };
}
