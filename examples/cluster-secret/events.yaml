# East is accepted,
apiVersion: cluster.open-cluster-management.io/v1
kind: ManagedCluster
metadata:
  name: east
spec:
  hubAcceptsClient: true
---
# and then detached.
apiVersion: cluster.open-cluster-management.io/v1
kind: ManagedCluster
metadata:
  name: east
  deletionTimestamp: '2030-01-01T12:00:00Z'
spec:
  hubAcceptsClient: true
