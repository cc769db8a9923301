apiVersion: cluster.open-cluster-management.io/v1
kind: ManagedCluster
metadata:
  name: east
spec:
  hubAcceptsClient: true
status:
  version:
    kubernetes: v1.34.0
  conditions:
    - type: ManagedClusterJoined
      status: 'True'
