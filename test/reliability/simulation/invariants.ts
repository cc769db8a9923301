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

/** What must hold after every single write. */
export class Invariants {
  #world;
  /** The uids of the ManagedClusters that have been accepted. */
  #accepted = new Set();
  /** Names accepted since the hub was last at rest. A run that read one may write after its successor has appeared. */
  #entitled = new Set();
  /** For each object under deletion, what stood when that began. An overtaken run may still add to it, and clean up. */
  #standing = new Map();

  constructor(world) {
    this.#world = world;
  }

  wasAccepted(cluster) {
    return this.#accepted.has(cluster?.metadata.uid);
  }

  atRest() {
    this.#entitled = new Set(CLUSTERS.filter((name) => this.wasAccepted(viewOf(this.#world, name).cluster)));
  }

  /** `actor` is the function that made the change, if one did. */
  observe({ before, after }, actor) {
    this.#remember(before, after);
    if (!actor) return;
    const fault = this.#accessFault(before, after) ?? this.#lossFault(before, after) ?? this.#orderFault(before, after);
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
