# A small hub at noon on 1 January 2030, with four things amiss.
apiVersion: cluster.open-cluster-management.io/v1
kind: ManagedCluster
metadata:
  name: east
  creationTimestamp: '2029-11-20T08:58:00Z'
spec: { hubAcceptsClient: true }
status:
  conditions:
    - { type: HubAcceptedManagedCluster, status: 'True', lastTransitionTime: '2029-11-20T09:00:00Z' }
    - { type: ManagedClusterJoined, status: 'True', lastTransitionTime: '2029-11-20T09:00:00Z' }
    - { type: ManagedClusterConditionAvailable, status: 'True', lastTransitionTime: '2029-11-20T09:00:00Z' }
---
apiVersion: addon.open-cluster-management.io/v1alpha1
kind: ManagedClusterAddOn
metadata: { name: search-collector, namespace: east }
status:
  conditions:
    - { type: Available, status: 'False', message: no replica is ready, lastTransitionTime: '2030-01-01T11:40:00Z' }
---
apiVersion: cluster.open-cluster-management.io/v1
kind: ManagedCluster
metadata:
  name: west
  creationTimestamp: '2029-11-20T08:58:00Z'
spec: { hubAcceptsClient: true }
status:
  conditions:
    - { type: HubAcceptedManagedCluster, status: 'True', lastTransitionTime: '2029-11-20T09:00:00Z' }
    - { type: ManagedClusterJoined, status: 'True', lastTransitionTime: '2029-11-20T09:00:00Z' }
    - { type: ManagedClusterConditionAvailable, status: 'Unknown', lastTransitionTime: '2030-01-01T09:55:00Z' }
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: { name: managed-cluster-lease, namespace: west }
spec: { renewTime: '2030-01-01T09:50:00.000000Z' }
---
apiVersion: cluster.open-cluster-management.io/v1
kind: ManagedCluster
metadata:
  name: north
  creationTimestamp: '2030-01-01T11:15:00Z'
spec: { hubAcceptsClient: false }
---
apiVersion: cluster.open-cluster-management.io/v1
kind: ManagedCluster
metadata:
  name: south
  creationTimestamp: '2029-11-20T08:58:00Z'
  deletionTimestamp: '2029-12-31T16:00:00Z'
  finalizers: [cluster.open-cluster-management.io/resource-cleanup]
spec: { hubAcceptsClient: true }
---
apiVersion: work.open-cluster-management.io/v1
kind: ManifestWork
metadata:
  name: shop
  namespace: south
  deletionTimestamp: '2029-12-31T16:00:01Z'
  finalizers: [cluster.open-cluster-management.io/manifest-work-cleanup]
