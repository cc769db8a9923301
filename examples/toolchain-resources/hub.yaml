# Left from earlier templates.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: toolchaincluster-retired
  labels:
    toolchain.dev.openshift.com/provider: toolchaincluster-resources-controller
    hubfn/toolchain-member: toolchain-member
rules:
  - { apiGroups: [''], resources: [nodes], verbs: [list] }
