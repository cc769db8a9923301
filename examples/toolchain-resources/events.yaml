apiVersion: v1
kind: Namespace
metadata:
  name: toolchain-member
---
# Someone widens the Role.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  namespace: toolchain-member
  name: toolchaincluster-member
rules:
  - { apiGroups: ['*'], resources: ['*'], verbs: ['*'] }
