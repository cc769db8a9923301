import type { HubFunction } from '../../eventing/api/function.js';
import { fingerprint } from '../../eventing/knative/fingerprint.js';
import type { Fields } from '../../eventing/kube/fields.js';
import { ConfigMap } from '../../eventing/kube/kinds.js';
import { objectOf } from '../../eventing/kube/objects.js';
import type { KubeObject } from '../../eventing/kube/types.js';
import { toYaml } from '../../eventing/support/yaml.js';
import { labelsFor } from './labels.js';
import { podFor, type PodOptions } from './pod.js';

/** One function as it is to be deployed, on either platform. */
export interface Workload extends PodOptions {
  readonly fn: HubFunction;
  readonly namespace: string;
  readonly dryRun: boolean;
  readonly settings: KubeObject;
}

/** What a platform adds to a function's pod. */
export interface Additions {
  readonly args?: readonly string[];
  readonly container: Fields;
  readonly annotations?: Readonly<Record<string, string>>;
  readonly spec: Fields;
}

export const PORT = 8080;
export const DRY_RUN_FLAG = '--dry-run';
export const SETTINGS_FILE = 'settings.yaml';
const SETTINGS_FOLDER = '/etc/hubfn';

/** A sweep of a large fleet keeps the process busy for seconds at a time. */
export const LIVENESS = { periodSeconds: 20, timeoutSeconds: 10, failureThreshold: 6 } as const;

/** Named by its content, so that a changed setting rolls the pods and the old ones keep their own. */
export function settingsConfigMap({ name }: HubFunction, namespace: string, settings: Fields): KubeObject {
  const data = { [SETTINGS_FILE]: toYaml(settings) };
  return objectOf(ConfigMap, { namespace, name: `${name}-settings-${fingerprint(data)}` }, { immutable: true, data });
}

/** A function's pod, which runs under the account of the same name. */
export function podTemplateOf(workload: Workload, additions: Additions): Fields {
  const { fn, namespace, dryRun, settings } = workload;
  const args = ['--config', `${SETTINGS_FOLDER}/${SETTINGS_FILE}`, ...(additions.args ?? [])];
  const program = {
    account: fn.name,
    bundle: fn.name,
    args: dryRun ? [...args, DRY_RUN_FLAG] : args,
    memoryLimitMiB: memoryLimitOf(fn),
    container: {
      ...additions.container,
      volumeMounts: [{ name: 'settings', mountPath: SETTINGS_FOLDER, readOnly: true }],
    },
  };
  const annotations = { ...additions.annotations, 'prometheus.io/scrape': 'true', 'prometheus.io/port': `${PORT}` };
  const volumes = [{ name: 'settings', configMap: { name: settings.metadata.name } }];
  return {
    metadata: { labels: labelsFor(namespace, 'function', fn.name), annotations },
    spec: { ...additions.spec, ...podFor(program, workload), volumes },
  };
}

// A sweep holds all that it lists. What lies in the clusters' namespaces is many times as numerous as the clusters.
function memoryLimitOf({ access }: HubFunction): number {
  const listsFleetContents = access.some(
    ({ kind, verbs, scope, metadataOnly }) =>
      kind.namespaced && verbs.includes('list') && !metadataOnly && !scope.namespace && !scope.name,
  );
  return listsFleetContents ? 2048 : 512;
}
