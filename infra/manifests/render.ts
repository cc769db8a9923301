import { UsageError } from '../../eventing/support/errors.js';
import type { HubFunction } from '../../eventing/api/function.js';
import { broker, type Destination } from '../../eventing/knative/broker.js';
import { sinkBinding } from '../../eventing/knative/sources.js';
import { pingSource } from '../../eventing/knative/ticks.js';
import { triggersOf } from '../../eventing/knative/triggers.js';
import type { Fields } from '../../eventing/kube/fields.js';
import { Namespace } from '../../eventing/kube/kinds.js';
import { objectOf } from '../../eventing/kube/objects.js';
import type { KubeObject } from '../../eventing/kube/types.js';
import { suggest } from '../../eventing/support/spelling.js';
import type { Setup } from '../settings/settings.js';
import { labelled, labelsFor } from './labels.js';
import { accountWith, permissionsOf } from './rbac.js';
import { serviceOf } from './service.js';
import { apiServerSourcesFor, watcherFor } from './sources.js';

export interface ManifestOptions {
  readonly image: string;
  readonly namespace: string;
  readonly source: 'apiserver' | 'watcher';
  /** The functions that only read. */
  readonly dryRun?: readonly string[];
  readonly brokerClass?: string;
  readonly deadLetterSink?: Destination;
}

/** Groups of objects by the name of their file, in the order in which to apply them. */
export type Layer = Readonly<Record<string, readonly KubeObject[]>>;

export interface Manifests {
  /** What runs: the namespace, and each function's account, settings and Service. */
  readonly infra: Layer;
  /** What feeds it: the Broker, each function's Triggers and tick, and the sources. */
  readonly eventing: Layer;
}

// A sweep that passes its deadline still finishes the keys in progress. The Broker gives up before the Service does.
const [TICK_MARGIN_SECONDS, SERVICE_MARGIN_SECONDS] = [45, 60];
const LONGEST_KNATIVE_REQUEST_SECONDS = 600;

/**
 * Everything to deploy. An object either belongs to one function or is the same for every choice of functions,
 * so that sets can be applied side by side.
 */
export function renderManifests(setup: Setup, options: ManifestOptions): Manifests {
  const { functions } = setup;
  const { namespace, image, source, dryRun = [], brokerClass, deadLetterSink } = options;
  requireChosen(dryRun, setup);
  const deadline = sweepDeadlineOf(setup);

  const shared = (object: KubeObject) => labelled(labelsFor(namespace, 'shared'), [object]);
  const perFunction = (objectsOf: (fn: HubFunction) => KubeObject[]): Layer =>
    Object.fromEntries(
      functions.map((fn) => [fn.name, labelled(labelsFor(namespace, 'function', fn.name), objectsOf(fn))]),
    );

  const workloads = perFunction((fn) => {
    const mode = { dryRun: dryRun.includes(fn.name) };
    const timeoutSeconds = deadline + SERVICE_MARGIN_SECONDS;
    return [
      ...accountWith({ namespace, name: fn.name }, permissionsOf(fn, mode), { replacing: permissionsOf(fn) }),
      ...serviceOf(fn, { ...mode, namespace, image, timeoutSeconds, settings: settingsFor(fn, setup) }),
    ];
  });
  const routes = perFunction((fn) => [
    ...triggersOf(fn, { namespace, deadLetterSink, tickTimeoutSeconds: deadline + TICK_MARGIN_SECONDS }),
    pingSource(fn, namespace),
    ...(fn.emits.length > 0 && !setup.runtime.sink ? [sinkBinding({ namespace, name: fn.name })] : []),
  ]);
  const sources =
    source === 'watcher' ? watcherFor(functions, namespace, image) : apiServerSourcesFor(functions, namespace);

  return {
    infra: { namespace: shared(objectOf(Namespace, { name: namespace })), ...workloads },
    eventing: { broker: shared(broker(namespace, brokerClass)), ...routes, sources },
  };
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

function sweepDeadlineOf({ runtime: { sweepDeadlineSeconds } }: Setup): number {
  const longest = LONGEST_KNATIVE_REQUEST_SECONDS - SERVICE_MARGIN_SECONDS;
  if (sweepDeadlineSeconds <= longest) return Math.ceil(sweepDeadlineSeconds);
  throw new UsageError(
    `runtime.sweepDeadlineSeconds is ${sweepDeadlineSeconds}, but Knative ends a request after ` +
      `${LONGEST_KNATIVE_REQUEST_SECONDS} s. Set it to ${longest} or less: a retry continues a sweep that was cut short.`,
  );
}
