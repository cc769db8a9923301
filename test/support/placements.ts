import { objectOf } from 'hubfn';
import { ManagedClusterSet, ManagedClusterSetBinding } from '../../functions/_ocm/cluster-set.js';
import { Placement } from '../../functions/_ocm/models/placement/kinds.js';

export const GRC = 'policycontroller.addon.open-cluster-management.io';

export const placement = (name, spec = {}, metadata = {}) =>
  objectOf(Placement, { namespace: 'policies', name, ...metadata }, { spec });

export const selecting = (...selectors) => ({
  predicates: selectors.map((requiredClusterSelector) => ({ requiredClusterSelector })),
});

export const byLabels = (matchLabels) => selecting({ labelSelector: { matchLabels } });

export const binding = (name, namespace = 'policies') =>
  objectOf(ManagedClusterSetBinding, { namespace, name }, { spec: { clusterSet: name } });

/** An exclusive set, unless it has a selector. */
export const clusterSet = (name, labelSelector = undefined) =>
  objectOf(
    ManagedClusterSet,
    { name },
    { spec: labelSelector ? { clusterSelector: { selectorType: 'LabelSelector', labelSelector } } : {} },
  );
