import { conditionOf, describe, type Plan, setConditions, warn, withEvent } from 'hubfn';
import { isDnsLabel, type Namespace } from 'hubfn/kinds';
import { ACCEPTED, isAmong, type ManagedCluster, NAME_REFUSED } from '../_ocm/cluster.js';
import { type AgentAccess, objectsOf } from './access.js';
import { isSharedRole, ROLE_PREFIX, wasMadeFor } from './roles.js';
import type { AcceptContext } from './settings.js';

/** On all that `hubfn manifests` makes, its namespace included. */
const PART_OF = 'app.kubernetes.io/part-of';

/** Why no cluster can have this name, if that is so. */
export function objectionTo(name: string): string | undefined {
  if (isSharedRole(name)) return `its role would overwrite the shared ClusterRole ${ROLE_PREFIX}${name}`;
  return isDnsLabel(name) ? undefined : 'that is not a valid name for its namespace';
}

/** It has been accepted before. A hub that has such a cluster under a reserved name keeps it. */
export function isEstablished(cluster: ManagedCluster): boolean {
  const accepted = conditionOf(cluster, ACCEPTED);
  return accepted !== undefined && accepted.reason !== NAME_REFUSED;
}

/** Why a new cluster cannot have the namespace of its name, if that is so. */
export function reservationOf(
  cluster: ManagedCluster,
  namespace: Namespace | undefined,
  { settings }: AcceptContext,
): string | undefined {
  if (isEstablished(cluster)) return undefined;
  const { name } = cluster.metadata;
  if (namespace?.metadata.labels?.[PART_OF] === 'hubfn') return "its agent would get rights in hubfn's own namespace";
  return isAmong(name, settings.reservedNames)
    ? 'its agent would get rights in a system namespace (see the reservedNames setting)'
    : undefined;
}

/** Why a new cluster cannot have the roles and bindings of its name, if that is so. */
export function collisionOf(cluster: ManagedCluster, access: AgentAccess): string | undefined {
  if (isEstablished(cluster)) return undefined;
  const foreign = objectsOf(access).find((object) => !wasMadeFor(cluster.metadata.name, object));
  return foreign && `it would overwrite ${describe(foreign)}, which was not made for a cluster`;
}

export function refuse(cluster: ManagedCluster, objection: string, now: Date): Plan {
  const message = `A cluster cannot be named ${cluster.metadata.name}: ${objection}. Register it under another name.`;
  const condition = { type: ACCEPTED, status: 'False', reason: NAME_REFUSED, message } as const;
  return [
    withEvent(setConditions(cluster, [condition], now, objection), { type: 'Warning', reason: condition.reason }),
    warn(message),
  ];
}
