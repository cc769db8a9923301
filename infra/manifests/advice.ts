import type { HubFunction } from '../../eventing/api/function.js';
import { type Feed, feedsFor } from '../../eventing/knative/sources.js';
import { Secret } from '../../eventing/kube/kinds.js';
import { sameKind } from '../../eventing/kube/objects.js';
import type { KubeObject } from '../../eventing/kube/types.js';
import { isCustom } from '../local/crds.js';
import { MONITORING_NAMESPACES } from './network-policy.js';
import type { ManifestOptions } from './render.js';

/** What an administrator should know before applying these objects. */
export function adviceOn(
  objects: readonly KubeObject[],
  functions: readonly HubFunction[],
  options: ManifestOptions,
): string[] {
  const { namespace, source, platform, networkPolicy, allowFrom = MONITORING_NAMESPACES } = options;
  const knative = platform !== 'kubernetes';
  const others = new Set(objects.map(({ metadata }) => metadata.namespace ?? namespace));
  others.delete(namespace);
  return [
    ...functions.flatMap(({ name, cautions }) => cautions.map((caution) => `caution: ${name}: ${caution}`)),
    ...(knative && source === 'apiserver' ? adviceOnFeeds(feedsFor(functions.flatMap(({ watches }) => watches))) : []),
    ...(knative ? adviceOnFeatures(options) : []),
    ...(networkPolicy
      ? [`note: Prometheus must be in ${allowFrom.join(', ')} to reach the pods. See --allow-from.`]
      : []),
    ...[...others].map((name) => `note: roles go into namespace ${name}, which is not hubfn's. Create it first.`),
  ];
}

function adviceOnFeatures({ nodeSelector, toleration }: ManifestOptions): string[] {
  const features = [nodeSelector ? 'nodeselector' : [], toleration ? 'tolerations' : []].flat();
  return features.map(
    (feature) =>
      `note: Knative refuses the Services until kubernetes.podspec-${feature} is enabled in config-features.`,
  );
}

function adviceOnFeeds(feeds: readonly Feed[]): string[] {
  const secrets = feeds
    .filter(({ kind }) => sameKind(kind, Secret))
    .map(
      ({ name, namespace }) =>
        `caution: ApiServerSource ${name} cannot select by name, so its account reads every Secret ` +
        `${namespace ? `in ${namespace}` : 'on the hub'}. With --source watcher, only those that are watched.`,
    );
  const custom = [...new Set(feeds.filter(({ kind }) => isCustom(kind)).map(({ kind }) => kind.kind))];
  const crds = `note: an ApiServerSource is not ready until its CRD is installed: ${custom.join(', ')}.`;
  const restarts =
    'note: Knative restarts the sources of namespaced kinds whenever a cluster joins or leaves. ' +
    'Where that is often, use --source watcher.';
  const rolls = feeds.some(({ kind, namespace }) => kind.namespaced && !namespace);
  return [secrets, custom.length > 0 ? crds : [], rolls ? restarts : []].flat();
}
