# A cluster's life, for `npm start`. Manifests are applied as they stand, and CloudEvents also move the clock.

# 1. An agent registers its cluster, which then waits for an administrator.
apiVersion: cluster.open-cluster-management.io/v1
kind: ManagedCluster
metadata:
  name: east
spec:
  hubAcceptsClient: false
---
# 2. The administrator accepts it.
apiVersion: cluster.open-cluster-management.io/v1
kind: ManagedCluster
metadata:
  name: east
spec:
  hubAcceptsClient: true
---
# 3. Its add-ons are rendered. Only the work manager is on, as it always is.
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
---
# 4. GRC is switched on.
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
# 5. Someone deletes the hosted cluster's kubeconfig. This is the event that Knative sends.
specversion: '1.0'
id: secret-deleted
source: https://hub.example.com
type: dev.knative.apiserver.ref.delete
time: '2030-01-01T12:00:00Z'
data:
  apiVersion: v1
  kind: Secret
  name: external-managed-kubeconfig
  namespace: klusterlet-east
---
# 6. The annotation wakes the HyperShift add-on, which writes the secret again.
apiVersion: v1
kind: Secret
metadata:
  name: external-managed-kubeconfig
  namespace: klusterlet-east
stringData:
  kubeconfig: not a real one
---
# 7. The agent falls silent. The annotation tells --agents to stop playing it, and no function reads it.
apiVersion: cluster.open-cluster-management.io/v1
kind: ManagedCluster
metadata:
  name: east
  annotations:
    hubfn/replay-agent: silent
spec:
  hubAcceptsClient: true
---
# 8. Ten minutes pass. On the way there, the lease expires.
specversion: '1.0'
id: ten-minutes-later
source: /apis/v1/namespaces/hubfn/pingsources/tour
type: dev.knative.sources.ping
time: '2030-01-01T12:10:00Z'
