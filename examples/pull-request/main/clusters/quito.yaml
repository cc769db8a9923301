apiVersion: cluster.open-cluster-management.io/v1
kind: ManagedCluster
metadata:
  name: quito
  labels:
    region: sa
spec:
  hubAcceptsClient: true
  leaseDurationSeconds: 60
---
apiVersion: agent.open-cluster-management.io/v1
kind: KlusterletAddonConfig
metadata:
  name: quito
  namespace: quito
spec:
  policyController:
    enabled: true
