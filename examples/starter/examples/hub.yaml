# What the hub holds beforehand. The output of "kubectl get -o yaml" works too.
apiVersion: cluster.open-cluster-management.io/v1
kind: ManagedCluster
metadata:
  name: east
spec:
  hubAcceptsClient: true
---
apiVersion: v1
kind: Namespace
metadata:
  name: east
