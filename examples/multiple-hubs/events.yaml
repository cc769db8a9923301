# The Klusterlet lists two hubs, but the standby's Secret is missing.
apiVersion: operator.open-cluster-management.io/v1
kind: Klusterlet
metadata:
  name: klusterlet
spec:
  clusterName: east
  registrationConfiguration:
    featureGates:
      - { feature: MultipleHubs, mode: Enable }
    bootstrapKubeConfigs:
      type: LocalSecrets
      localSecretsConfig:
        kubeConfigSecrets:
          - name: hub1-bootstrap
          - name: hub2-bootstrap
---
# Then it arrives.
apiVersion: v1
kind: Secret
metadata:
  namespace: open-cluster-management-agent
  name: hub2-bootstrap
stringData:
  kubeconfig: |
    apiVersion: v1
    kind: Config
    current-context: hub
    contexts: [{ name: hub, context: { cluster: hub, user: agent } }]
    clusters: [{ name: hub, cluster: { server: 'https://hub2.example:6443' } }]
    users: [{ name: agent, user: { token: example } }]
