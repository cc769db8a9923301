# An agent registers its cluster.
apiVersion: cluster.open-cluster-management.io/v1
kind: ManagedCluster
metadata:
  name: east
spec:
  hubAcceptsClient: false
---
# An administrator accepts it.
apiVersion: cluster.open-cluster-management.io/v1
kind: ManagedCluster
metadata:
  name: east
spec:
  hubAcceptsClient: true
---
# Someone deletes one of its bindings.
specversion: '1.0'
id: binding-deleted
source: https://hub.example.com
type: dev.knative.apiserver.ref.delete
time: '2030-01-01T12:00:00Z'
data:
  apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRoleBinding
  name: open-cluster-management:managedcluster:east
---
# The administrator denies it.
apiVersion: cluster.open-cluster-management.io/v1
kind: ManagedCluster
metadata:
  name: east
spec:
  hubAcceptsClient: false
