import { hash } from 'node:crypto';
import { objectId } from '../kube/objects.js';
import type { KubeObject } from '../kube/types.js';
import { refuseUnknown } from '../support/options.js';
import type { Emit } from './plan.js';

export interface EmitOptions {
  /** One of the declaration's `emits`, such as `com.example.cluster.joined`. */
  readonly type: string;
  /** By default the object's name, after its namespace if it has one. */
  readonly subject?: string;
  /** Sent as JSON. */
  readonly data?: unknown;
  /** What tells this event from others of its type about this object, such as a transition's time. By default `data`. */
  readonly occurrence?: unknown;
}

/**
 * Sends a CloudEvent about an object, at least once, when the changes before it have been made. A repeat has the same id.
 *
 * Follow it with `andThen` and a change that records it, such as an annotation. The event is sent only while that
 * change is still to be made, so a plan can state both unconditionally.
 */
export function emit(about: KubeObject, options: EmitOptions, reason: string): Emit {
  refuseUnknown(options, ['type', 'subject', 'data', 'occurrence'], 'emit');
  const { namespace, name, uid } = about.metadata;
  const { type, subject = namespace ? `${namespace}/${name}` : name, data, occurrence = data } = options;
  const identity = JSON.stringify([objectId(about, about.metadata), uid, type, subject, occurrence]);
  const id = hash('sha256', identity).slice(0, 32);
  return { type: 'emit', event: { id, type, subject, ...(data !== undefined && { data }) }, reason };
}
