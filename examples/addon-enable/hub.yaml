apiVersion: cluster.open-cluster-management.io/v1
kind: ManagedCluster
metadata:
  name: east
spec:
  hubAcceptsClient: true
---
# The cluster was installed behind a proxy.
apiVersion: v1
kind: Secret
metadata:
  name: east-install-config
  namespace: east
stringData:
  install-config.yaml: |
    metadata:
      name: east
    baseDomain: example.com
    proxy:
      httpsProxy: http://proxy.example.com:3128
