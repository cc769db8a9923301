import * as z from 'zod';
import { EVENT_VERBS, type Watched } from '../api/declaration.js';
import { asError } from '../support/errors.js';
import { formatPath } from '../kube/fields.js';
import { ConfigMap } from '../kube/kinds.js';
import { describe, objectOf } from '../kube/objects.js';
import { defineKind } from '../kube/schema.js';
import type { KubeObject, Reader } from '../kube/types.js';
import { fromStored, toStored } from '../knative/stored-selector.js';
import { hasLabel } from '../kube/selector.js';

/**
 * What one function wants from the watcher. Each is deployed as a ConfigMap of its own, so that one watcher serves
 * functions that were deployed apart, and nothing shared has to list them.
 */
export interface Subscription {
  readonly name: string;
  readonly watches: readonly Watched[];
}

const FUNCTION_LABEL = 'hubfn/watches-of';
const KEY = 'watches.json';

const OPERATORS = ['In', 'NotIn', 'Exists', 'DoesNotExist'] as const;
const text = z.string().min(1);
const watchesSchema = z.array(
  z.object({
    kind: z.object({ apiVersion: text, kind: text, plural: text, namespaced: z.boolean() }),
    scope: z
      .object({
        namespace: text,
        name: text,
        namePrefix: z.string(),
        nameSuffix: z.string(),
        nameContains: z.string(),
        labels: z.record(text, z.union([z.string(), z.literal(true)])),
        expressions: z.array(
          z.object({ key: text, operator: z.enum(OPERATORS), values: z.array(z.string()).nullish() }),
        ),
      })
      .partial(),
    verbs: z.array(z.enum(EVENT_VERBS)),
    fields: z.array(text).readonly().optional(),
    skipsOwnWrites: z.literal(true).optional(),
  }),
);

export function subscriptionConfigMap({ name, watches }: Subscription, namespace: string): KubeObject {
  const metadata = { namespace, name: `${name}-watches`, labels: { [FUNCTION_LABEL]: name } };
  const stored = watches.map((watch) => ({ ...watch, scope: { ...watch.scope, ...toStored(watch.scope.selector) } }));
  return objectOf(ConfigMap, metadata, { data: { [KEY]: JSON.stringify(watchesSchema.parse(stored), null, 2) } });
}

/** The subscriptions deployed in a namespace. One that cannot be understood is reported and left out. */
export async function readSubscriptions(
  kube: Reader,
  namespace: string,
  complain: (message: string) => void,
): Promise<Subscription[]> {
  const configMaps = await kube.list(ConfigMap, { namespace, selector: hasLabel(FUNCTION_LABEL) });
  return configMaps.flatMap((configMap) => {
    try {
      const watches = watchesSchema.parse(JSON.parse(configMap.data?.[KEY] ?? ''));
      const name = configMap.metadata.labels?.[FUNCTION_LABEL] ?? '';
      return { name, watches: watches.map(watchedOf) };
    } catch (error) {
      const [issue] = error instanceof z.ZodError ? error.issues : [];
      const fault = issue ? `${formatPath(issue.path)}: ${issue.message}` : asError(error).message;
      complain(`${describe(configMap)} is ignored: ${KEY}: ${fault}. Apply the function's manifests again.`);
      return [];
    }
  });
}

function watchedOf({
  kind,
  scope: { labels, expressions, ...names },
  ...rest
}: z.infer<typeof watchesSchema>[number]): Watched {
  const selector = fromStored({ labels, expressions });
  return { ...rest, kind: defineKind(kind), scope: { ...names, ...(selector && { selector }) } };
}
