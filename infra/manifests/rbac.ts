import type { Access, AccessVerb } from '../../eventing/declaration.js';
import type { HubFunction } from '../../eventing/function.js';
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
import type { Kind, KubeObject } from '../../eventing/kube/types.js';

/** A rule, and the one namespace that it holds in. Without a namespace it holds everywhere. */
export interface Permission {
  readonly namespace?: string;
  readonly rule: PolicyRule;
}

/** Everything that a function's account needs, from its declaration. A dry run only reads. */
export function permissionsOf(fn: HubFunction, { dryRun = false } = {}): Permission[] {
  const allowed = (verb: AccessVerb) => !dryRun || verb === 'get' || verb === 'list';
  const declared = fn.access.flatMap((access) =>
    access.verbs.filter(allowed).map((verb) => permissionFor(access, verb)),
  );
  if (dryRun) return declared;
  return [...declared, { rule: ruleFor(KubeEvent, ['create']) }, ...fn.grants.map((rule) => ({ rule }))];
}

function permissionFor({ kind, scope }: Access, accessVerb: AccessVerb): Permission {
  const [verb = accessVerb, subresource] = accessVerb.split('/');
  // RBAC cannot narrow a create by name.
  const name = verb === 'create' ? undefined : scope.name;
  return { namespace: scope.namespace, rule: ruleFor(kind, [verb], { name, subresource }) };
}

export function ruleFor(kind: Kind, verbs: string[], only: { name?: string; subresource?: string } = {}): PolicyRule {
  return {
    apiGroups: [groupOf(kind)],
    resources: [only.subresource ? `${kind.plural}/${only.subresource}` : kind.plural],
    ...(only.name && { resourceNames: [only.name] }),
    verbs,
  };
}

/** A ServiceAccount with the roles and bindings that give it these permissions and no others. */
export function accountWith(
  account: { namespace: string; name: string },
  permissions: readonly Permission[],
): KubeObject[] {
  // Cluster-wide names hold the namespace, so that two installations keep apart.
  const name = `${account.namespace}:${account.name}`;
  const subjects = [{ kind: ServiceAccount.kind, ...account }];
  const rbac = [...new Set(permissions.map(({ namespace }) => namespace))].flatMap((namespace) => {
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
  return [objectOf(ServiceAccount, account), ...rbac];
}

function merged(rules: readonly PolicyRule[]): PolicyRule[] {
  const byTarget = new Map<string, PolicyRule>();
  for (const rule of rules) {
    const target = JSON.stringify([rule.apiGroups, rule.resources, rule.resourceNames, rule.nonResourceURLs]);
    byTarget.set(target, { ...rule, verbs: [...new Set([...(byTarget.get(target)?.verbs ?? []), ...rule.verbs])] });
  }
  return [...byTarget.values()];
}
