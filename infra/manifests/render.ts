import type { HubFunction } from '../../eventing/api/function.js';
import type { Fields } from '../../eventing/kube/fields.js';
import { Namespace } from '../../eventing/kube/kinds.js';
import { objectOf } from '../../eventing/kube/objects.js';
import type { KubeObject } from '../../eventing/kube/types.js';
import { UsageError } from '../../eventing/support/errors.js';
import { suggest } from '../../eventing/support/spelling.js';
import type { Setup } from '../settings/settings.js';
import { type KnativeOptions, onKnative } from './knative.js';
import { onKubernetes } from './kubernetes.js';
import { labelled, labelsFor, perFunction } from './labels.js';
import { monitoringOf, sharedMonitoring } from './monitoring/objects.js';
import { MONITORING_NAMESPACES, networkPolicy } from './network-policy.js';
import type { Layer, PlatformName } from './platform.js';
import { accountWith, permissionsOf } from './rbac.js';
import { settingsConfigMap } from './workload.js';

export interface ManifestOptions extends KnativeOptions {
  readonly platform?: PlatformName;
  /** The functions that only read. */
  readonly dryRun?: readonly string[];
  readonly replicas?: number;
  readonly networkPolicy?: boolean;
  /** The namespaces that the policy lets in, beside the platform's own. */
  readonly allowFrom?: readonly string[];
  /** Adds the objects of the Prometheus Operator, and a dashboard. */
  readonly monitoring?: boolean;
}

export interface Manifests {
  /** What runs: the namespace, and each function's account, settings and pods. */
  readonly infra: Layer;
  /** What feeds it on Knative: the Broker, each function's Triggers and tick, and the sources. */
  readonly eventing: Layer;
}

/**
 * Everything to deploy. An object either belongs to one function or is the same for every choice of functions,
 * so that sets can be applied side by side.
 */
export function renderManifests(setup: Setup, options: ManifestOptions): Manifests {
  const { namespace, dryRun = [], allowFrom = MONITORING_NAMESPACES, monitoring } = options;
  requireChosen(dryRun, setup);
  const platform = options.platform === 'kubernetes' ? onKubernetes(setup, options) : onKnative(setup, options);

  const workloads = perFunction(setup.functions, namespace, (fn) => {
    const mode = { dryRun: dryRun.includes(fn.name) };
    const permissions = [...permissionsOf(fn, mode), ...platform.permissionsFor(fn)];
    const settings = settingsConfigMap(fn, namespace, settingsFor(fn, setup));
    return [
      ...accountWith({ namespace, name: fn.name }, permissions, { replacing: permissionsOf(fn) }),
      settings,
      ...platform.run({ ...options, ...mode, fn, settings }),
      ...(monitoring ? monitoringOf(fn, namespace) : []),
    ];
  });
  const shared = labelled(labelsFor(namespace, 'shared'), [
    objectOf(Namespace, { name: namespace }),
    ...(options.networkPolicy ? [networkPolicy(namespace, [namespace, ...platform.senders, ...allowFrom])] : []),
    ...(monitoring ? sharedMonitoring(namespace, platform.portName) : []),
  ]);
  return { infra: { namespace: shared, ...workloads }, eventing: platform.eventing };
}

export function objectsIn({ infra, eventing }: Manifests): KubeObject[] {
  return [infra, eventing].flatMap((layer) => Object.values(layer).flat());
}

function settingsFor({ name }: HubFunction, { definitions, sections }: Setup): Fields {
  const section = sections[name] ?? {};
  const portable = definitions.find((definition) => definition.name === name)?.portable(section);
  return { [name]: portable ?? section, ...(sections.runtime ? { runtime: sections.runtime } : {}) };
}

function requireChosen(names: readonly string[], { definitions, functions }: Setup): void {
  const chosen = functions.map(({ name }) => name);
  const stray = names.find((name) => !chosen.includes(name));
  if (stray === undefined) return;
  const exists = definitions.some(({ name }) => name === stray);
  const advice = exists ? 'Add it to --only.' : suggest(stray, chosen);
  throw new UsageError(`--dry-run names ${stray}, which is not among the functions to deploy. ${advice}`);
}
