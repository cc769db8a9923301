import type { Fields } from '../kube/fields.js';
import { objectOf, refTo } from '../kube/objects.js';
import { type LabelSelector, type Requirement, requirementsOf, selectorOf } from '../kube/selector.js';
import type { Kind, KubeObject, ObjectName, Scope } from '../kube/types.js';
import type { Watched } from '../api/declaration.js';
import { BROKER_SINK } from './broker.js';
import { fingerprint } from './fingerprint.js';
import { ApiServerSource, ContainerSource, Service, SinkBinding } from './kinds.js';
import { toStored } from './stored-selector.js';

/**
 * What one ApiServerSource watches: one kind, and what the source can select of it. So a missing API group stops
 * no other kind, and a source is the same object whichever functions asked for it.
 */
export interface Feed {
  readonly name: string;
  readonly kind: Kind;
  readonly namespace?: string;
  readonly selector: LabelSelector;
}

/** The fewest feeds that carry the events of all these watches. */
export function feedsFor(watches: readonly Watched[]): Feed[] {
  const asked = new Set(watches.map(({ kind, scope }) => feedOf(kind, scope).name));
  const widest = watches.flatMap((watch) => feedsCovering(watch).find(({ name }) => asked.has(name)) ?? []);
  return [...new Map(widest.map((feed) => [feed.name, feed])).values()].sort((a, b) => (a.name < b.name ? -1 : 1));
}

/** Every feed that would carry a watch's events, each before those that it includes. */
export function feedsCovering({ kind, scope }: Watched): Feed[] {
  const subsets = requirementsOf(scope.selector).reduce<Requirement[][]>(
    (without, requirement) => [...without, ...without.map((subset) => [...subset, requirement])],
    [[]],
  );
  const namespaces = [...new Set([undefined, scope.namespace])];
  return namespaces.flatMap((namespace) =>
    subsets.map((subset) => feedOf(kind, { namespace, selector: selectorOf(subset) })),
  );
}

function feedOf(kind: Kind, scope: Scope): Feed {
  const namespace = kind.namespaced ? scope.namespace : undefined;
  const selector = selectorOf(requirementsOf(scope.selector).sort((a, b) => (a.key < b.key ? -1 : 1)));
  const { labels = {}, expressions = [] } = toStored(selector);
  const identity = [kind.apiVersion, kind.kind, namespace, [...Object.entries(labels), ...expressions]];
  return { name: `${kind.plural.slice(0, 40)}-${fingerprint(identity)}`, kind, namespace, selector };
}

export function apiServerSource(feed: Feed, account: Required<ObjectName>): KubeObject {
  const { name, kind, namespace, selector } = feed;
  // Otherwise each new namespace costs three access reviews for every namespace on the hub.
  const annotations = { 'features.knative.dev/apiserversource-skip-permissions-check': 'true' };
  const spec = {
    mode: 'Reference',
    serviceAccountName: account.name,
    resources: [
      { apiVersion: kind.apiVersion, kind: kind.kind, ...(requirementsOf(selector).length > 0 && { selector }) },
    ],
    // The empty selector means one watch over all namespaces.
    ...(kind.namespaced && {
      namespaceSelector: namespace ? { matchLabels: { 'kubernetes.io/metadata.name': namespace } } : {},
    }),
    sink: BROKER_SINK,
  };
  return objectOf(ApiServerSource, { namespace: account.namespace, name, annotations }, { spec });
}

/** Runs `pod` with the Broker's address in K_SINK. */
export function containerSource(name: Required<ObjectName>, pod: Fields): KubeObject {
  return objectOf(ContainerSource, name, { spec: { template: { spec: pod }, sink: BROKER_SINK } });
}

/** Has Knative put the Broker's address in K_SINK of the Service of this name. */
export function sinkBinding(service: Required<ObjectName>): KubeObject {
  return objectOf(SinkBinding, service, { spec: { subject: refTo(Service, service), sink: BROKER_SINK } });
}
