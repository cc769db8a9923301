import type { Fields } from '../kube/fields.js';
import { objectOf } from '../kube/objects.js';
import type { LabelSelector, Scope } from '../kube/scope.js';
import type { Kind, KubeObject, ObjectName } from '../kube/types.js';
import type { Watched } from '../source/watcher.js';
import { BROKER_SINK } from './broker.js';
import { fingerprint } from './fingerprint.js';
import { ApiServerSource, ContainerSource } from './kinds.js';

/**
 * What one ApiServerSource watches: one kind, and what the source can select of it. So a missing API group stops
 * no other kind, and a source is the same object whichever functions asked for it.
 */
export interface Feed {
  readonly name: string;
  readonly kind: Kind;
  readonly namespace?: string;
  readonly labels: LabelSelector;
}

/** The fewest feeds that carry the events of all these watches. */
export function feedsFor(watches: readonly Watched[]): Feed[] {
  const asked = new Set(watches.map(({ kind, scope }) => feedOf(kind, scope).name));
  const widest = watches.flatMap((watch) => feedsCovering(watch).find(({ name }) => asked.has(name)) ?? []);
  return [...new Map(widest.map((feed) => [feed.name, feed])).values()].sort((a, b) => (a.name < b.name ? -1 : 1));
}

/** Every feed that would carry a watch's events, each before those that it includes. */
export function feedsCovering({ kind, scope }: Watched): Feed[] {
  const selectors = Object.entries(scope.labels ?? {}).reduce<LabelSelector[]>(
    (subsets, [key, value]) => [...subsets, ...subsets.map((subset) => ({ ...subset, [key]: value }))],
    [{}],
  );
  const namespaces = [...new Set([undefined, scope.namespace])];
  return namespaces.flatMap((namespace) => selectors.map((labels) => feedOf(kind, { namespace, labels })));
}

function feedOf(kind: Kind, scope: Scope): Feed {
  const namespace = kind.namespaced ? scope.namespace : undefined;
  const labels = Object.entries(scope.labels ?? {}).sort(([a], [b]) => (a < b ? -1 : 1));
  const name = `${kind.plural.slice(0, 40)}-${fingerprint([kind.apiVersion, kind.kind, namespace, labels])}`;
  return { name, kind, namespace, labels: Object.fromEntries(labels) };
}

export function apiServerSource(feed: Feed, account: Required<ObjectName>): KubeObject {
  const { name, kind, namespace, labels } = feed;
  // Otherwise each new namespace costs three access reviews for every namespace on the hub.
  const annotations = { 'features.knative.dev/apiserversource-skip-permissions-check': 'true' };
  const selector = Object.keys(labels).length > 0 && { selector: selectorFor(labels) };
  const spec = {
    mode: 'Reference',
    serviceAccountName: account.name,
    resources: [{ apiVersion: kind.apiVersion, kind: kind.kind, ...selector }],
    // The empty selector means one watch over all namespaces.
    ...(kind.namespaced && {
      namespaceSelector: namespace ? selectorFor({ 'kubernetes.io/metadata.name': namespace }) : {},
    }),
    sink: BROKER_SINK,
  };
  return objectOf(ApiServerSource, { namespace: account.namespace, name, annotations }, { spec });
}

/** Runs `container` under `account`, whose name it takes, with the Broker's address in K_SINK. */
export function containerSource(account: Required<ObjectName>, container: Fields): KubeObject {
  const pod = { serviceAccountName: account.name, enableServiceLinks: false, containers: [container] };
  return objectOf(ContainerSource, account, { spec: { template: { spec: pod }, sink: BROKER_SINK } });
}

function selectorFor(labels: LabelSelector): Fields {
  const valued = Object.entries(labels).filter(([, value]) => value !== true);
  const present = Object.keys(labels).filter((key) => labels[key] === true);
  return {
    ...(valued.length > 0 && { matchLabels: Object.fromEntries(valued) }),
    ...(present.length > 0 && { matchExpressions: present.map((key) => ({ key, operator: 'Exists' })) }),
  };
}
