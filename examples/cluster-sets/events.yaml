# A team's set, which gives each of its clusters a namespace.
apiVersion: cluster.open-cluster-management.io/v1beta2
kind: ManagedClusterSet
metadata:
  name: shop
spec:
  managedNamespaces: [{ name: checkout }]
---
apiVersion: cluster.open-cluster-management.io/v1beta2
kind: ManagedClusterSetBinding
metadata:
  name: shop
  namespace: shop-team
spec:
  clusterSet: shop
---
apiVersion: cluster.open-cluster-management.io/v1
kind: ManagedCluster
metadata:
  name: east
  labels:
    cluster.open-cluster-management.io/clusterset: shop
spec:
  hubAcceptsClient: true
