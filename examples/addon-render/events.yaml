# A cluster that has been accepted, and whose agent --agents plays.
apiVersion: cluster.open-cluster-management.io/v1
kind: ManagedCluster
metadata:
  name: east
spec:
  hubAcceptsClient: true
status:
  conditions:
    - type: HubAcceptedManagedCluster
      status: 'True'
      reason: HubClusterAdminAccepted
      message: Accepted by hub cluster admin
      lastTransitionTime: '2030-01-01T11:00:00Z'
---
# Search is switched on. The work manager always is.
apiVersion: agent.open-cluster-management.io/v1
kind: KlusterletAddonConfig
metadata:
  name: east
  namespace: east
spec:
  applicationManager: { enabled: false }
  certPolicyController: { enabled: false }
  policyController: { enabled: false }
  searchCollector: { enabled: true }
---
# The config is deleted, as the API server shows it while a finalizer holds it.
apiVersion: agent.open-cluster-management.io/v1
kind: KlusterletAddonConfig
metadata:
  name: east
  namespace: east
  deletionTimestamp: '2030-01-01T12:00:00Z'
spec:
  applicationManager: { enabled: false }
  certPolicyController: { enabled: false }
  policyController: { enabled: false }
  searchCollector: { enabled: true }
