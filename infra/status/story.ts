import { ApiError } from '../../eventing/kube/errors.js';
import { valueAt } from '../../eventing/kube/fields.js';
import { KubeEvent } from '../../eventing/kube/kinds.js';
import { conditionOf, describe, isDeleting } from '../../eventing/kube/objects.js';
import { timestamp } from '../../eventing/kube/time.js';
import type { Condition, KubeObject, Reader } from '../../eventing/kube/types.js';
import { CLUSTER_EVENTS_NAMESPACE } from '../../eventing/telemetry/event-recorder.js';
import { ADDON_AVAILABLE, type ManagedClusterAddOn } from '../../functions/_ocm/addon.js';
import { addonFault } from '../../functions/_ocm/addon-health.js';
import { ManagedCluster } from '../../functions/_ocm/cluster.js';
import { type ClusterState, stateOf } from '../../functions/_ocm/cluster-state.js';
import { heartbeatOf } from '../../functions/cluster-lease/heartbeat.js';
import { concernsOf } from './clusters.js';
import { type Concern, known, worstFirst } from './concern.js';
import type { ClusterObjects, HubState } from './hub.js';
import { gapsIn, heldRollout } from './status.js';

export interface Moment {
  readonly time: string;
  readonly what: string;
}

/** One cluster: how it is, and how it came to be so. `-o json` prints it as it is. */
export interface Story {
  readonly now: string;
  readonly name: string;
  readonly state: ClusterState | 'gone';
  readonly kubernetes?: string;
  readonly addons: readonly { readonly name: string; readonly health: string }[];
  readonly rollouts: readonly {
    readonly function: string;
    readonly cause: string;
    readonly state: string;
    readonly wave: number;
    readonly reached: boolean;
  }[];
  /** Oldest first. */
  readonly history: readonly Moment[];
  readonly concerns: readonly Concern[];
}

const MOST_EVENTS = 10;

export function storyOf(objects: ClusterObjects, hub: HubState, events: readonly Moment[], now: Date): Story {
  const { name, cluster, addons } = objects;
  const rollouts = hub.rollouts.filter(({ waves }) => waves.some((wave) => wave.includes(name)));
  return {
    now: timestamp(now),
    name,
    state: cluster ? stateOf(cluster) : 'gone',
    kubernetes: cluster?.status?.version?.kubernetes,
    addons: addons.map((addon) => ({ name: addon.metadata.name, health: healthOf(addon) })),
    rollouts: rollouts.map(({ function: fn, cause, state, waves, wave: opened }) => {
      const wave = waves.findIndex((names) => names.includes(name)) + 1;
      return { function: fn, cause, state, wave, reached: wave <= opened };
    }),
    history: inOrder([...historyOf(objects), ...events]),
    concerns: worstFirst([...concernsOf(objects, now), ...rollouts.flatMap(heldRollout), ...gapsIn(hub)]),
  };
}

function healthOf(addon: ManagedClusterAddOn): string {
  if (isDeleting(addon)) return 'leaving';
  if (addonFault(addon)) return 'unhealthy';
  return conditionOf(addon, ADDON_AVAILABLE)?.status === 'True' ? 'available' : 'unknown';
}

function historyOf({ cluster, lease, addons, requests, remains }: ClusterObjects): Moment[] {
  const heartbeat = cluster && lease && heartbeatOf(cluster, lease);
  const turns = (of: string, conditions: readonly Condition[] | null | undefined) =>
    (conditions ?? []).flatMap(({ type, status, message, reason, lastTransitionTime }) =>
      at(lastTransitionTime, `${of}${type} is ${status}${(message ?? reason) ? `: ${message ?? reason ?? ''}` : ''}`),
    );
  return [
    ...at(cluster?.metadata.creationTimestamp, 'registered'),
    ...requests.flatMap(({ metadata, status }) => [
      ...at(metadata.creationTimestamp, `asked for a certificate, in ${metadata.name}`),
      ...turns(`request ${metadata.name}: `, status?.conditions),
    ]),
    ...turns('', cluster?.status?.conditions),
    ...(cluster?.spec?.taints ?? []).flatMap(({ key, timeAdded }) => at(timeAdded, `tainted ${key}`)),
    ...addons.flatMap((addon) => turns(`add-on ${addon.metadata.name}: `, [addonFault(addon) ?? []].flat())),
    ...(heartbeat?.renewed ? at(heartbeat.renewedAt, 'its agent last renewed its lease') : []),
    ...at(cluster?.metadata.deletionTimestamp, 'its detach began'),
    ...[...addons, ...remains].flatMap((one) => at(one.metadata.deletionTimestamp, `${describe(one)} began to go`)),
  ];
}

/** The latest Kubernetes Events about a cluster and what is in its namespace. They add colour, and may be closed to us. */
export async function eventsAbout(kube: Reader, name: string): Promise<Moment[]> {
  const text = (event: KubeObject, ...path: string[]) => {
    const value = valueAt(event, path);
    return typeof value === 'string' ? value : undefined;
  };
  const isAboutIt = (event: KubeObject) =>
    text(event, 'involvedObject', 'kind') === ManagedCluster.kind && text(event, 'involvedObject', 'name') === name;
  const events = await Promise.all([
    kube.list(KubeEvent, { namespace: CLUSTER_EVENTS_NAMESPACE, trim: (one) => (isAboutIt(one) ? one : undefined) }),
    name === CLUSTER_EVENTS_NAMESPACE ? [] : kube.list(KubeEvent, { namespace: name }),
  ]).catch((error: unknown) => {
    if (error instanceof ApiError && error.status === 403) return [];
    throw error;
  });
  const moments = events.flat().flatMap((event) => {
    const time = text(event, 'lastTimestamp') ?? text(event, 'eventTime') ?? event.metadata.creationTimestamp;
    return at(time, `Event ${text(event, 'reason') ?? ''}: ${text(event, 'message') ?? ''}`);
  });
  return inOrder(moments).slice(-MOST_EVENTS);
}

function at(when: Date | string | null | undefined, what: string): Moment[] {
  const time = known(when);
  return time ? [{ time, what }] : [];
}

function inOrder(moments: readonly Moment[]): Moment[] {
  return moments.toSorted((a, b) => Date.parse(a.time) - Date.parse(b.time));
}
