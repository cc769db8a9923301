# The account with which the host reaches this member cluster.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: toolchaincluster-member
  namespace: '{{.Namespace}}'
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: toolchaincluster-member
  namespace: '{{.Namespace}}'
rules:
  - apiGroups: [toolchain.dev.openshift.com]
    resources: ['*']
    verbs: ['*']
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: toolchaincluster-{{.Namespace}}
rules:
  - apiGroups: [authentication.k8s.io]
    resources: [tokenreviews]
    verbs: [create]
  - apiGroups: ['']
    resources: [users, groups]
    verbs: [impersonate]
  - apiGroups: [toolchain.dev.openshift.com]
    resources: [spacerequests]
    verbs: ['*']
  - apiGroups: [toolchain.dev.openshift.com]
    resources: [spacerequests/finalizers]
    verbs: [update]
  - apiGroups: [toolchain.dev.openshift.com]
    resources: [spacerequests/status]
    verbs: [get, patch, update]
  - apiGroups: [route.openshift.io]
    resources: [routes]
    verbs: [get, list, watch]
  - apiGroups: ['']
    resources: [namespaces]
    verbs: [delete, get, list, watch]
  - apiGroups: ['']
    resources: [secrets, serviceaccounts/token]
    verbs: ['*']
  - apiGroups: [toolchain.dev.openshift.com]
    resources: [spacebindingrequests]
    verbs: ['*']
  - apiGroups: [toolchain.dev.openshift.com]
    resources: [spacebindingrequests/finalizers]
    verbs: [update]
  - apiGroups: [toolchain.dev.openshift.com]
    resources: [spacebindingrequests/status]
    verbs: [get, patch, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: toolchaincluster-{{.Namespace}}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: toolchaincluster-{{.Namespace}}
subjects:
  - kind: ServiceAccount
    name: toolchaincluster-member
    namespace: '{{.Namespace}}'
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: toolchaincluster-member
  namespace: '{{.Namespace}}'
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: toolchaincluster-member
subjects:
  - kind: ServiceAccount
    name: toolchaincluster-member
