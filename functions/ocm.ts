// The entry point `hubfn/ocm`: OCM's kinds, and the built-in functions for a project to list beside its own.

export { ClusterManagementAddOn, ManagedClusterAddOn } from './_ocm/addon.js';
export { KlusterletAddonConfig } from './_ocm/addon-config.js';
export { ACCEPTED, AVAILABLE, isAccepted, JOINED, ManagedCluster } from './_ocm/cluster.js';
export { CLUSTER_SET_LABEL, ManagedClusterSet, ManagedClusterSetBinding } from './_ocm/cluster-set.js';
export { Klusterlet } from './_ocm/klusterlet.js';
export { AddOnPlacementScore, Placement, PlacementDecision } from './_ocm/models/placement/kinds.js';
export { ManifestWork } from './_ocm/work.js';
export { ClusterProfile } from './cluster-profiles/profile.js';
export { HostedCluster } from './hosted-kubeconfig/hosted-cluster.js';

export { default as addonEnable } from './addon-enable/index.js';
export { default as addonLabel } from './addon-label/index.js';
export { default as addonRender } from './addon-render/index.js';
export { default as clusterLease } from './cluster-lease/index.js';
export { default as clusterProfiles } from './cluster-profiles/index.js';
export { default as clusterSets } from './cluster-sets/index.js';
export { default as csrApprove } from './csr-approve/index.js';
export { default as hostedKubeconfig } from './hosted-kubeconfig/index.js';
export { default as hubAccept } from './hub-accept/index.js';
export { default as multipleHubs } from './multiple-hubs/index.js';
export { default as takeOver } from './take-over/index.js';
export { default as notify } from './notify/index.js';
export { default as toolchainResources } from './toolchain-resources/index.js';
