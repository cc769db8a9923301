# A hosted cluster that was imported under another name, and the secret that its klusterlet uses.
apiVersion: hypershift.openshift.io/v1beta1
kind: HostedCluster
metadata:
  namespace: clusters
  name: hc1
  annotations:
    cluster.open-cluster-management.io/managedcluster-name: east
status:
  conditions:
    - type: Available
      status: 'True'
      reason: AsExpected
      message: The hosted control plane is available
      lastTransitionTime: '2030-01-01T09:00:00Z'
---
apiVersion: v1
kind: Namespace
metadata:
  name: klusterlet-east
---
apiVersion: v1
kind: Secret
metadata:
  namespace: klusterlet-east
  name: external-managed-kubeconfig
