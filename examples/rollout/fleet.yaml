# Eight clusters that run search-collector, and pull it through a mirror.
apiVersion: v1
kind: ConfigMap
metadata:
  name: image-manifest
  namespace: open-cluster-management
  labels: { ocm-configmap-type: image-manifest, ocm-release-version: 2.5.0 }
data:
  search_collector: registry.example.com/ocm/search-collector:2.5.0
---
apiVersion: cluster.open-cluster-management.io/v1
kind: ManagedCluster
metadata:
  name: dev-1
  annotations:
    open-cluster-management.io/image-registries: '{"registries":[{"mirror":"mirror.example.com"}]}'
spec: { hubAcceptsClient: true }
---
apiVersion: agent.open-cluster-management.io/v1
kind: KlusterletAddonConfig
metadata: { name: dev-1, namespace: dev-1 }
spec: { searchCollector: { enabled: true } }
---
apiVersion: cluster.open-cluster-management.io/v1
kind: ManagedCluster
metadata:
  name: dev-2
  annotations:
    open-cluster-management.io/image-registries: '{"registries":[{"mirror":"mirror.example.com"}]}'
spec: { hubAcceptsClient: true }
---
apiVersion: agent.open-cluster-management.io/v1
kind: KlusterletAddonConfig
metadata: { name: dev-2, namespace: dev-2 }
spec: { searchCollector: { enabled: true } }
---
apiVersion: cluster.open-cluster-management.io/v1
kind: ManagedCluster
metadata:
  name: edge-1
  annotations:
    open-cluster-management.io/image-registries: '{"registries":[{"mirror":"mirror.example.com"}]}'
spec: { hubAcceptsClient: true }
---
apiVersion: agent.open-cluster-management.io/v1
kind: KlusterletAddonConfig
metadata: { name: edge-1, namespace: edge-1 }
spec: { searchCollector: { enabled: true } }
---
apiVersion: cluster.open-cluster-management.io/v1
kind: ManagedCluster
metadata:
  name: edge-2
  annotations:
    open-cluster-management.io/image-registries: '{"registries":[{"mirror":"mirror.example.com"}]}'
spec: { hubAcceptsClient: true }
---
apiVersion: agent.open-cluster-management.io/v1
kind: KlusterletAddonConfig
metadata: { name: edge-2, namespace: edge-2 }
spec: { searchCollector: { enabled: true } }
---
apiVersion: cluster.open-cluster-management.io/v1
kind: ManagedCluster
metadata:
  name: edge-3
  annotations:
    open-cluster-management.io/image-registries: '{"registries":[{"mirror":"mirror.example.com"}]}'
spec: { hubAcceptsClient: true }
---
apiVersion: agent.open-cluster-management.io/v1
kind: KlusterletAddonConfig
metadata: { name: edge-3, namespace: edge-3 }
spec: { searchCollector: { enabled: true } }
---
apiVersion: cluster.open-cluster-management.io/v1
kind: ManagedCluster
metadata:
  name: prod-1
  annotations:
    open-cluster-management.io/image-registries: '{"registries":[{"mirror":"mirror.example.com"}]}'
spec: { hubAcceptsClient: true }
---
apiVersion: agent.open-cluster-management.io/v1
kind: KlusterletAddonConfig
metadata: { name: prod-1, namespace: prod-1 }
spec: { searchCollector: { enabled: true } }
---
apiVersion: cluster.open-cluster-management.io/v1
kind: ManagedCluster
metadata:
  name: prod-2
  annotations:
    open-cluster-management.io/image-registries: '{"registries":[{"mirror":"mirror.example.com"}]}'
spec: { hubAcceptsClient: true }
---
apiVersion: agent.open-cluster-management.io/v1
kind: KlusterletAddonConfig
metadata: { name: prod-2, namespace: prod-2 }
spec: { searchCollector: { enabled: true } }
---
apiVersion: cluster.open-cluster-management.io/v1
kind: ManagedCluster
metadata:
  name: prod-3
  annotations:
    open-cluster-management.io/image-registries: '{"registries":[{"mirror":"mirror.example.com"}]}'
spec: { hubAcceptsClient: true }
---
apiVersion: agent.open-cluster-management.io/v1
kind: KlusterletAddonConfig
metadata: { name: prod-3, namespace: prod-3 }
spec: { searchCollector: { enabled: true } }
