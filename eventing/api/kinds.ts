// The entry point `hubfn/kinds`: Kubernetes' own kinds, and the rules that all kinds share.
export {
  ClusterRole,
  ClusterRoleBinding,
  ConfigMap,
  Lease,
  Namespace,
  type PolicyRule,
  RBAC_GROUP,
  Role,
  RoleBinding,
  Secret,
  ServiceAccount,
  type Subject,
} from '../kube/kinds.js';
export {
  CronJob,
  DaemonSet,
  Ingress,
  Job,
  LimitRange,
  NetworkPolicy,
  Node,
  PersistentVolumeClaim,
  Pod,
  PodDisruptionBudget,
  ResourceQuota,
  Service,
  StatefulSet,
} from '../kube/common-kinds.js';
export { Deployment } from '../kube/deployment.js';
export { isDnsLabel, isDnsSubdomain, isLabelKey, isLabelValue, isObjectName } from '../kube/names.js';
export { isLeaseCurrent, microTimestamp } from '../kube/lease.js';
export { conditions } from '../kube/metadata.js';
