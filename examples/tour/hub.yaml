# What the hub holds before the tour begins: its images, and a hosted cluster with its kubeconfig.
apiVersion: v1
kind: ConfigMap
metadata:
  name: image-manifest-2.4.9
  namespace: open-cluster-management
  labels:
    ocm-configmap-type: image-manifest
    ocm-release-version: 2.4.9
data:
  klusterlet_addon_operator: registry.example.com/ocm/klusterlet-addon-operator:2.4.9
  multicloud_manager: registry.example.com/ocm/multicloud-manager:2.4.9
  config_policy_controller: registry.example.com/ocm/config-policy-controller:2.4.9
  governance_policy_spec_sync: registry.example.com/ocm/governance-policy-spec-sync:2.4.9
  governance_policy_status_sync: registry.example.com/ocm/governance-policy-status-sync:2.4.9
  governance_policy_template_sync: registry.example.com/ocm/governance-policy-template-sync:2.4.9
---
apiVersion: hypershift.openshift.io/v1beta1
kind: HostedCluster
metadata:
  name: east
  namespace: clusters
status:
  conditions:
    - { type: Available, status: 'True', reason: AsExpected }
---
apiVersion: v1
kind: Secret
metadata:
  name: external-managed-kubeconfig
  namespace: klusterlet-east
stringData:
  kubeconfig: not a real one
