csr-approve:
  bootstrapUsers:
    - system:serviceaccount:open-cluster-management:agent-registration-bootstrap
