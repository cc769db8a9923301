import type { HubFunction } from '../../eventing/api/function.js';
import { apiServerSource, containerSource, type Feed, feedsFor } from '../../eventing/knative/sources.js';
import { subscriptionConfigMap } from '../../eventing/source/subscriptions.js';
import { ConfigMap } from '../../eventing/kube/kinds.js';
import type { KubeObject } from '../../eventing/kube/types.js';
import { labelled, labelsFor } from './labels.js';
import { podFor, type PodOptions } from './pod.js';
import { accountWith, type Permission, permissionToFeed, permissionToWatch, rolesFor, ruleFor } from './rbac.js';

export const WATCHER = 'watcher';

export function accountNameOf(feed: Feed): string {
  return `source-${feed.name}`;
}

/** The ApiServerSources that these functions need, each with an account that reads its kind alone. */
export function apiServerSourcesFor(functions: readonly HubFunction[], namespace: string): KubeObject[] {
  const objects = feedsFor(functions.flatMap(({ watches }) => watches)).flatMap((feed) => {
    const account = { namespace, name: accountNameOf(feed) };
    return [...accountWith(account, [permissionToFeed(feed)]), apiServerSource(feed, account)];
  });
  return labelled(labelsFor(namespace, 'apiserver-source'), objects);
}

export function permissionToReadSubscriptions(namespace: string): Permission {
  return { namespace, rule: ruleFor(ConfigMap, ['list']) };
}

/** The one watcher is the same for any choice of functions. Each of them adds its own subscription and rights. */
export function watcherFor(functions: readonly HubFunction[], namespace: string, pod: PodOptions): KubeObject[] {
  const account = { namespace, name: WATCHER };
  const args = ['watch', '--deployed', '--namespace', namespace];
  const subscriptions = functions.flatMap((fn) =>
    labelled(labelsFor(namespace, 'watcher', fn.name), [
      ...rolesFor(account, fn.watches.map(permissionToWatch), { purpose: fn.name }),
      subscriptionConfigMap(fn, namespace),
    ]),
  );
  const watcher = labelled(labelsFor(namespace, 'watcher'), [
    ...accountWith(account, [permissionToReadSubscriptions(namespace)]),
    containerSource(account, podFor({ account: WATCHER, bundle: 'hubfn', args, memoryLimitMiB: 512 }, pod)),
  ]);
  return [...subscriptions, ...watcher];
}
