# An available cluster with one add-on. Its agent last renewed its lease at noon.
apiVersion: cluster.open-cluster-management.io/v1
kind: ManagedCluster
metadata:
  name: east
spec:
  hubAcceptsClient: true
  leaseDurationSeconds: 60
status:
  conditions:
    - { type: HubAcceptedManagedCluster, status: 'True', reason: HubClusterAdminAccepted }
    - { type: ManagedClusterConditionAvailable, status: 'True', reason: ManagedClusterAvailable }
    - { type: ManagedClusterConditionClockSynced, status: 'True', reason: ManagedClusterClockSynced }
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata:
  name: managed-cluster-lease
  namespace: east
spec:
  renewTime: '2030-01-01T12:00:00.000000Z'
---
apiVersion: addon.open-cluster-management.io/v1alpha1
kind: ManagedClusterAddOn
metadata:
  name: work-manager
  namespace: east
spec: {}
status:
  conditions:
    - { type: Available, status: 'True', reason: ManagedClusterAddOnLeaseUpdated }
