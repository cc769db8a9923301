import { objectOf } from 'hubfn';
import { CLUSTER_SET_LABEL, ManagedClusterSet, ManagedClusterSetBinding } from '../../../functions/_ocm/cluster-set.js';
import { cluster } from '../../support/fixtures.js';

export const bySelector = (labelSelector) => ({ selectorType: 'LabelSelector', labelSelector });
export const INVALID = bySelector({ matchExpressions: [{ key: 'region', operator: 'Equals', values: ['east'] }] });

export const clusterSet = (name, clusterSelector = undefined, namespaces = [], metadata = {}) =>
  objectOf(
    ManagedClusterSet,
    { name, ...metadata },
    { spec: { clusterSelector, managedNamespaces: namespaces.map((name) => ({ name })) } },
  );

export const setBinding = (namespace, name, status = undefined) =>
  objectOf(ManagedClusterSetBinding, { namespace, name }, { spec: { clusterSet: name }, status });

export const member = (name, set, labels = {}, parts = {}) =>
  cluster(name, { ...parts, metadata: { labels: { [CLUSTER_SET_LABEL]: set, ...labels }, ...parts.metadata } });
