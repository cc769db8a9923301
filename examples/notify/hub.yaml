# A cluster that fell silent at noon, and a ledger that still has it as accepted.
apiVersion: cluster.open-cluster-management.io/v1
kind: ManagedCluster
metadata:
  name: east
  uid: 5f0c9a52-7d1e-4b36-9c48-2a6e0d7b31f4
spec:
  hubAcceptsClient: true
status:
  conditions:
    - {
        type: HubAcceptedManagedCluster,
        status: 'True',
        reason: HubClusterAdminAccepted,
        lastTransitionTime: '2029-06-01T09:00:00Z',
      }
    - {
        type: ManagedClusterJoined,
        status: 'True',
        reason: ManagedClusterJoined,
        lastTransitionTime: '2029-06-01T09:00:05Z',
      }
    - {
        type: ManagedClusterConditionAvailable,
        status: Unknown,
        reason: ManagedClusterLeaseUpdateStopped,
        lastTransitionTime: '2030-01-01T12:00:00Z',
      }
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: hubfn-notify
  namespace: hubfn
data:
  east: accepted 5f0c9a52-7d1e-4b36-9c48-2a6e0d7b31f4
