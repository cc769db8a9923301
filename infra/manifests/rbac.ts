import { type Access, type AccessVerb, isRead, type Watched } from '../../eventing/api/declaration.js';
import type { HubFunction } from '../../eventing/api/function.js';
import type { Feed } from '../../eventing/knative/sources.js';
import {
  ClusterRole,
  ClusterRoleBinding,
  KubeEvent,
  type PolicyRule,
  RBAC_GROUP,
  Role,
  RoleBinding,
  ServiceAccount,
} from '../../eventing/kube/kinds.js';
import { groupOf, objectOf } from '../../eventing/kube/objects.js';
import type { Kind, KubeObject, ObjectName, Scope } from '../../eventing/kube/types.js';

/** A rule, and the one namespace that it holds in. Without a namespace it holds everywhere. */
export interface Permission {
  readonly namespace?: string;
  readonly rule: PolicyRule;
}

export type Account = Required<ObjectName>;

export interface RoleOptions {
  /** Sets these roles apart from others of the same account. */
  readonly purpose?: string;
  /** What the account may hold now. Its roles are emptied, since `kubectl apply` leaves alone what it is not given. */
  readonly replacing?: readonly Permission[];
}

/** Everything that a function's account needs, from its declaration. A dry run only reads. */
export function permissionsOf(fn: HubFunction, { dryRun = false } = {}): Permission[] {
  const allowed = (verb: AccessVerb) => !dryRun || isRead(verb);
  const declared = fn.access.flatMap((access) =>
    access.verbs.filter(allowed).map((verb) => permissionFor(access, verb)),
  );
  if (dryRun) return declared;
  const granted = fn.grants.map(({ namespace, ...rule }) => ({ namespace, rule }));
  return [...declared, { rule: ruleFor(KubeEvent, ['create']) }, ...granted];
}

function permissionFor({ kind, scope }: Access, accessVerb: AccessVerb): Permission {
  const [verb = accessVerb, subresource] = accessVerb.split('/');
  // Sweeps keep a list up to date with a watch.
  const verbs = verb === 'list' ? ['list', 'watch'] : [verb];
  // RBAC cannot narrow a create by name.
  const name = verb === 'create' ? undefined : scope.name;
  return { namespace: namespaceOf(kind, scope), rule: ruleFor(kind, verbs, { name, subresource }) };
}

function namespaceOf(kind: Kind, scope: Scope): string | undefined {
  return kind.namespaced ? scope.namespace : undefined;
}

export function ruleFor(kind: Kind, verbs: string[], only: { name?: string; subresource?: string } = {}): PolicyRule {
  return {
    apiGroups: [groupOf(kind)],
    resources: [only.subresource ? `${kind.plural}/${only.subresource}` : kind.plural],
    ...(only.name && { resourceNames: [only.name] }),
    verbs,
  };
}

/** What the watcher needs for one watch. With a name it reads by field selector, which RBAC can narrow to that name. */
export function permissionToWatch({ kind, scope }: Watched): Permission {
  return { namespace: namespaceOf(kind, scope), rule: ruleFor(kind, ['list', 'watch'], { name: scope.name }) };
}

/** What an ApiServerSource needs. Before 1.19, Knative insists on `get` too. */
export function permissionToFeed({ kind, namespace }: Feed): Permission {
  return { namespace, rule: ruleFor(kind, ['get', 'list', 'watch']) };
}

/** A ServiceAccount with the roles and bindings that give it these permissions and no others. */
export function accountWith(account: Account, permissions: readonly Permission[], options?: RoleOptions): KubeObject[] {
  return [objectOf(ServiceAccount, account), ...rolesFor(account, permissions, options)];
}

/** One role and binding for each namespace that the permissions name, and one for those that hold everywhere. */
export function rolesFor(
  account: Account,
  permissions: readonly Permission[],
  { purpose, replacing = [] }: RoleOptions = {},
): KubeObject[] {
  // Names hold the account's namespace, so that two installations keep apart.
  const name = [account.namespace, account.name, purpose ?? []].flat().join(':');
  const subjects = [{ kind: ServiceAccount.kind, ...account }];
  return [...new Set([...replacing, ...permissions].map(({ namespace }) => namespace))].flatMap((namespace) => {
    const [role, binding] = namespace ? [Role, RoleBinding] : [ClusterRole, ClusterRoleBinding];
    const metadata = namespace ? { namespace, name } : { name };
    const rules = merged(
      permissions.filter((permission) => permission.namespace === namespace).map(({ rule }) => rule),
    );
    return [
      objectOf(role, metadata, { rules }),
      objectOf(binding, metadata, { roleRef: { apiGroup: RBAC_GROUP, kind: role.kind, name }, subjects }),
    ];
  });
}

function merged(rules: readonly PolicyRule[]): PolicyRule[] {
  const byTarget = new Map<string, PolicyRule>();
  for (const rule of rules) {
    const target = JSON.stringify([rule.apiGroups, rule.resources, rule.resourceNames, rule.nonResourceURLs]);
    byTarget.set(target, { ...rule, verbs: [...new Set([...(byTarget.get(target)?.verbs ?? []), ...rule.verbs])] });
  }
  return [...byTarget.values()];
}
