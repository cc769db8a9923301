import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { asError } from '../support/errors.js';
import { ApiError, isExpired, KindMissingError } from '../kube/errors.js';
import type { LiveClient } from '../kube/client/live-client.js';
import { kindId, refOf, versionOf } from '../kube/objects.js';
import type { Kind, KubeObject, Scope } from '../kube/types.js';
import type { ObjectEvent } from '../controller/events.js';
import { ChangeFilter, type Subscriber } from './change-filter.js';
import type { Log } from '../telemetry/log.js';

export interface WatcherOptions {
  readonly log: Log;
  readonly signal: AbortSignal;
  readonly onEvent: (event: ObjectEvent, kind: Kind, object: KubeObject) => void;
  /** Changes to this kind may have been missed: its watch expired, or could not be started until now. */
  readonly onGap: (kind: Kind) => void;
  /** Fetches whole objects of a kind. By default only metadata is watched, unless a watch's `fields` need more. */
  readonly wholeObjects?: (kind: Kind) => boolean;
}

const VERBS = { ADDED: 'add', MODIFIED: 'update', DELETED: 'delete' } as const;
// These say nothing against the watch's place. Giving it up costs a sweep, which an ailing server can do without.
const RESUMABLE = [0, 401, 403, 408, 429, 502, 503];
const SHORTEST_PAUSE_MS = 200;
const LONGEST_PAUSE_MS = 10_000;

/**
 * Reports changes from now on, as ApiServerSource does, until the signal aborts. It keeps no objects.
 * Resolves once every watch has found its starting point or failed to, so that a sweep begun then leaves no gap.
 */
export async function startWatching(
  client: LiveClient,
  subscribers: readonly Subscriber[],
  options: WatcherOptions,
): Promise<void> {
  const streams = new Map<string, Stream>();
  for (const subscriber of subscribers) {
    const { watch } = subscriber;
    const { namespace, name, selector } = watch.scope;
    const id = JSON.stringify([kindId(watch.kind), namespace, name, selector]);
    const stream = streams.get(id) ?? new Stream(client, watch.kind, { namespace, name, selector }, options);
    stream.subscribers.push(subscriber);
    streams.set(id, stream);
  }
  const started = Promise.all([...streams.values()].map((stream) => stream.start()));
  if (!options.signal.aborted) await Promise.race([started, once(options.signal, 'abort')]);
}

/** One watch on the API server, shared by the declarations that select the same objects. */
class Stream {
  readonly subscribers: Subscriber[] = [];
  #resourceVersion?: string;
  #filter = new ChangeFilter([]);
  #complaint?: string;

  constructor(
    private readonly client: LiveClient,
    private readonly kind: Kind,
    private readonly scope: Scope,
    private readonly options: WatcherOptions,
  ) {}

  async start(): Promise<void> {
    await this.#findStart().catch((error: unknown) => this.#stumble(error));
    void this.#keepFollowing();
  }

  async #keepFollowing(): Promise<void> {
    const { signal, onGap } = this.options;
    let pauseMs = SHORTEST_PAUSE_MS;
    while (!signal.aborted) {
      const began = performance.now();
      try {
        if (this.#resourceVersion === undefined) {
          await this.#findStart();
          onGap(this.kind);
        }
        await this.#follow();
      } catch (error) {
        this.#stumble(error);
      }
      // Only a watch that lasted counts as healthy, so a server that hangs up at once is not hammered.
      pauseMs =
        performance.now() - began > LONGEST_PAUSE_MS ? SHORTEST_PAUSE_MS : Math.min(pauseMs * 2, LONGEST_PAUSE_MS);
      await sleep(pauseMs * (0.5 + Math.random() / 2), undefined, { signal }).catch(() => undefined);
    }
  }

  async #findStart(): Promise<void> {
    const { client, kind, scope, subscribers } = this;
    this.#filter = new ChangeFilter(subscribers);
    if (!subscribers.some(({ watch }) => watch.fields)) {
      this.#resourceVersion = await client.latestVersion(kind, scope);
      return;
    }
    // An update can only be judged against the version before it.
    const trim = (object: KubeObject) => void this.#filter.concerned('add', object);
    const options = { ...scope, trim, metadataOnly: this.#metadataOnly, signal: this.options.signal };
    this.#resourceVersion = (await client.listWithVersion(kind, options)).resourceVersion;
  }

  get #metadataOnly(): boolean {
    const fields = this.subscribers.flatMap(({ watch }) => watch.fields ?? []);
    return !this.options.wholeObjects?.(this.kind) && fields.every((path) => /^metadata\b/.test(path));
  }

  async #follow(): Promise<void> {
    const { kind, scope } = this;
    const { signal, onEvent } = this.options;
    const names = [...new Set(this.subscribers.map(({ name }) => name))];
    const options = { scope, signal, resourceVersion: this.#resourceVersion, metadataOnly: this.#metadataOnly };
    for await (const { type, object } of this.client.watch(kind, options)) {
      this.#resourceVersion = object.metadata.resourceVersion;
      this.#complaint = undefined;
      if (type === 'BOOKMARK') continue;
      const verb = VERBS[type];
      const concerned = this.#filter.concerned(verb, object);
      if (concerned.length === 0) continue;
      const skip = names.filter((name) => !concerned.includes(name));
      const version = verb === 'delete' ? undefined : versionOf(object.metadata.resourceVersion);
      onEvent(
        { type: 'object', id: randomUUID(), time: new Date(), verb, ref: refOf(object), version, skip },
        kind,
        object,
      );
    }
  }

  #stumble(error: unknown): void {
    if (this.options.signal.aborted) return;
    const resumable = error instanceof ApiError && RESUMABLE.includes(error.status);
    if (!resumable) this.#resourceVersion = undefined;

    const { message } = asError(error);
    if (message === this.#complaint) return;
    this.#complaint = message;
    const level = isExpired(error) || error instanceof KindMissingError ? 'info' : 'warn';
    this.options.log[level]({ kind: this.kind.kind }, `watch interrupted, trying again: ${message}`);
  }
}
