import type { AccessVerb } from '../../eventing/api/declaration.js';
import type { HubFunction } from '../../eventing/api/function.js';
import { ClusterRole, ServiceAccount } from '../../eventing/kube/kinds.js';
import { hasLabel, type LabelSelector } from '../../eventing/kube/selector.js';
import type { Kind } from '../../eventing/kube/types.js';
import { ManagedClusterAddOn } from '../../functions/_ocm/addon.js';
import { CLUSTER_NAME_LABEL } from '../../functions/_ocm/cluster.js';
import { Klusterlet } from '../../functions/_ocm/klusterlet.js';
import { ADDONS_LOCK, REGISTRATION, REGISTRATION_LOCK } from '../../functions/take-over/locks.js';

/** A Go controller whose job some function does. */
export interface Controller {
  readonly name: string;
  readonly deployments: readonly string[];
  /** Whether a function does some of its job, judged by the writes that the function declares. */
  readonly overlaps: (fn: HubFunction) => boolean;
  /** Where they overlap they write the same values, so both may run. */
  readonly agrees?: boolean;
  /** It is to keep running, and this is what is then left to the function. */
  readonly leaves?: string;
  /** The Lease, beside its Deployment, that `--take-over` holds. */
  readonly lock?: string;
  /** Objects on which it leaves its field manager. That shows it even where it runs in another cluster. */
  readonly traces: { readonly kind: Kind; readonly selector?: LabelSelector; readonly managers: readonly string[] };
}

function writes({ access }: HubFunction, kind: string, verb: AccessVerb): boolean {
  return access.some((entry) => entry.kind.kind === kind && entry.verbs.includes(verb));
}

function writesOnly({ access }: HubFunction, kind: string, verb: AccessVerb): boolean {
  return access.every((entry) =>
    entry.verbs.every((other) => other === 'get' || other === 'list' || (other === verb && entry.kind.kind === kind)),
  );
}

const registration = {
  deployments: ['cluster-manager-registration-controller'],
  lock: REGISTRATION_LOCK,
  // Not on ManagedClusters, where the agent writes under the same name.
  traces: { kind: ClusterRole, selector: hasLabel(CLUSTER_NAME_LABEL), managers: ['registration'] },
} as const;

export const CONTROLLERS: readonly Controller[] = [
  {
    ...registration,
    name: REGISTRATION,
    overlaps: (fn) =>
      writes(fn, 'ManagedCluster', 'patch/status') ||
      writes(fn, 'ClusterProfile', 'create') ||
      writes(fn, 'CertificateSigningRequest', 'patch/approval'),
  },
  {
    ...registration,
    name: "OCM's add-on health labeller",
    overlaps: (fn) => writes(fn, 'ManagedCluster', 'patch') && writesOnly(fn, 'ManagedCluster', 'patch'),
    agrees: true,
  },
  {
    name: 'klusterlet-addon-controller',
    deployments: ['klusterlet-addon-controller', 'klusterlet-addon-controller-v2'],
    lock: ADDONS_LOCK,
    overlaps: (fn) => writes(fn, 'ManagedClusterAddOn', 'create'),
    traces: { kind: ManagedClusterAddOn, managers: ['klusterlet-addon-controller'] },
  },
  {
    name: "OCM's klusterlet operator",
    deployments: ['klusterlet'],
    leaves: 'it wires the agent, and multiple-hubs only reports status',
    overlaps: (fn) => writes(fn, 'Klusterlet', 'patch/status'),
    traces: { kind: Klusterlet, managers: ['registration-operator'] },
  },
  {
    name: 'the toolchain operator',
    deployments: ['host-operator-controller-manager', 'member-operator-controller-manager'],
    overlaps: (fn) => writes(fn, 'ServiceAccount', 'create'),
    traces: {
      kind: ServiceAccount,
      selector: { matchLabels: { 'toolchain.dev.openshift.com/provider': 'toolchaincluster-resources-controller' } },
      managers: ['kubesaw-host-operator', 'kubesaw-member-operator'],
    },
  },
];
