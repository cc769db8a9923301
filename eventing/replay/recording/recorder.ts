import { once, setMaxListeners } from 'node:events';
import { EVENT_VERBS } from '../../api/declaration.js';
import { ApiError, ifInstalled } from '../../kube/errors.js';
import type { LiveClient } from '../../kube/client/live-client.js';
import { objectId } from '../../kube/objects.js';
import type { KubeObject } from '../../kube/types.js';
import type { Log } from '../../telemetry/log.js';
import { startWatching } from '../../source/watcher.js';
import type { Feed } from './feeds.js';
import { Ledger } from './ledger.js';
import type { ObjectChange, RecordingWriter } from './writer.js';

export interface RecorderOptions {
  readonly feeds: readonly Feed[];
  readonly writer: RecordingWriter;
  readonly tickSeconds: number;
  readonly log: Log;
}

const RELIST_RETRY_MS = 2000;
/** The most that a killed recorder loses. Shorter batches would compress less well. */
export const FLUSH_SECONDS = 5;

/** Records a hub's state and then its changes. All writing goes through one queue, so the lines keep their order. */
export class Recorder {
  readonly #ledger: Ledger;
  readonly #ended = new AbortController();
  readonly #notInstalled = new Set<Feed>();
  /** Feeds whose watch was lost, and that have not been listed since. */
  readonly #behind = new Set<Feed>();
  #queue = Promise.resolve();
  #reachable = true;

  constructor(
    private readonly client: LiveClient,
    private readonly options: RecorderOptions,
  ) {
    this.#ledger = new Ledger(options.feeds);
    setMaxListeners(0, this.#ended.signal);
  }

  /** Resolves once the starting state is written. The watches begin first, so that no change falls between. */
  async start(startedAt: Date): Promise<void> {
    const { feeds, writer, log } = this.options;
    this.#enqueue(async () => {
      await Promise.all(feeds.map((feed) => this.#watch(feed)));
      for (const feed of feeds) {
        const installed = await this.#list(feed, ({ object }) => object && writer.state(startedAt, feed.kind, object));
        if (!installed) this.#notInstalled.add(feed);
      }
      const missing = [...new Set([...this.#notInstalled].map(({ kind }) => kind.kind))];
      for (const kind of missing) log.warn({ kind }, `${kind} is not installed; it is left out until it is`);
      writer.ready(startedAt, missing);
    });
    await this.#queue;
  }

  /** Records until the signal aborts, and ends with a tick. Rejects if a line cannot be written. */
  async follow(signal: AbortSignal): Promise<void> {
    const ticker = setInterval(() => void this.#tickIfReachable(), this.options.tickSeconds * 1000);
    const flusher = setInterval(() => this.#enqueue(() => this.options.writer.flush()), FLUSH_SECONDS * 1000);
    const end = AbortSignal.any([signal, this.#ended.signal]);
    if (!end.aborted) await once(end, 'abort');
    clearInterval(ticker);
    clearInterval(flusher);
    this.#tick();
    this.#ended.abort();
    await this.#queue;
  }

  #enqueue(task: () => void | Promise<void>): void {
    if (this.#ended.signal.aborted) return;
    this.#queue = this.#queue.then(task);
    this.#queue.catch(() => this.#ended.abort());
  }

  #watch(feed: Feed): Promise<void> {
    const { writer, log } = this.options;
    return startWatching(this.client, [{ name: 'record', watch: { ...feed, verbs: EVENT_VERBS } }], {
      log,
      signal: this.#ended.signal,
      wholeObjects: () => !feed.metadataOnly,
      onEvent: ({ verb, time = new Date() }, kind, object) =>
        this.#enqueue(() => {
          for (const change of this.#ledger.watched(feed, verb, object)) writer.change(time, kind, change);
        }),
      onGap: () => this.#catchUp(feed),
    });
  }

  #catchUp(feed: Feed): void {
    const { writer, log } = this.options;
    const time = new Date();
    this.#enqueue(async () => {
      if (!this.#notInstalled.delete(feed) && !this.#behind.has(feed)) writer.gap(time, feed.kind);
      this.#behind.add(feed);
      try {
        await this.#list(feed, (change) => writer.change(time, feed.kind, change));
        this.#behind.delete(feed);
      } catch (error) {
        if (!(error instanceof ApiError)) throw error;
        log.warn({ kind: feed.kind.kind }, `cannot catch up after a lost watch, trying again: ${error.message}`);
        setTimeout(() => this.#catchUp(feed), RELIST_RETRY_MS).unref();
      }
    });
  }

  /** Reports how the feed differs from what is recorded, page by page. False if its kind is not installed. */
  async #list(feed: Feed, record: (change: ObjectChange) => void): Promise<boolean> {
    const ids = new Set<string>();
    const trim = (object: KubeObject) => {
      ids.add(objectId(object, object.metadata));
      this.#ledger.listed(feed, object).forEach(record);
      return undefined;
    };
    const { kind, scope, metadataOnly } = feed;
    if (!(await ifInstalled(this.client.list(kind, { ...scope, metadataOnly, trim }), false))) return false;
    this.#ledger.missingFrom(feed, ids).forEach(record);
    return true;
  }

  async #tickIfReachable(): Promise<void> {
    const answer = this.client.request({ method: 'GET', path: '/version' });
    this.#reachable = await answer.then(
      () => true,
      () => false,
    );
    this.#tick();
  }

  // A tick says that nothing else has happened. While renewals may be going unseen, it would expire sound leases.
  #tick(): void {
    const time = new Date();
    this.#enqueue(() => {
      if (this.#reachable && this.#behind.size === 0) this.options.writer.tick(time);
    });
  }
}
