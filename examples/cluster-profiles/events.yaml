# A cluster enters the set...
apiVersion: cluster.open-cluster-management.io/v1
kind: ManagedCluster
metadata:
  name: east
  labels:
    cluster.open-cluster-management.io/clusterset: shop
spec:
  hubAcceptsClient: true
status:
  version: { kubernetes: v1.34.0 }
  clusterClaims: [{ name: region.open-cluster-management.io, value: eu-west-1 }]
---
# ...and moves to another.
apiVersion: cluster.open-cluster-management.io/v1
kind: ManagedCluster
metadata:
  name: east
  labels:
    cluster.open-cluster-management.io/clusterset: depot
spec:
  hubAcceptsClient: true
