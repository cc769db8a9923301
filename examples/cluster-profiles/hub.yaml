apiVersion: cluster.open-cluster-management.io/v1beta2
kind: ManagedClusterSet
metadata:
  name: shop
---
apiVersion: cluster.open-cluster-management.io/v1beta2
kind: ManagedClusterSetBinding
metadata:
  name: shop
  namespace: shop-team
spec:
  clusterSet: shop
status:
  conditions:
    - { type: Bound, status: 'True', reason: ClusterSetBound, message: '', lastTransitionTime: '2030-01-01T09:00:00Z' }
