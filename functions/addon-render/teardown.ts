import {
  andThen,
  type Change,
  conditionOf,
  type Context,
  describe,
  formatDuration,
  isDeleting,
  patch,
  type Plan,
  remove,
  removeFinalizers,
  secondsAfter,
  setAnnotations,
  timestamp,
  waitFor,
  warn,
} from 'hubfn';
import { type Fields, isRecord } from '../_ocm/json.js';
import { ADDON_CLEANUP_FINALIZER, KlusterletAddonConfig } from '../_ocm/addon-config.js';
import { AVAILABLE, isAccepted, isOnline, type ManagedCluster } from '../_ocm/cluster.js';
import type { ManifestWork } from '../_ocm/work.js';
import { DELETE_LATER, type Installation, readInstallation } from './installation.js';
import { report, revoke, unregister } from './registration.js';
import type { Settings } from './settings.js';

const LEAVING = 'its KlusterletAddonConfig is being deleted';
const DONE = 'the add-ons are torn down';

interface Stage {
  readonly what: string;
  readonly works: readonly ManifestWork[];
}

/** Each stage is gone before the next begins. No progress is recorded: it follows from which works remain. */
export async function teardown(
  cluster: ManagedCluster | undefined,
  config: KlusterletAddonConfig,
  { kube, settings, now }: Context<Settings>,
): Promise<Plan> {
  const { name } = config.metadata;
  const installation = await readInstallation(kube, name);
  // If the config has gone since it was read, what was found may be a successor's.
  const current = await kube.get(KlusterletAddonConfig, config.metadata);
  if (current?.metadata.uid !== config.metadata.uid) return [];

  const { addons, operator } = installation;
  const accepted = cluster !== undefined && isAccepted(cluster);
  const unregistering = [
    addons.filter(({ work }) => !work).map((installed) => unregister(installed, LEAVING)),
    accepted ? [] : revoke(addons.filter(({ work }) => work)),
  ];

  const stage = nextStage(installation);
  if (!stage) {
    const release = [config, cluster].map(
      (held) => [andThen, removeFinalizers(held, [ADDON_CLEANUP_FINALIZER], DONE)] as const,
    );
    return [unregistering, release];
  }
  if (!cluster) return [unregistering, abandon(stage, 'its cluster is gone')];

  const grace = settings.offlineGraceSeconds;
  const deadline = isOnline(cluster) ? undefined : secondsAfter(offlineSince(cluster, config) ?? now, grace);
  if (deadline && now >= deadline) {
    return [unregistering, abandon(stage, `its cluster has been offline for ${formatDuration(grace)} or more`)];
  }

  const uninstalling = addons.filter(({ work }) => work);
  const awaited = `the agent to remove ${stage.what} (${stage.works.map(({ metadata }) => metadata.name).join(', ')})`;
  return [
    stateOrder(installation, stage),
    uninstalling.length > 0 && accepted ? [restore(operator), andThen] : [],
    stage.works.map((work) => remove(work, LEAVING)),
    uninstalling.map((installed) => report(installed, name, now, 'the agent to remove its ManifestWork')),
    unregistering,
    waitFor(deadline ? `${awaited}; the cluster is offline, and is given until ${timestamp(deadline)}` : awaited),
    deadline ? [] : overdue(stage, grace, now),
  ];
}

/** For works that were made without it. */
function stateOrder(installation: Installation, { works }: Stage): Plan {
  return (['operator', 'crds'] as const).map((part) => {
    const work = installation[part];
    return work && !works.includes(work) ? setAnnotations(work, DELETE_LATER[part], 'it must go later') : undefined;
  });
}

// The operator uninstalls the add-ons, so it must outlive them. Both need the CRDs.
function nextStage({ addons, operator, crds }: Installation): Stage | undefined {
  return [
    { what: 'the add-ons', works: addons.flatMap(({ work }) => work ?? []) },
    { what: 'the operator', works: operator ? [operator] : [] },
    { what: 'the CRDs', works: crds ? [crds] : [] },
  ].find(({ works }) => works.length > 0);
}

function offlineSince(cluster: ManagedCluster, config: KlusterletAddonConfig): string | undefined {
  const available = conditionOf(cluster, AVAILABLE);
  const since = available ? available.lastTransitionTime : cluster.metadata.creationTimestamp;
  return since ?? config.metadata.deletionTimestamp;
}

/** No agent will release these works, so whatever they put on the cluster stays there. */
function abandon({ works }: Stage, why: string): Plan {
  return works.map((work) => [
    removeFinalizers(work, work.metadata.finalizers ?? [], `${why}, so what it installed is abandoned`),
    remove(work, LEAVING),
  ]);
}

/** An operator that was scaled to zero during a pause would never release the add-ons' objects. */
function restore(operator: ManifestWork | undefined): Change | undefined {
  const live = operator?.spec?.workload?.manifests ?? [];
  if (!operator || isDeleting(operator) || !live.some(isScaledToZero)) return undefined;
  const manifests = live.map((item) =>
    isScaledToZero(item) ? { ...item, spec: { ...item.spec, replicas: 1 } } : item,
  );
  return patch(operator, { spec: { workload: { manifests } } }, 'the operator must run to uninstall the add-ons');
}

function isScaledToZero(manifest: unknown): manifest is Fields & { spec: Fields } {
  return (
    isRecord(manifest) && manifest.kind === 'Deployment' && isRecord(manifest.spec) && manifest.spec.replicas === 0
  );
}

/** An online cluster is never forced, since that would leave add-ons running that nobody manages. */
function overdue({ works }: Stage, graceSeconds: number, now: Date): Plan {
  return works.map((work) => {
    const since = work.metadata.deletionTimestamp;
    if (!since || now <= secondsAfter(since, graceSeconds)) return undefined;
    return warn(
      `${describe(work)} has been deleting since ${since} although its cluster is online. ` +
        "Check the work agent and the add-on operator there, or remove the work's finalizers to abandon it.",
    );
  });
}
