import { KNATIVE_KINDS } from '../../eventing/knative/kinds.js';
import { Deployment } from '../../eventing/kube/deployment.js';
import { ClusterRole, ClusterRoleBinding, ConfigMap, ServiceAccount } from '../../eventing/kube/kinds.js';
import type { LiveClient } from '../../eventing/kube/client/live-client.js';
import { NetworkPolicy } from '../manifests/kinds.js';
import {
  type Account,
  type Permission,
  permissionsOf,
  permissionToFeed,
  permissionToWatch,
  ruleFor,
} from '../manifests/rbac.js';
import { accountNameOf, permissionToReadSubscriptions, WATCHER } from '../manifests/sources.js';
import { attempt, fail, type Finding, ok, some, warn } from './finding.js';
import type { DeployedFunction, Installation } from './installation.js';
import { APPLY_AGAIN } from './readiness.js';

/** One thing that a rule allows, as an access review asks about it. */
interface Action {
  readonly verb: string;
  readonly group: string;
  readonly resource: string;
  readonly subresource?: string;
  readonly name?: string;
  readonly namespace?: string;
}

/** Whether whoever runs doctor could apply the manifests. */
export function checkOwnRights(client: LiveClient, namespace: string, plain: boolean): Promise<Finding[]> {
  const permissions = [
    ...[...(plain ? [Deployment, NetworkPolicy] : KNATIVE_KINDS), ServiceAccount, ConfigMap].map((kind) => ({
      namespace,
      rule: ruleFor(kind, ['create']),
    })),
    { rule: ruleFor(ClusterRole, ['create', 'escalate', 'bind']) },
    { rule: ruleFor(ClusterRoleBinding, ['create']) },
  ];
  return attempt('your own rights', async () => {
    const { refused } = await review(client, permissions);
    if (refused.length === 0) return ok('you may apply the manifests');
    return warn(`you may not ${some(refused)}`, 'Have a cluster administrator apply the manifests.');
  });
}

/** Whether a function's account, and those of its sources, can do their jobs. */
export function checkAccounts(
  client: LiveClient,
  installation: Installation,
  { fn, dryRun, subscribed, deployment }: DeployedFunction,
): Promise<Finding[]> {
  const { namespace } = installation;
  const feeds = new Map(fn.watches.flatMap((watch) => installation.feedOf(watch) ?? []).map((f) => [f.name, f]));
  const sources = subscribed
    ? [{ name: WATCHER, needs: [permissionToReadSubscriptions(namespace), ...fn.watches.map(permissionToWatch)] }]
    : [...feeds.values()].map((feed) => ({ name: accountNameOf(feed), needs: [permissionToFeed(feed)] }));
  const watcher = deployment ? [{ name: fn.name, needs: fn.watches.map(permissionToWatch) }] : sources;
  const accounts = [{ name: fn.name, needs: permissionsOf(fn, { dryRun }) }, ...watcher];

  return attempt(`${fn.name}: its accounts`, async () => {
    const problems: Finding[] = [];
    for (const { name, needs } of accounts) {
      const { refused } = await review(client, needs, { namespace, name });
      if (refused.length > 0) problems.push(fail(`${fn.name}: account ${name} may not ${some(refused)}`, APPLY_AGAIN));
    }
    if (dryRun) {
      const { allowed } = await review(client, permissionsOf({ ...fn, grants: [] }), { namespace, name: fn.name });
      const writes = allowed.filter((action) => !/^(get|list|watch) /.test(action));
      const advice = `${APPLY_AGAIN} If it lasts, look for other bindings to that account.`;
      if (writes.length > 0) problems.push(warn(`${fn.name} is a dry run, but may ${some(writes)}`, advice));
    }
    return problems.length > 0 ? problems : ok(`${fn.name} and its sources have the rights they need`);
  });
}

/** Asks the API server about an account, or without one about ourselves. */
async function review(client: LiveClient, permissions: readonly Permission[], account?: Account) {
  const path = `/apis/authorization.k8s.io/v1/${account ? '' : 'self'}subjectaccessreviews`;
  const who = account && {
    user: `system:serviceaccount:${account.namespace}:${account.name}`,
    groups: ['system:authenticated', 'system:serviceaccounts', `system:serviceaccounts:${account.namespace}`],
  };
  const actions = new Map(permissions.flatMap(actionsOf).map((action) => [describeAction(action), action]));
  const answers = await Promise.all(
    [...actions.values()].map(async (resourceAttributes) => {
      const answer = await client.request({ method: 'POST', path, body: { spec: { ...who, resourceAttributes } } });
      return (answer as { status: { allowed: boolean } }).status.allowed;
    }),
  );
  const described = [...actions.keys()];
  return { allowed: described.filter((_, i) => answers[i]), refused: described.filter((_, i) => !answers[i]) };
}

function actionsOf({ namespace, rule }: Permission): Action[] {
  const { verbs, apiGroups = [], resources = [], resourceNames = [undefined] } = rule;
  const targets = apiGroups.flatMap((group) =>
    resources.flatMap((path) => {
      const [resource = path, subresource] = path.split('/');
      return resourceNames.map((name) => ({ group, resource, subresource, name, namespace }));
    }),
  );
  return targets.flatMap((target) => verbs.map((verb) => ({ ...target, verb })));
}

function describeAction({ verb, group, resource, subresource, name, namespace }: Action): string {
  const target = `${resource}${group && `.${group}`}${subresource ? `/${subresource}` : ''}`;
  return [verb, target, name, namespace && `in ${namespace}`].filter(Boolean).join(' ');
}
