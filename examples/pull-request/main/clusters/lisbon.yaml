apiVersion: cluster.open-cluster-management.io/v1
kind: ManagedCluster
metadata:
  name: lisbon
  labels:
    region: eu
spec:
  hubAcceptsClient: true
  leaseDurationSeconds: 60
---
apiVersion: agent.open-cluster-management.io/v1
kind: KlusterletAddonConfig
metadata:
  name: lisbon
  namespace: lisbon
spec:
  policyController:
    enabled: true
