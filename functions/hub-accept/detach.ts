import {
  andThen,
  hasFinalizer,
  ifInstalled,
  isOwnedBy,
  type KubeObject,
  type Plan,
  type Reader,
  remove,
  removeFinalizers,
  setConditions,
  waitFor,
} from 'hubfn';
import { ADDON_CLEANUP_FINALIZER, KlusterletAddonConfig } from '../_ocm/addon-config.js';
import { ManagedClusterAddOn } from '../_ocm/addon.js';
import { ManagedCluster } from '../_ocm/cluster.js';
import { ManifestWork, WORK_CLEANUP_FINALIZER } from '../_ocm/work.js';
import { type AgentAccess, releaseWorkBinding, revokeAll } from './access.js';

export const RESOURCE_FINALIZER = 'cluster.open-cluster-management.io/resource-cleanup';
export const ACCESS_FINALIZER = 'cluster.open-cluster-management.io/api-resource-cleanup';

const CLEANUP_PRIORITY = 'open-cluster-management.io/cleanup-priority';
const DETACHING = 'the cluster is being detached';

/** Access goes at once; then the add-ons, then the works, then the cluster. Its namespace stays. */
export async function detach(kube: Reader, cluster: ManagedCluster, access: AgentAccess, now: Date): Promise<Plan> {
  const namespace = cluster.metadata.name;
  const revocation = revokeAll(namespace, access, DETACHING);
  const [addons, works] = await Promise.all([
    ifInstalled(kube.list(ManagedClusterAddOn, { namespace }), []),
    ifInstalled(kube.list(ManifestWork, { namespace }), []),
  ]);

  if (addons.length + works.length > 0) {
    // If the cluster has gone since it was read, what was found may be a successor's.
    const current = await kube.get(ManagedCluster, cluster.metadata);
    if (current?.metadata.uid !== cluster.metadata.uid) return [];

    // addon-render removes its own works, in an order that matters.
    // Its finalizer comes before its works, so only a read after theirs is sure to show it.
    const configs = await ifInstalled(kube.list(KlusterletAddonConfig, { namespace }), []);
    const tearingDown = configs.filter((config) => hasFinalizer(config, ADDON_CLEANUP_FINALIZER));
    const ours = works.filter(
      (work) => !tearingDown.some(({ metadata }) => isOwnedBy(work, KlusterletAddonConfig, metadata.name)),
    );
    const remaining = [count(addons, 'ManagedClusterAddOn'), count(works, 'ManifestWork')].flat().join(' and ');
    const condition = {
      status: 'False',
      reason: 'ResourceRemaining',
      message: `Waiting for ${remaining} to go`,
    } as const;
    return [
      revocation,
      firstToGo(addons.length > 0 ? addons : ours).map((object) => remove(object, DETACHING)),
      setConditions(cluster, [{ type: 'Deleting', ...condition }], now, 'its namespace is not yet cleared'),
      waitFor(`${remaining} to go`),
    ];
  }

  // The work binding is released a pass after its deletion, and the cluster must not go before it.
  if (hasFinalizer(access.work, WORK_CLEANUP_FINALIZER)) return [revocation, await releaseWorkBinding(kube, access)];

  const condition = { status: 'True', reason: 'NoResource', message: 'No add-ons or works remain' } as const;
  return [
    revocation,
    andThen,
    setConditions(cluster, [{ type: 'Deleting', ...condition }], now, 'its namespace is cleared'),
    removeFinalizers(cluster, [RESOURCE_FINALIZER, ACCESS_FINALIZER], 'its access, add-ons and works are gone'),
  ];
}

function firstToGo(objects: readonly KubeObject[]): KubeObject[] {
  const lowest = Math.min(...objects.map(priorityOf));
  return objects.filter((object) => priorityOf(object) === lowest);
}

function priorityOf({ metadata }: KubeObject): number {
  const text = metadata.annotations?.[CLEANUP_PRIORITY] ?? '';
  return /^\+?\d+$/.test(text) && Number(text) <= 100 ? Number(text) : 0;
}

function count(objects: readonly KubeObject[], kind: string): string[] {
  if (objects.length === 0) return [];
  const names = objects.slice(0, 3).map(({ metadata }) => metadata.name);
  const listed = objects.length > names.length ? [...names, '...'] : names;
  return [`${objects.length} ${kind}${objects.length > 1 ? 's' : ''} (${listed.join(', ')})`];
}
