import { describe, hasFinalizer, isDeleting } from 'hubfn';
import { ADDON_CLEANUP_FINALIZER } from '../../../functions/_ocm/addon-config.js';
import { agentGroup } from '../../../functions/_ocm/cluster.js';
import { RESOURCE_FINALIZER } from '../../../functions/hub-accept/detach.js';
import { CLUSTERS, THEIRS, viewOf } from './view.js';

const marksOfOthers = (object) => JSON.stringify(object).match(new RegExp(`"${THEIRS}\\w+"`, 'g')) ?? [];
const stageOf = ({ kind, metadata }) => {
  const part = kind === 'ManifestWork' && /-klusterlet-addon-(\w+)$/.exec(metadata.name)?.[1];
  return part ? ({ operator: 1, crds: 2 }[part] ?? 0) : undefined;
};
const grantsTo = (name, object) => object.subjects?.some((subject) => subject.name === agentGroup(name));
const secretIn = (work) =>
  Number(work?.spec?.workload?.manifests.find(({ kind }) => kind === 'Secret')?.data['.dockerconfigjson'] ?? 0);

/** What must hold after every single write. */
export class Invariants {
  #world;
  /** The uids of the ManagedClusters that have been accepted. */
  #accepted = new Set();
  /** Names accepted since the hub was last at rest. A run that read one may write after its successor has appeared. */
  #entitled = new Set();
  /** Like `#entitled`, but a denial ends it too. A denied cluster keeps only the right to read of its denial. */
  #welcome = new Set();
  /** For each name, the newest pull secret that has existed while its cluster was accepted. */
  #newestSecret = new Map();
  /** For each object under deletion, what stood when that began. An overtaken run may still add to it, and clean up. */
  #standing = new Map();

  constructor(world) {
    this.#world = world;
  }

  wasAccepted(cluster) {
    return this.#accepted.has(cluster?.metadata.uid);
  }

  atRest() {
    this.#welcome.clear();
    this.#rememberWelcome();
    this.#entitled = new Set(CLUSTERS.filter((name) => this.wasAccepted(viewOf(this.#world, name).cluster)));
  }

  /** `actor` is the function that made the change, if one did. */
  observe({ before, after }, actor) {
    this.#remember(before, after);
    this.#rememberWelcome();
    if (!actor) return;
    const fault =
      this.#accessFault(before, after) ??
      this.#giftFault(before, after) ??
      this.#lossFault(before, after) ??
      this.#orderFault(before, after);
    if (fault) this.#world.scheduler.fail(`${actor}, writing ${describe(after ?? before)}: ${fault}`);
  }

  #remember(before, after) {
    if (after?.kind === 'ManagedCluster' && after.spec.hubAcceptsClient) {
      this.#accepted.add(after.metadata.uid);
      this.#entitled.add(after.metadata.name);
    }
    if (!after || !isDeleting(after) || isDeleting(before)) return;
    if (!['ManagedCluster', 'KlusterletAddonConfig'].includes(after.kind)) return;
    const { name, uid } = after.metadata;
    const isContent = ({ kind, metadata }) =>
      metadata.namespace === name && /^(ManifestWork|ManagedClusterAddOn)$/.test(kind);
    const standing = this.#world.hub.objects().filter((object) => isContent(object) || grantsTo(name, object));
    this.#standing.set(uid, new Set(standing.map(({ metadata }) => metadata.uid)));
  }

  #accessFault(before, after) {
    const name = !before && CLUSTERS.find((name) => grantsTo(name, after) && !this.#entitled.has(name));
    return name ? `access for ${name}, which was never accepted` : undefined;
  }

  #rememberWelcome() {
    for (const name of CLUSTERS.filter((name) => viewOf(this.#world, name).cluster?.spec.hubAcceptsClient)) {
      this.#welcome.add(name);
      this.#newestSecret.set(name, this.#world.rotations);
    }
  }

  /** A cluster that is not accepted gets nothing: no work, no add-on, no binding, and no newer secret. */
  #giftFault(before, after) {
    const name = after?.metadata.namespace;
    if (!CLUSTERS.includes(name) || !/^(ManifestWork|ManagedClusterAddOn|RoleBinding)$/.test(after.kind))
      return undefined;
    const secret = secretIn(after);
    if (secret !== secretIn(before) && secret > (this.#newestSecret.get(name) ?? 0)) {
      return `a pull secret for ${name} that is newer than its acceptance`;
    }
    return before || this.#welcome.has(name) ? undefined : `made for ${name}, which is not accepted`;
  }

  #lossFault(before, after) {
    if (!before) return undefined;
    // An object may go with a third party's labels on it, but not with its finalizer.
    const kept = marksOfOthers(after ?? {});
    const lost = marksOfOthers(after ? before : (before.metadata.finalizers ?? [])).find(
      (mark) => !kept.includes(mark),
    );
    return lost && `a third party's ${lost} is lost`;
  }

  #orderFault(before, after) {
    if (!before) return undefined;
    const released = (finalizer) => hasFinalizer(before, finalizer) && !hasFinalizer(after, finalizer);
    const deleted = !isDeleting(before) && (!after || isDeleting(after));
    let remaining = [];
    if (deleted && stageOf(before) > 0) {
      const owner = before.metadata.ownerReferences[0].uid;
      if (!this.#standing.has(owner) && !this.#isLeaving(before)) return 'deleted although its config is staying';
      remaining = this.#remainingOf(owner).filter((object) => stageOf(object) < stageOf(before));
    } else if (before.kind === 'KlusterletAddonConfig' && released(ADDON_CLEANUP_FINALIZER)) {
      remaining = this.#remainingOf(before.metadata.uid).filter((object) => stageOf(object) !== undefined);
    } else if (before.kind === 'ManagedCluster' && released(RESOURCE_FINALIZER)) {
      remaining = this.#remainingOf(before.metadata.uid);
    }
    return remaining.length > 0 ? `teardown is out of order: ${describe(remaining[0])} remains` : undefined;
  }

  #isLeaving({ metadata }) {
    const { cluster, config } = viewOf(this.#world, metadata.namespace);
    return !cluster || isDeleting(cluster) || config?.metadata.uid !== metadata.ownerReferences[0].uid;
  }

  #remainingOf(uid) {
    return this.#world.hub.objects().filter(({ metadata }) => this.#standing.get(uid)?.has(metadata.uid));
  }
}
