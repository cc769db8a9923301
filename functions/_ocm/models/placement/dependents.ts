import { defineKind, describe, type Kind, type KubeObject } from 'hubfn';
import { isRecord, valueAt } from '../../../../eventing/kube/fields.js';
import { sameKind } from '../../../../eventing/kube/objects.js';
import { idOf } from './fleet.js';
import { PLACEMENT_LABEL } from './kinds.js';

const OCM = 'open-cluster-management.io';

const kindOf = (apiVersion: string, kind: string, namespaced = true): Kind =>
  defineKind({ apiVersion, kind, plural: `${kind.toLowerCase()}s`, namespaced });

const PlacementBinding = kindOf(`policy.${OCM}/v1`, 'PlacementBinding');
const PolicySet = kindOf(`policy.${OCM}/v1beta1`, 'PolicySet');
const ClusterManagementAddOn = kindOf(`addon.${OCM}/v1alpha1`, 'ClusterManagementAddOn', false);
const ManifestWorkReplicaSet = kindOf(`work.${OCM}/v1alpha1`, 'ManifestWorkReplicaSet');
const ApplicationSet = kindOf('argoproj.io/v1alpha1', 'ApplicationSet');

/** The kinds that say what a Placement carries to its clusters. */
export const DEPENDENT_KINDS = [
  PlacementBinding,
  PolicySet,
  ClusterManagementAddOn,
  ManifestWorkReplicaSet,
  ApplicationSet,
];

/** For each Placement, by `namespace/name`, what hangs on it: `Policy policies/etcd-encryption`. */
export function dependentsIn(objects: readonly KubeObject[]): Map<string, string[]> {
  const found = new Map<string, Set<string>>();
  const hang = (dependent: string, namespace: unknown, name: unknown) => {
    const id = idOf({ namespace: String(namespace), name: String(name) });
    found.set(id, (found.get(id) ?? new Set<string>()).add(dependent));
  };
  const all = (kind: Kind) => objects.filter((object) => sameKind(object, kind));
  const policySets = new Map(all(PolicySet).map((set) => [idOf(set.metadata), itemsAt(set, 'spec', 'policies')]));

  for (const binding of all(PlacementBinding)) {
    // The older PlacementRule may have the same name.
    if (valueAt(binding, ['placementRef', 'kind']) !== 'Placement') continue;
    const { namespace } = binding.metadata;
    for (const subject of itemsAt(binding, 'subjects')) {
      const [kind, name] = [String(valueAt(subject, ['kind'])), String(valueAt(subject, ['name']))];
      const policies = kind === 'PolicySet' ? policySets.get(idOf({ namespace, name })) : undefined;
      const carried = policies?.map((policy) => `Policy ${idOf({ namespace, name: String(policy) })}`);
      for (const dependent of carried ?? [`${kind} ${idOf({ namespace, name })}`]) {
        hang(dependent, namespace, valueAt(binding, ['placementRef', 'name']));
      }
    }
  }
  for (const addon of all(ClusterManagementAddOn)) {
    if (valueAt(addon, ['spec', 'installStrategy', 'type']) !== 'Placements') continue;
    for (const ref of itemsAt(addon, 'spec', 'installStrategy', 'placements')) {
      hang(describe(addon), valueAt(ref, ['namespace']), valueAt(ref, ['name']));
    }
  }
  for (const set of all(ManifestWorkReplicaSet)) {
    for (const ref of itemsAt(set, 'spec', 'placementRefs')) {
      hang(describe(set), set.metadata.namespace, valueAt(ref, ['name']));
    }
  }
  for (const set of all(ApplicationSet)) {
    for (const name of placementsInGenerators(set.spec)) hang(describe(set), set.metadata.namespace, name);
  }
  return new Map([...found].map(([id, dependents]) => [id, [...dependents]]));
}

// A matrix or a merge generator holds others.
function placementsInGenerators(parent: unknown): unknown[] {
  return itemsAt(parent, 'generators')
    .filter(isRecord)
    .flatMap(({ clusterDecisionResource: source, matrix, merge }) => {
      const decision = valueAt(source, ['name']);
      return [
        valueAt(source, ['labelSelector', 'matchLabels', PLACEMENT_LABEL]) ?? [],
        itemsAt(source, 'labelSelector', 'matchExpressions')
          .filter((rule) => valueAt(rule, ['key']) === PLACEMENT_LABEL && valueAt(rule, ['operator']) === 'In')
          .flatMap((rule) => itemsAt(rule, 'values')),
        typeof decision === 'string' ? decision.replace(/-decision-\d+$/, '') : [],
        placementsInGenerators(matrix ?? merge),
      ].flat();
    });
}

function itemsAt(root: unknown, ...path: string[]): unknown[] {
  const value = valueAt(root, path);
  return Array.isArray(value) ? value : [];
}
