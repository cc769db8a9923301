# What the first cluster to get the image makes of it.
apiVersion: addon.open-cluster-management.io/v1alpha1
kind: ManagedClusterAddOn
metadata: { name: search-collector, namespace: dev-1 }
status:
  conditions:
    - { type: Available, status: 'False', reason: ProbeUnavailable, message: no replica is ready }
