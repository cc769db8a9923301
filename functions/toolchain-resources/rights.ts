import type { Grant } from 'hubfn';
import { ClusterRole, RBAC_GROUP, Role } from 'hubfn/kinds';
import { roleOf, type Template } from './kinds.js';

/** An account can grant what it holds. A role that is not in the templates is unknown, so it takes `bind`, by name. */
export function grantsFor(templates: readonly Template[]): Grant[] {
  return templates.flatMap(({ object }): Grant[] => {
    const { rules, roleRef } = object;
    const { namespace } = object.metadata;
    if (!roleRef || roleOf(object, templates)) return (rules ?? []).map((rule) => ({ ...rule, namespace }));
    const { plural } = roleRef.kind === Role.kind ? Role : ClusterRole;
    return [
      { apiGroups: [RBAC_GROUP], resources: [plural], resourceNames: [roleRef.name], verbs: ['bind'], namespace },
    ];
  });
}

const FAR_REACHING = [
  { what: 'impersonate users', apiGroup: '', resource: 'users', verb: 'impersonate' },
  { what: 'read every Secret', apiGroup: '', resource: 'secrets', verb: 'get' },
  { what: 'get a token for any account', apiGroup: '', resource: 'serviceaccounts/token', verb: 'create' },
  { what: 'grant any right', apiGroup: RBAC_GROUP, resource: 'clusterroles', verb: 'escalate' },
];

export function cautionsFor(side: string, templates: readonly Template[]): string[] {
  const rules = templates.flatMap(({ kind, object }) => (kind === ClusterRole ? (object.rules ?? []) : []));
  const covers = (listed: string[] | undefined, item: string) =>
    listed?.some((entry) => entry === item || entry === '*');
  const powers = FAR_REACHING.filter(({ apiGroup, resource, verb }) =>
    rules.some(
      (rule) =>
        !rule.resourceNames?.length &&
        covers(rule.apiGroups, apiGroup) &&
        covers(rule.resources, resource) &&
        covers(rule.verbs, verb),
    ),
  ).map(({ what }) => what);

  return [
    ...(powers.length > 0
      ? [`The ${side} role is close to full control of the cluster: it can ${powers.join(', ')}.`]
      : []),
    'Its account holds every right that the templates grant, and in order to prune may delete any ClusterRole or ClusterRoleBinding.',
  ];
}
