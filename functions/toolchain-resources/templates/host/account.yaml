# The account with which member clusters reach this host.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: toolchaincluster-host
  namespace: '{{.Namespace}}'
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: toolchaincluster-host
  namespace: '{{.Namespace}}'
rules:
  - apiGroups: [toolchain.dev.openshift.com]
    resources: ['*']
    verbs: ['*']
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: toolchaincluster-host
  namespace: '{{.Namespace}}'
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: toolchaincluster-host
subjects:
  - kind: ServiceAccount
    name: toolchaincluster-host
