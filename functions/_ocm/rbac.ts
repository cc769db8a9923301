import isEqual from 'fast-deep-equal';
import {
  create,
  describe,
  ensure,
  isDeleting,
  type KubeObject,
  patch,
  type Plan,
  remove,
  removeFinalizers,
  urgently,
  waitFor,
} from 'hubfn';
import { type PolicyRule, RBAC_GROUP, type RoleBinding, type Subject } from 'hubfn/kinds';

/** A role or a binding, of either scope. */
export type RbacObject = KubeObject & {
  readonly rules?: PolicyRule[] | null;
  readonly roleRef?: RoleBinding['roleRef'];
  readonly subjects?: Subject[] | null;
};

export function groupSubject(name: string): Subject {
  return { kind: 'Group', apiGroup: RBAC_GROUP, name };
}

export function clusterRoleRef(name: string): RoleBinding['roleRef'] {
  return { apiGroup: RBAC_GROUP, kind: 'ClusterRole', name };
}

/**
 * `ensure` for roles and bindings. Rules and subjects are compared by what they grant, so that their order starts no
 * fight with another controller. A repair that takes access away is urgent.
 */
export function ensureRbac(live: RbacObject | undefined, wanted: RbacObject, reason: string): Plan {
  if (!live) return [create(wanted, reason)];
  if (live.roleRef?.kind !== wanted.roleRef?.kind || live.roleRef?.name !== wanted.roleRef?.name) {
    return rebind(live, wanted);
  }

  const { excess, shortfall } = compareGrants(live, wanted);
  const lists = { rules: () => !excess && !shortfall, subjects: () => !excess && !shortfall };
  const grants = wanted.roleRef ? { subjects: wanted.subjects ?? [] } : { rules: wanted.rules };
  // One that a finalizer holds back from deletion is still in force.
  const repair = isDeleting(live)
    ? patch(live, grants, reason, { lists })
    : ensure(live, { ...wanted, ...grants }, reason, { lists });
  return excess ? urgently(repair) : [repair];
}

function rebind(live: RbacObject, wanted: RbacObject): Plan {
  const reason = `it must bind ${wanted.roleRef?.name ?? 'another role'}, and a roleRef cannot be edited`;
  const release = removeFinalizers(live, wanted.metadata.finalizers ?? [], reason);
  if (isDeleting(live)) return urgently(release, waitFor(`the old ${describe(live)} to go`));
  return urgently(release, remove(live, reason), create(wanted, reason));
}

function compareGrants(live: RbacObject, wanted: RbacObject): { excess: boolean; shortfall: boolean } {
  const identical = isEqual(live.rules, wanted.rules) && isEqual(live.subjects, wanted.subjects);
  if (identical) return { excess: false, shortfall: false };
  const [have, want] = [grantsOf(live), grantsOf(wanted)];
  return {
    excess: have.some((grant) => !want.includes(grant)),
    shortfall: want.some((grant) => !have.includes(grant)),
  };
}

function grantsOf({ rules, subjects }: RbacObject): string[] {
  return [
    ...(rules ?? []).flatMap(permissionsOf),
    ...(subjects ?? []).map(({ kind, namespace = '', name }) => `${kind} ${namespace} ${name}`),
  ];
}

function permissionsOf({ verbs, apiGroups, resources, resourceNames, nonResourceURLs }: PolicyRule): string[] {
  return [verbs, apiGroups, resources, resourceNames, nonResourceURLs].reduce<string[]>(
    (prefixes, part) => prefixes.flatMap((prefix) => (part?.length ? part : ['-']).map((item) => `${prefix} ${item}`)),
    [''],
  );
}
