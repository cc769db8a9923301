apiVersion: agent.open-cluster-management.io/v1
kind: KlusterletAddonConfig
metadata:
  name: east
  namespace: east
spec:
  applicationManager: { enabled: true }
  certPolicyController: { enabled: false }
  policyController: { enabled: true }
  searchCollector: { enabled: false }
---
# Policy is switched off again.
apiVersion: agent.open-cluster-management.io/v1
kind: KlusterletAddonConfig
metadata:
  name: east
  namespace: east
spec:
  applicationManager: { enabled: true }
  certPolicyController: { enabled: false }
  policyController: { enabled: false }
  searchCollector: { enabled: false }
