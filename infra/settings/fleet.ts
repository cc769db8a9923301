import type { HubFunction } from '../../eventing/api/function.js';
import { ifInstalled } from '../../eventing/kube/errors.js';
import { conditionOf, isDeleting, sameKind } from '../../eventing/kube/objects.js';
import { inScope } from '../../eventing/kube/scope.js';
import { secondsBetween } from '../../eventing/kube/time.js';
import type { Reader, Scope } from '../../eventing/kube/types.js';
import type { Fleet, Member, Problem } from '../../eventing/rollout/fleet.js';
import { ADDON_AVAILABLE, ManagedClusterAddOn } from '../../functions/_ocm/addon.js';
import { addonFault } from '../../functions/_ocm/addon-health.js';
import { isOnline, JOINED, ManagedCluster } from '../../functions/_ocm/cluster.js';
import { ManifestWork } from '../../functions/_ocm/work.js';

const NEWCOMER_SECONDS = 600;

/** OCM's fleet, as one function's brake sees it. Works may hold secrets, so only those that it writes itself count. */
export function fleetFor({ access }: HubFunction): Fleet {
  const works = access.find(
    ({ kind, verbs, metadataOnly }) =>
      sameKind(kind, ManifestWork) && verbs.includes('list') && verbs.includes('patch') && !metadataOnly,
  );
  const staying = async (hub: Reader, name: string, metadataOnly = false) => {
    const cluster = await hub.get(ManagedCluster, { name }, { metadataOnly });
    return cluster && !isDeleting(cluster) ? cluster : undefined;
  };

  return {
    reads: [ManagedCluster, ManagedClusterAddOn],

    async members(hub, now) {
      const clusters = await ifInstalled(hub.list(ManagedCluster), []);
      return clusters.filter((cluster) => !isDeleting(cluster)).map((cluster) => memberOf(cluster, now));
    },

    isMember: async (hub, name) => (await staying(hub, name, true)) !== undefined,

    async problemsOf(hub, namespace) {
      const cluster = await staying(hub, namespace);
      if (!cluster?.spec?.hubAcceptsClient) return [];
      // What an offline cluster last said of its add-ons is no news.
      if (!isOnline(cluster)) return [{ type: 'offline', what: 'the cluster is offline' }];
      const addons = await ifInstalled(hub.list(ManagedClusterAddOn, { namespace }), []);
      const own = works ? await worksIn(hub, { ...works.scope, namespace }) : [];
      return [...own.flatMap(workProblems), ...addons.flatMap(addonProblems)];
    },
  };
}

function memberOf(cluster: ManagedCluster, now: Date): Member {
  const { name, labels } = cluster.metadata;
  const joined = conditionOf(cluster, JOINED);
  const newcomer =
    joined?.status !== 'True' || secondsBetween(joined.lastTransitionTime ?? now, now) < NEWCOMER_SECONDS;
  return { name, labels, online: isOnline(cluster), newcomer };
}

async function worksIn(hub: Reader, scope: Scope): Promise<ManifestWork[]> {
  const works = await hub.list(ManifestWork, { namespace: scope.namespace, selector: scope.selector });
  return works.filter((work) => inScope(scope, work) && !isDeleting(work));
}

function addonProblems(addon: ManagedClusterAddOn): Problem[] {
  const name = `add-on ${addon.metadata.name}`;
  const fault = addonFault(addon);
  if (fault) return [{ type: 'unhealthy', what: `${name} is unhealthy`, detail: fault.message }];
  const silent = conditionOf(addon, ADDON_AVAILABLE)?.status === 'Unknown' && !isDeleting(addon);
  return silent ? [{ type: 'silent', what: `${name} has stopped reporting` }] : [];
}

function workProblems(work: ManifestWork): Problem[] {
  const { name, generation } = work.metadata;
  const [applied, available] = [conditionOf(work, 'Applied'), conditionOf(work, 'Available')];
  if (!applied || (applied.observedGeneration ?? generation) !== generation) {
    return [{ type: 'silent', what: `the agent has not applied ManifestWork ${name}` }];
  }
  const fault = [applied, available].find((condition) => condition?.status === 'False');
  return fault ? [{ type: 'unhealthy', what: `ManifestWork ${name} is not ${fault.type}`, detail: fault.message }] : [];
}
