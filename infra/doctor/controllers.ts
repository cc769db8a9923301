import type { AccessVerb } from '../../eventing/declaration.js';
import { ClusterRole, ServiceAccount } from '../../eventing/kube/kinds.js';
import type { LabelSelector } from '../../eventing/kube/scope.js';
import type { Kind } from '../../eventing/kube/types.js';
import { ManagedClusterAddOn } from '../../functions/_shared/addon.js';
import { CLUSTER_NAME_LABEL } from '../../functions/_shared/cluster.js';
import { Klusterlet } from '../../functions/_shared/klusterlet.js';

/** A Go controller whose job some function does. */
export interface Controller {
  readonly name: string;
  readonly deployments: readonly string[];
  /** A function that declares any of these writes does some of its job. */
  readonly jobs: readonly (readonly [kind: string, verb: AccessVerb])[];
  /** Objects on which it leaves its field manager. That shows it even where it runs in another cluster. */
  readonly traces: { readonly kind: Kind; readonly labels?: LabelSelector; readonly managers: readonly string[] };
}

export const CONTROLLERS: readonly Controller[] = [
  {
    name: "OCM's registration controller",
    deployments: ['cluster-manager-registration-controller'],
    jobs: [
      ['ManagedCluster', 'patch/status'],
      ['CertificateSigningRequest', 'patch/approval'],
    ],
    // Not on ManagedClusters, where the agent writes under the same name.
    traces: { kind: ClusterRole, labels: { [CLUSTER_NAME_LABEL]: true }, managers: ['registration'] },
  },
  {
    name: 'klusterlet-addon-controller',
    deployments: ['klusterlet-addon-controller', 'klusterlet-addon-controller-v2'],
    jobs: [['ManagedClusterAddOn', 'create']],
    traces: { kind: ManagedClusterAddOn, managers: ['klusterlet-addon-controller'] },
  },
  {
    name: "OCM's klusterlet operator",
    deployments: ['klusterlet'],
    jobs: [['Klusterlet', 'patch/status']],
    traces: { kind: Klusterlet, managers: ['registration-operator'] },
  },
  {
    name: 'the toolchain operator',
    deployments: ['host-operator-controller-manager', 'member-operator-controller-manager'],
    jobs: [['ServiceAccount', 'create']],
    traces: {
      kind: ServiceAccount,
      labels: { 'toolchain.dev.openshift.com/provider': 'toolchaincluster-resources-controller' },
      managers: ['kubesaw-host-operator', 'kubesaw-member-operator'],
    },
  },
];
