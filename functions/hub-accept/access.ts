import {
  hasFinalizer,
  ifInstalled,
  isDeleting,
  type Plan,
  type Reader,
  remove,
  removeFinalizers,
  urgently,
  waitFor,
} from 'hubfn';
import { ClusterRole, ClusterRoleBinding, RoleBinding } from 'hubfn/kinds';
import type { RbacObject } from '../_ocm/rbac.js';
import { ManifestWork, WORK_CLEANUP_FINALIZER } from '../_ocm/work.js';
import { ROLE_PREFIX, roleBindingName, type SharedRole, wasMadeFor } from './roles.js';

/** The access that a cluster's agent has now. */
export interface AgentAccess {
  readonly role?: RbacObject;
  readonly binding?: RbacObject;
  readonly registration?: RbacObject;
  readonly work?: RbacObject;
}

export async function readAccess(kube: Reader, cluster: string): Promise<AgentAccess> {
  const [role, binding, bindings] = await Promise.all([
    kube.get(ClusterRole, { name: ROLE_PREFIX + cluster }),
    kube.get(ClusterRoleBinding, { name: ROLE_PREFIX + cluster }),
    kube.list(RoleBinding, { namespace: cluster }),
  ]);
  const bindingTo = (shared: SharedRole) =>
    bindings.find(({ metadata }) => metadata.name === roleBindingName(cluster, shared));
  return { role, binding, registration: bindingTo('registration'), work: bindingTo('work') };
}

export function objectsOf({ binding, role, registration, work }: AgentAccess): RbacObject[] {
  return [binding, role, registration, work].filter((object) => object !== undefined);
}

export function revokeAll(cluster: string, access: AgentAccess, reason: string): Plan {
  return urgently(
    objectsOf(access).map((object) => (wasMadeFor(cluster, object) ? remove(object, reason) : undefined)),
  );
}

/** The work binding outlasts its own deletion while works remain, because the agent needs it to clean them up. */
export async function releaseWorkBinding(kube: Reader, { work }: AgentAccess): Promise<Plan> {
  if (!work || !isDeleting(work) || !hasFinalizer(work, WORK_CLEANUP_FINALIZER)) return [];
  const works = await ifInstalled(kube.list(ManifestWork, { namespace: work.metadata.namespace }), []);
  if (works.length > 0) return [waitFor('the ManifestWorks to go before releasing the work binding')];
  return urgently(removeFinalizers(work, [WORK_CLEANUP_FINALIZER], 'no ManifestWork needs it any more'));
}
