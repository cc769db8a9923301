# A proposal for `hubfn plan`: east gets ten minutes of grace instead of five.
apiVersion: cluster.open-cluster-management.io/v1
kind: ManagedCluster
metadata:
  name: east
spec:
  leaseDurationSeconds: 120
