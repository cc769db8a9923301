import type { Access } from '../api/declaration.js';
import type { LiveClient, WatchOptions } from '../kube/client/live-client.js';
import { ObjectIndex } from '../kube/object-index.js';
import { kindId } from '../kube/objects.js';
import { secondsBetween } from '../kube/time.js';
import { listOptionsOf } from './snapshot.js';

export type WatchableHub = Pick<LiveClient, 'listWithVersion' | 'watch'>;

interface Copy {
  readonly index: Promise<ObjectIndex>;
  readonly stop: AbortController;
  heardAt: Date;
  usedAt: Date;
}

// A kind that never changes gets no bookmark unless etcd reports progress. Then a watch's end is its only sign of life.
const WATCH_SECONDS = 120;
const STALLED_SECONDS = WATCH_SECONDS + 30;
// An API server whose own cache is stuck would end its watches just as punctually.
const QUIET_SECONDS = 3600;
// Three of the longest usual ticks.
const UNUSED_SECONDS = 900;

/**
 * What sweeps list, kept up to date by watches, so that a hub at rest is not listed again and again. It only says which
 * keys to run: runs read the API server. It repairs nothing. A copy whose watch fails is dropped, and then listed anew.
 */
export class WatchCache {
  readonly #copies = new Map<string, Copy>();

  constructor(
    private readonly hub: WatchableHub,
    private readonly now: () => Date,
  ) {}

  /** `signal` can end the first list. */
  indexFor(access: Access, signal?: AbortSignal): Promise<ObjectIndex> {
    const now = this.now();
    for (const [id, { heardAt, usedAt }] of this.#copies) {
      const stalled = secondsBetween(heardAt, now) > STALLED_SECONDS;
      if (stalled || secondsBetween(usedAt, now) > UNUSED_SECONDS) this.#drop(id);
    }
    const id = JSON.stringify([kindId(access.kind), access.scope, access.metadataOnly]);
    const copy = this.#copies.get(id) ?? this.#start(id, access, signal);
    copy.usedAt = now;
    return copy.index;
  }

  close(): void {
    for (const id of this.#copies.keys()) this.#drop(id);
  }

  #start(id: string, access: Access, signal?: AbortSignal): Copy {
    const listing = this.hub.listWithVersion(access.kind, { ...listOptionsOf(access), signal });
    const index = listing.then(({ objects }) => new ObjectIndex(objects));
    const copy: Copy = { index, stop: new AbortController(), heardAt: this.now(), usedAt: this.now() };
    this.#copies.set(id, copy);
    Promise.all([index, listing])
      .then(([objects, { resourceVersion }]) => this.#follow(copy, objects, access, resourceVersion))
      .catch(() => this.#copies.get(id) === copy && this.#drop(id));
    return copy;
  }

  async #follow(copy: Copy, index: ObjectIndex, access: Access, from: string): Promise<void> {
    const { kind, scope, metadataOnly } = access;
    const [{ trim }, { signal }] = [listOptionsOf(access), copy.stop];
    let resourceVersion: string | undefined = from;
    let lastEventAt = this.now();
    while (!signal.aborted) {
      const began = this.now();
      const options: WatchOptions = { scope, metadataOnly, resourceVersion, signal, seconds: WATCH_SECONDS };
      let heard = false;
      for await (const { type, object } of this.hub.watch(kind, options)) {
        resourceVersion = object.metadata.resourceVersion;
        heard = true;
        copy.heardAt = lastEventAt = this.now();
        const kept = type === 'BOOKMARK' ? undefined : trim(object);
        if (kept && type === 'DELETED') index.delete(kept.metadata);
        else if (kept) index.set(kept);
      }
      const ended = (copy.heardAt = this.now());
      // A server that hangs up at once must not be hammered.
      if (!heard && secondsBetween(began, ended) < WATCH_SECONDS / 4) throw new Error('the watch ended at once');
      if (secondsBetween(lastEventAt, ended) > QUIET_SECONDS) throw new Error('the watch has long said nothing');
    }
  }

  #drop(id: string): void {
    this.#copies.get(id)?.stop.abort();
    this.#copies.delete(id);
  }
}
