apiVersion: cluster.open-cluster-management.io/v1
kind: ManagedCluster
metadata:
  name: osaka
  labels:
    region: ap
spec:
  leaseDurationSeconds: 60
---
apiVersion: agent.open-cluster-management.io/v1
kind: KlusterletAddonConfig
metadata:
  name: osaka
  namespace: osaka
spec:
  policyController:
    enabled: true
