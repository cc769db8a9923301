# Seven minutes into a hub outage, east can still be selected by a Placement.
apiVersion: cluster.open-cluster-management.io/v1
kind: ManagedCluster
metadata:
  name: east
spec:
  taints:
    - { key: cluster.open-cluster-management.io/unreachable, $absent: true }
status:
  conditions:
    - { type: ManagedClusterConditionAvailable, status: 'True' }
