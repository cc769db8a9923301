# GRC is switched on.
apiVersion: agent.open-cluster-management.io/v1
kind: KlusterletAddonConfig
metadata:
  name: east
  namespace: east
spec:
  applicationManager: { enabled: false }
  certPolicyController: { enabled: false }
  policyController: { enabled: true }
  searchCollector: { enabled: false }
---
# Its add-on reports that it is available.
apiVersion: addon.open-cluster-management.io/v1alpha1
kind: ManagedClusterAddOn
metadata:
  name: policy-controller
  namespace: east
spec: {}
status:
  conditions:
    - { type: Available, status: 'True', reason: ManagedClusterAddOnLeaseUpdated }
---
# GRC is switched off again.
apiVersion: agent.open-cluster-management.io/v1
kind: KlusterletAddonConfig
metadata:
  name: east
  namespace: east
spec:
  applicationManager: { enabled: false }
  certPolicyController: { enabled: false }
  policyController: { enabled: false }
  searchCollector: { enabled: false }
