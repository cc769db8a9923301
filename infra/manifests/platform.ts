import type { HubFunction } from '../../eventing/api/function.js';
import type { KubeObject } from '../../eventing/kube/types.js';
import type { Permission } from './rbac.js';
import type { Workload } from './workload.js';

export const PLATFORMS = ['knative', 'kubernetes'] as const;
export type PlatformName = (typeof PLATFORMS)[number];

/** Groups of objects by the name of their file, in the order in which to apply them. */
export type Layer = Readonly<Record<string, readonly KubeObject[]>>;

/** All that differs between the ways to run a function. Its account, settings and pod are the same on each. */
export interface Platform {
  /** What a function's account needs here, beyond what the function declares. */
  permissionsFor(fn: HubFunction): Permission[];
  /** What runs its pod. */
  run(workload: Workload): KubeObject[];
  /** What brings the functions their events and ticks. */
  readonly eventing: Layer;
  /** The namespaces from which those come. */
  readonly senders: readonly string[];
  /** The name of the port on which a pod serves its metrics. */
  readonly portName: string;
}
