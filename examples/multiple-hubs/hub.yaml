# The agent has registered with hub1. Its Deployment still has the single bootstrap kubeconfig.
apiVersion: v1
kind: Secret
metadata:
  namespace: open-cluster-management-agent
  name: hub-kubeconfig-secret
stringData:
  kubeconfig: |
    apiVersion: v1
    kind: Config
    current-context: hub
    contexts: [{ name: hub, context: { cluster: hub, user: agent } }]
    clusters: [{ name: hub, cluster: { server: 'https://hub1.example:6443' } }]
    users: [{ name: agent, user: { client-certificate: tls.crt, client-key: tls.key } }]
---
apiVersion: v1
kind: Secret
metadata:
  namespace: open-cluster-management-agent
  name: hub1-bootstrap
stringData:
  kubeconfig: |
    apiVersion: v1
    kind: Config
    current-context: hub
    contexts: [{ name: hub, context: { cluster: hub, user: agent } }]
    clusters: [{ name: hub, cluster: { server: 'https://hub1.example:6443' } }]
    users: [{ name: agent, user: { token: example } }]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  namespace: open-cluster-management-agent
  name: klusterlet-registration-agent
spec:
  selector:
    matchLabels: { app: klusterlet-registration-agent }
  template:
    metadata:
      labels: { app: klusterlet-registration-agent }
    spec:
      containers:
        - name: registration-controller
          image: registry.example/registration
          args: [/registration, agent, --bootstrap-kubeconfig=/spoke/bootstrap/kubeconfig]
          volumeMounts:
            - { name: bootstrap-secret, mountPath: /spoke/bootstrap, readOnly: true }
      volumes:
        - { name: bootstrap-secret, secret: { secretName: bootstrap-hub-kubeconfig } }
