import {
  andThen,
  type Change,
  conditionOf,
  hasFinalizer,
  ifInstalled,
  isDeleting,
  isOwnedBy,
  type Kind,
  type KubeObject,
  type Plan,
  remove,
  removeFinalizers,
  setConditions,
  waitFor,
} from 'hubfn';
import { ADDON_CLEANUP_FINALIZER, KlusterletAddonConfig } from '../_ocm/addon-config.js';
import { ManagedCluster } from '../_ocm/cluster.js';
import { CLEANUP_PRIORITY, ManifestWork, WORK_CLEANUP_FINALIZER } from '../_ocm/work.js';
import { type AgentAccess, releaseWorkBinding, revokeAll } from './access.js';
import { count, finalizersOn, remainsIn, wayOut } from './remains.js';
import type { AcceptContext } from './settings.js';

export const RESOURCE_FINALIZER = 'cluster.open-cluster-management.io/resource-cleanup';
export const ACCESS_FINALIZER = 'cluster.open-cluster-management.io/api-resource-cleanup';

const DETACHING = 'the cluster is being detached';
const DELETING = 'Deleting';
const WAITING = 'Waiting for ';

/** Access goes at once; then each of `kinds` in turn, then the cluster. Its namespace stays. */
export async function detach(
  cluster: ManagedCluster,
  access: AgentAccess,
  kinds: readonly Kind[],
  context: AcceptContext,
): Promise<Plan> {
  const { kube, now } = context;
  const revocation = revokeAll(cluster.metadata.name, access, DETACHING);
  const remains = await remainsIn(kube, cluster.metadata.name, kinds);
  if (remains.length > 0) {
    // If the cluster has gone since it was read, what was found may be a successor's.
    const current = await kube.get(ManagedCluster, cluster.metadata);
    return current?.metadata.uid === cluster.metadata.uid ? [revocation, await clear(cluster, remains, context)] : [];
  }

  // The work binding is released a pass after its deletion, and the cluster must not go before it.
  if (hasFinalizer(access.work, WORK_CLEANUP_FINALIZER)) return [revocation, await releaseWorkBinding(kube, access)];

  const ours = [RESOURCE_FINALIZER, ACCESS_FINALIZER];
  const others = finalizersOn([cluster], ours);
  return [
    revocation,
    andThen,
    report(cluster, undefined, now),
    removeFinalizers(cluster, ours, 'its access, add-ons and works are gone'),
    others === undefined ? undefined : waitFor(`the removal of ${others} from the cluster`),
  ];
}

async function clear(cluster: ManagedCluster, remains: KubeObject[][], { kube, now }: AcceptContext): Promise<Plan> {
  // addon-render removes its own works, in an order that matters.
  // Its finalizer comes before its works, so only a read after theirs is sure to show it.
  const configs = await ifInstalled(kube.list(KlusterletAddonConfig, { namespace: cluster.metadata.name }), []);
  const tearingDown = configs.filter((config) => hasFinalizer(config, ADDON_CLEANUP_FINALIZER));
  const keeperOf = (object: KubeObject) =>
    object.kind === ManifestWork.kind
      ? tearingDown.find(({ metadata }) => isOwnedBy(object, KlusterletAddonConfig, metadata.name))
      : undefined;

  const [first = []] = remains;
  // No event tells when addon-render begins to delete a work, so its works count as leaving from the start.
  const leaving = remains.flat().filter((object) => isDeleting(object) || keeperOf(object));
  const holders = finalizersOn([...leaving, ...first.flatMap((object) => keeperOf(object) ?? [])]);
  const awaited = `${count(remains)} to go${holders === undefined ? '' : `, held by ${holders}`}`;
  return [
    firstToGo(first.filter((object) => !keeperOf(object))).map((object) => remove(object, DETACHING)),
    report(cluster, awaited, now),
    waitFor(awaited),
    wayOut(
      cluster,
      leaving.filter((object) => !keeperOf(object)),
    ),
  ];
}

function report(cluster: ManagedCluster, awaited: string | undefined, now: Date): Change | undefined {
  const wanted = awaited
    ? ({ status: 'False', reason: 'ResourceRemaining', message: WAITING + awaited } as const)
    : ({ status: 'True', reason: 'NoResource', message: 'No add-ons or works remain' } as const);
  // OCM's controller says the same in its own words, and would write them back.
  const present = conditionOf(cluster, DELETING);
  const agrees = present?.status === wanted.status && present.reason === wanted.reason;
  if (agrees && !present.message?.startsWith(WAITING)) return undefined;
  const reason = `its namespace is ${awaited ? 'not yet cleared' : 'cleared'}`;
  return setConditions(cluster, [{ type: DELETING, ...wanted }], now, reason);
}

function firstToGo(objects: readonly KubeObject[]): KubeObject[] {
  const lowest = Math.min(...objects.map(priorityOf));
  return objects.filter((object) => priorityOf(object) === lowest);
}

function priorityOf({ metadata }: KubeObject): number {
  const text = metadata.annotations?.[CLEANUP_PRIORITY] ?? '';
  return /^\+?\d+$/.test(text) && Number(text) <= 100 ? Number(text) : 0;
}
