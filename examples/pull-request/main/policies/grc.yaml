apiVersion: cluster.open-cluster-management.io/v1beta2
kind: ManagedClusterSetBinding
metadata:
  name: global
  namespace: policies
spec:
  clusterSet: global
---
apiVersion: cluster.open-cluster-management.io/v1beta1
kind: Placement
metadata:
  name: grc
  namespace: policies
spec:
  predicates:
    - requiredClusterSelector:
        labelSelector:
          matchLabels:
            policycontroller.addon.open-cluster-management.io: 'true'
---
apiVersion: policy.open-cluster-management.io/v1
kind: PlacementBinding
metadata:
  name: baseline
  namespace: policies
placementRef: { apiGroup: cluster.open-cluster-management.io, kind: Placement, name: grc }
subjects:
  - { apiGroup: policy.open-cluster-management.io, kind: Policy, name: audit-logging }
  - { apiGroup: policy.open-cluster-management.io, kind: Policy, name: etcd-encryption }
