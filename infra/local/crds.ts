import { setTimeout as sleep } from 'node:timers/promises';
import { ifInstalled } from '../../eventing/kube/errors.js';
import { groupOf, objectOf } from '../../eventing/kube/objects.js';
import { defineKind } from '../../eventing/kube/schema.js';
import type { Kind, Kube, KubeObject } from '../../eventing/kube/types.js';

export const CustomResourceDefinition = defineKind({
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  plural: 'customresourcedefinitions',
  namespaced: false,
  hasStatus: true,
});

export function isCustom(kind: Kind): boolean {
  return groupOf(kind).includes('.') && !groupOf(kind).endsWith('.k8s.io');
}

/** The smallest CRD that serves a kind: its names, its scope and its status subresource, with an open schema. */
export function crdFor(kind: Kind): KubeObject {
  const group = groupOf(kind);
  const version = {
    name: kind.apiVersion.slice(group.length + 1),
    served: true,
    storage: true,
    subresources: kind.hasStatus ? { status: {} } : {},
    schema: { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
  };
  const spec = {
    group,
    names: { kind: kind.kind, plural: kind.plural },
    scope: kind.namespaced ? 'Namespaced' : 'Cluster',
    versions: [version],
  };
  return objectOf(CustomResourceDefinition, { name: `${kind.plural}.${group}` }, { spec });
}

/** Resolves once the server serves them all. */
export async function installCrds(kube: Kube, kinds: readonly Kind[]): Promise<void> {
  await Promise.all(
    kinds.map(async (kind) => {
      await kube.create(CustomResourceDefinition, crdFor(kind));
      while (!(await ifInstalled(kube.list(kind), false))) await sleep(100);
    }),
  );
}
