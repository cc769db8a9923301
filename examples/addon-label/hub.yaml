apiVersion: cluster.open-cluster-management.io/v1
kind: ManagedCluster
metadata:
  name: east
spec:
  hubAcceptsClient: true
status:
  conditions:
    - { type: ManagedClusterConditionAvailable, status: 'True', reason: ManagedClusterAvailable }
