# Within the grace, a sweep finds nothing to do.
specversion: '1.0'
id: noon
source: /apis/v1/namespaces/hubfn/pingsources/cluster-lease
type: dev.knative.sources.ping
time: '2030-01-01T12:00:00Z'
---
# The agent comes back after eight minutes, and renews its lease.
specversion: '1.0'
id: renewal
source: https://hub.example.com
type: dev.knative.apiserver.resource.update
time: '2030-01-01T12:08:00Z'
data:
  apiVersion: coordination.k8s.io/v1
  kind: Lease
  metadata:
    name: managed-cluster-lease
    namespace: east
  spec:
    renewTime: '2030-01-01T12:08:00.000000Z'
---
# It reports its cluster available again.
apiVersion: cluster.open-cluster-management.io/v1
kind: ManagedCluster
metadata:
  name: east
status:
  conditions:
    - { type: ManagedClusterConditionAvailable, status: 'True', reason: ManagedClusterAvailable }
