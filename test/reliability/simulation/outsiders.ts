// The programs around the functions: each cluster's agents, the garbage collector and the HyperShift add-on.
import {
  addFinalizers,
  create,
  isDeleting,
  patch,
  remove,
  removeFinalizers,
  setConditions,
  timestamp,
  withConditions,
} from 'hubfn';
import { Lease, microTimestamp, RoleBinding, Secret } from 'hubfn/kinds';
import { refOf } from '../../../eventing/kube/objects.js';
import { ManagedClusterAddOn } from '../../../functions/_ocm/addon.js';
import { AVAILABLE, JOINED, ManagedCluster } from '../../../functions/_ocm/cluster.js';
import { ManifestWork, WORK_CLEANUP_FINALIZER } from '../../../functions/_ocm/work.js';
import { HostedCluster } from '../../../functions/hosted-kubeconfig/hosted-cluster.js';
import { WAKE_ANNOTATION } from '../../../functions/hosted-kubeconfig/repair.js';
import { secret } from '../../functions/hosted-kubeconfig/fixtures.js';
import { CLUSTERS, viewOf } from './view.js';

const healthy = (...types) => types.map((type) => ({ type, status: 'True', reason: 'Reported', message: 'Reported' }));

/** The writes that they have yet to make, as `[kind, change]`. Agents write only where they have been given access. */
export async function choresOf(world) {
  const chores = [];
  for (const name of CLUSTERS) {
    const view = viewOf(world, name);
    if (!world.silent.has(name)) chores.push(await registrationAgent(world, view), await workAgent(world, view));
    chores.push(await garbageCollector(world, view), await hyperShift(world, name));
  }
  return chores.flat().filter(([, change]) => change);
}

export function doChore(hub, [kind, { type, object, patch, subresource }]) {
  if (type === 'patch') return hub.patch(kind, object.metadata, patch, { subresource });
  return type === 'delete' ? hub.delete(kind, object.metadata) : hub.put(object);
}

/** Renewals are prompt, or a lease would expire merely because the scheduler was slow. */
export async function renewLeases(world) {
  for (const name of CLUSTERS) {
    const view = viewOf(world, name);
    const change = view.responsive && view.registration && view.lease && renewal(world, view.lease);
    if (change) await doChore(world.hub, [Lease, change]);
  }
}

const renewal = ({ now }, lease) => patch(lease, { spec: { renewTime: microTimestamp(now) } });

async function registrationAgent(world, { name, cluster, accepted, registration, lease }) {
  if (!accepted || !registration || !lease) return [];
  const overdue = renewal(world, lease);
  if (overdue) return [[Lease, overdue]];
  const addons = await world.hub.list(ManagedClusterAddOn, { namespace: name });
  return [
    [ManagedCluster, setConditions(cluster, healthy(JOINED, AVAILABLE), world.now)],
    ...addons.map((addon) => [ManagedClusterAddOn, setConditions(addon, healthy('Available'), world.now)]),
  ];
}

async function workAgent({ hub, now }, { name, workBinding }) {
  const works = workBinding ? await hub.list(ManifestWork, { namespace: name }) : [];
  return works.map((work) => {
    if (isDeleting(work)) return [ManifestWork, removeFinalizers(work, [WORK_CLEANUP_FINALIZER])];
    const status = {
      conditions: withConditions(work.status?.conditions, healthy('Applied', 'Available'), now),
      resourceStatus: { manifests: work.spec.workload?.manifests.map(() => ({ conditions: healthy('Applied') })) },
    };
    const change =
      addFinalizers(work, [WORK_CLEANUP_FINALIZER]) ?? patch(work, { status }, '', { subresource: 'status' });
    return [ManifestWork, change];
  });
}

async function garbageCollector({ hub }, { name, config }) {
  const isOrphan = ({ metadata }) => metadata.ownerReferences?.every(({ uid }) => uid !== config?.metadata.uid);
  const chores = [];
  for (const kind of [ManifestWork, ManagedClusterAddOn, RoleBinding]) {
    const orphans = (await hub.list(kind, { namespace: name })).filter(isOrphan);
    chores.push(...orphans.map((orphan) => [kind, remove(orphan)]));
  }
  return chores;
}

async function hyperShift({ hub, now }, name) {
  const { metadata } = await hub.get(HostedCluster, { namespace: 'clusters', name });
  const wanted = secret(`klusterlet-${name}`);
  const woken = metadata.annotations?.[WAKE_ANNOTATION] === timestamp(now);
  return woken && !hub.peek(refOf(wanted)) ? [[Secret, create(wanted)]] : [];
}
