# The tag should be 2.5.1.
apiVersion: v1
kind: ConfigMap
metadata:
  name: image-manifest
  namespace: open-cluster-management
  labels: { ocm-configmap-type: image-manifest, ocm-release-version: 2.5.0 }
data:
  search_collector: registry.example.com/ocm/search-collector:2.51
