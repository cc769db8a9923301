import { type Context, create, objectOf, type Plan, waitFor } from 'hubfn';
import { Namespace } from 'hubfn/kinds';
import { ADDON_SWITCHES, type AddonSwitch, KlusterletAddonConfig } from '../_ocm/addon-config.js';
import { isAccepted, type ManagedCluster, UNACCEPTED } from '../_ocm/cluster.js';
import { isTrue } from '../_ocm/metadata.js';
import { hostingClusterOf } from './hosting.js';

interface Profile {
  readonly reason: string;
  readonly enabled: readonly AddonSwitch[];
  readonly clusterLabels?: Record<string, string>;
}

const ALL: readonly AddonSwitch[] = [
  'applicationManager',
  'certPolicyController',
  'policyController',
  'searchCollector',
];

/** For a cluster that has no config: makes one, if its annotations call for it. */
export async function createDefaultConfig(cluster: ManagedCluster, { kube }: Context): Promise<Plan> {
  const { name } = cluster.metadata;
  const profile = profileOf(cluster);
  if (!profile) return [];
  if (!isAccepted(cluster)) return [waitFor(UNACCEPTED)];
  // The namespace comes with acceptance, which updates the cluster.
  if (!(await kube.get(Namespace, { name }))) return [waitFor(`namespace ${name} to be created`)];

  const { reason, enabled, clusterLabels } = profile;
  const switches = Object.fromEntries(ADDON_SWITCHES.map((addon) => [addon, { enabled: enabled.includes(addon) }]));
  const spec = { clusterName: name, clusterNamespace: name, clusterLabels, proxyConfig: {}, ...switches };
  return [create(objectOf(KlusterletAddonConfig, { namespace: name, name }, { spec }), reason)];
}

function profileOf(cluster: ManagedCluster): Profile | undefined {
  const { annotations = {} } = cluster.metadata;
  if (isTrue(annotations['addon.open-cluster-management.io/disable-automatic-installation'])) return undefined;
  if (hostingClusterOf(cluster)) return { reason: 'the cluster is in hosted mode', enabled: ['policyController'] };

  const provisioner = annotations['cluster.open-cluster-management.io/provisioner'] ?? '';
  if (provisioner.includes('ClusterClaim.hive.openshift.io')) {
    return { reason: 'the cluster comes from a ClusterClaim', enabled: ALL, clusterLabels: { vendor: 'OpenShift' } };
  }
  if (provisioner.includes('HypershiftDeployment.cluster.open-cluster-management.io')) {
    return {
      reason: 'the cluster comes from a HypershiftDeployment',
      enabled: ['certPolicyController', 'policyController'],
    };
  }
  const asked = isTrue(annotations['agent.open-cluster-management.io/create-with-default-klusterletaddonconfig']);
  return asked ? { reason: 'the cluster asks for the default add-ons', enabled: ALL } : undefined;
}
