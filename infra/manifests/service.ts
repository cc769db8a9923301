import type { HubFunction } from '../../eventing/api/function.js';
import { fingerprint } from '../../eventing/knative/fingerprint.js';
import { Service } from '../../eventing/knative/kinds.js';
import type { Fields } from '../../eventing/kube/fields.js';
import { ConfigMap } from '../../eventing/kube/kinds.js';
import { objectOf } from '../../eventing/kube/objects.js';
import type { KubeObject } from '../../eventing/kube/types.js';
import { toYaml } from '../../eventing/support/yaml.js';
import { containerFor } from './container.js';

export interface ServiceOptions {
  readonly namespace: string;
  readonly image: string;
  readonly dryRun: boolean;
  readonly timeoutSeconds: number;
  /** The sections of the settings file that concern this function. */
  readonly settings: Fields;
}

export const DRY_RUN_FLAG = '--dry-run';
export const SETTINGS_FILE = 'settings.yaml';
const SETTINGS_FOLDER = '/etc/hubfn';

// Knative scales to zero after about this long without a request.
const IDLE_SECONDS = 90;

/** A function's settings and its Knative Service, which runs under the account of the same name. */
export function serviceOf(fn: HubFunction, options: ServiceOptions): KubeObject[] {
  const { namespace, image, dryRun, timeoutSeconds } = options;
  const settings = settingsOf(fn, options);
  const args = ['--config', `${SETTINGS_FOLDER}/${SETTINGS_FILE}`, ...(dryRun ? [DRY_RUN_FLAG] : [])];
  const container = {
    ...containerFor({ image, bundle: fn.name, args, memoryLimitMiB: memoryLimitOf(fn) }),
    // Without a period, Knative probes as fast as it can, which shortens a cold start.
    readinessProbe: { httpGet: { path: '/readyz' } },
    livenessProbe: { httpGet: { path: '/healthz' }, periodSeconds: 20, timeoutSeconds: 10, failureThreshold: 6 },
    volumeMounts: [{ name: 'settings', mountPath: SETTINGS_FOLDER, readOnly: true }],
  };
  const annotations = {
    // A new pod knows none of its hosts' answers, and would call them for every key.
    'autoscaling.knative.dev/min-scale': fn.tickSeconds < IDLE_SECONDS || fn.hosts.length > 0 ? '1' : '0',
    // A second pod would be safe, but events collapse and fights are noticed only within one process.
    'autoscaling.knative.dev/max-scale': '1',
    'prometheus.io/scrape': 'true',
    'prometheus.io/port': '8080',
  };
  const spec = {
    serviceAccountName: fn.name,
    enableServiceLinks: false,
    timeoutSeconds,
    responseStartTimeoutSeconds: timeoutSeconds,
    containers: [container],
    volumes: [{ name: 'settings', configMap: { name: settings.metadata.name } }],
  };
  const metadata = { namespace, name: fn.name, labels: { 'networking.knative.dev/visibility': 'cluster-local' } };
  return [settings, objectOf(Service, metadata, { spec: { template: { metadata: { annotations }, spec } } })];
}

// Named by its content, so that a changed setting rolls a revision and the old revision keeps its own.
function settingsOf({ name }: HubFunction, { namespace, settings }: ServiceOptions): KubeObject {
  const data = { [SETTINGS_FILE]: toYaml(settings) };
  return objectOf(ConfigMap, { namespace, name: `${name}-settings-${fingerprint(data)}` }, { immutable: true, data });
}

// A sweep holds all that it lists. What lies in the clusters' namespaces is many times as numerous as the clusters.
function memoryLimitOf({ access }: HubFunction): number {
  const listsFleetContents = access.some(
    ({ kind, verbs, scope, metadataOnly }) =>
      kind.namespaced && verbs.includes('list') && !metadataOnly && !scope.namespace && !scope.name,
  );
  return listsFleetContents ? 2048 : 512;
}
