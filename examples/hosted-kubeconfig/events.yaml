# The secret is deleted. This is the event that an ApiServerSource sends in Reference mode.
specversion: '1.0'
id: secret-deleted
type: dev.knative.apiserver.ref.delete
source: https://hosting.example:6443
time: '2030-01-01T12:00:00Z'
datacontenttype: application/json
data:
  apiVersion: v1
  kind: Secret
  namespace: klusterlet-east
  name: external-managed-kubeconfig
