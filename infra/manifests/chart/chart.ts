import { feedsFor } from '../../../eventing/knative/sources.js';
import { Namespace } from '../../../eventing/kube/kinds.js';
import { sameKind } from '../../../eventing/kube/objects.js';
import type { KubeObject } from '../../../eventing/kube/types.js';
import { UsageError } from '../../../eventing/support/errors.js';
import { toYaml } from '../../../eventing/support/yaml.js';
import packageJson from '../../../package.json' with { type: 'json' };
import type { Setup } from '../../settings/settings.js';
import { type Files, GENERATED, HEADER } from '../kustomize.js';
import { FUNCTION } from '../labels.js';
import { type ManifestOptions, objectsIn, renderManifests } from '../render.js';
import { ALLOWED_NAMESPACES, HELPERS, podIn, RELEASE_NAMESPACE, templateOf } from './templates.js';
import { valuesOf } from './values.js';

/**
 * A Helm chart of the very objects that `renderManifests` gives, so that the two cannot drift apart.
 * `setup` must have been loaded for RELEASE_NAMESPACE. Settings are no values, since rights follow from them.
 */
export function chartOf(setup: Setup, options: ManifestOptions): Files {
  if (options.platform !== 'kubernetes' && options.source === 'apiserver') requireNoOwnFeed(setup);
  // With all that values can switch on, and none of what they replace.
  const rendered = renderManifests(setup, {
    ...options,
    namespace: RELEASE_NAMESPACE,
    replicas: 2,
    networkPolicy: true,
    allowFrom: [ALLOWED_NAMESPACES],
    monitoring: true,
  });
  const objects = objectsIn(rendered).filter((object) => !sameKind(object, Namespace));
  const pods = objects.filter(podIn).map(({ metadata }) => metadata.name);
  const values = valuesOf(options, pods);
  const fileOf = ({ metadata }: KubeObject) => `templates/${metadata.labels?.[FUNCTION] ?? 'shared'}.yaml`;
  const templates: Record<string, string> = {};
  for (const object of objects) templates[fileOf(object)] = (templates[fileOf(object)] ?? HEADER) + templateOf(object);

  const { version, description } = packageJson;
  return {
    'Chart.yaml': HEADER + toYaml({ apiVersion: 'v2', name: 'hubfn', description, version, appVersion: version }),
    'values.yaml': HEADER + values.yaml,
    'values.schema.json': `${JSON.stringify({ $comment: GENERATED, ...values.schema }, undefined, 2)}\n`,
    'templates/_helpers.tpl': HEADER + HELPERS,
    ...templates,
  };
}

// An ApiServerSource is named by a hash of what it watches, which Helm cannot work out for the release's namespace.
function requireNoOwnFeed({ functions }: Setup): void {
  const own = feedsFor(functions.flatMap(({ watches }) => watches)).find(
    (feed) => feed.namespace === RELEASE_NAMESPACE,
  );
  if (!own) return;
  throw new UsageError(
    `A function watches ${own.kind.plural} in hubfn's own namespace, which in a chart needs --source watcher.`,
  );
}
