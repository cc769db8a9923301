import type { ManagedCluster } from '../_ocm/cluster.js';
import { isTrue } from '../_ocm/metadata.js';

/** The cluster that runs this one's hostable add-ons, if it is in hosted mode. */
export function hostingClusterOf({ metadata: { annotations = {} } }: ManagedCluster): string | undefined {
  const hosted =
    annotations['import.open-cluster-management.io/klusterlet-deploy-mode'] === 'Hosted' &&
    isTrue(annotations['addon.open-cluster-management.io/enable-hosted-mode-addons']);
  return (hosted && annotations['import.open-cluster-management.io/hosting-cluster-name']) || undefined;
}
