# Each of these is applied in turn. First, east is given to a team.
apiVersion: cluster.open-cluster-management.io/v1
kind: ManagedCluster
metadata:
  name: east
  labels:
    team: payments
spec:
  hubAcceptsClient: true
---
# Then west arrives, ahead of its namespace.
apiVersion: cluster.open-cluster-management.io/v1
kind: ManagedCluster
metadata:
  name: west
  labels:
    team: search
spec:
  hubAcceptsClient: true
---
apiVersion: v1
kind: Namespace
metadata:
  name: west
