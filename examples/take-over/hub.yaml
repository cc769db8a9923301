# OCM's registration controller leads, on a hub that also registers EKS clusters through IAM.
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: { namespace: open-cluster-management-hub, name: registration-controller-lock }
spec:
  holderIdentity: cluster-manager-registration-controller-7c9d5-x2x4k_5b0e
  leaseDurationSeconds: 137
  renewTime: '2030-01-01T11:59:50.000000Z'
---
apiVersion: apps/v1
kind: Deployment
metadata: { namespace: open-cluster-management-hub, name: cluster-manager-registration-controller }
spec:
  template:
    spec:
      containers:
        - name: hub-registration-controller
          args:
            - /registration
            - controller
            - --enabled-registration-drivers=csr,awsirsa
            - --feature-gates=ManagedClusterAutoApproval=true
