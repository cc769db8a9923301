import { Coalescer } from '../../support/coalescer.js';
import { Credentials } from './credentials.js';
import { ApiError, isExpired, KindMissingError } from '../errors.js';
import type { Fields } from '../fields.js';
import { ForeignNames } from './foreign-names.js';
import { type ClusterChoice, loadKubeConfig } from './kubeconfig.js';
import { collectionPath, objectPath, type Query, selectorQuery, withQuery } from './paths.js';
import { namespaceFor } from '../objects.js';
import type { ServerClock } from './server-clock.js';
import { type ApiRequest, Refusal, Transport, type TransportOptions } from './transport.js';
import type {
  GetOptions,
  Kind,
  Kube,
  KubeObject,
  ListOptions,
  ObjectName,
  Scope,
  Subresource,
  WriteOptions,
} from '../types.js';

export interface WatchEvent {
  readonly type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK';
  readonly object: KubeObject;
}

export interface WatchOptions extends GetOptions {
  readonly scope: Scope;
  /** Where to start. Without it, every existing object arrives as ADDED first. */
  readonly resourceVersion?: string;
  /** The server ends it after this long. */
  readonly seconds?: number;
  readonly signal: AbortSignal;
}

export interface Listing {
  readonly objects: KubeObject[];
  readonly resourceVersion: string;
}

interface Page {
  readonly items: KubeObject[] | null;
  readonly metadata: { readonly continue?: string; readonly resourceVersion: string };
}

const FIRST_PAGE_SIZE = 50;
const LARGEST_PAGE_SIZE = 500;
const PAGE_BYTES = 1024 * 1024;
const LIST_ATTEMPTS = 3;
const WATCH_SECONDS = 300;
/** A watch that is silent for this much longer than it was to last has lost its connection. */
const WATCH_OVERTIME_SECONDS = 15;

/**
 * A real API server. It takes only the address and credentials from client-node and sends plain JSON itself,
 * because client-node's typed serializer drops fields that it does not know.
 */
export class LiveClient implements Kube {
  readonly #transport: Transport;
  readonly #reads = new Coalescer<unknown>();
  readonly #foreign = new ForeignNames();

  constructor(
    readonly server: string,
    transport: Transport,
  ) {
    this.#transport = transport;
  }

  get clock(): ServerClock {
    return this.#transport.clock;
  }

  /** Reads the kubeconfig, and sends nothing yet. */
  static async connect(options: ClusterChoice & TransportOptions = {}): Promise<LiveClient> {
    const config = await loadKubeConfig(options);
    // A process stays with its hub, whatever `kubectl config use-context` does meanwhile.
    const credentials = new Credentials(() => loadKubeConfig({ ...options, context: config.currentContext }), config);
    return new LiveClient(config.getCurrentCluster()?.server ?? '', new Transport(credentials, options));
  }

  async get<T extends KubeObject>(kind: Kind<T>, name: ObjectName, options: GetOptions = {}): Promise<T | undefined> {
    const accept = accepting('PartialObjectMetadata', options);
    try {
      return typed(kind, await this.#read(kind, objectPath(kind, name), accept)) as T;
    } catch (error) {
      if (error instanceof ApiError && error.status === 404) return undefined;
      throw error;
    }
  }

  async list<T extends KubeObject>(kind: Kind<T>, options: ListOptions = {}): Promise<T[]> {
    return (await this.listWithVersion(kind, options)).objects as T[];
  }

  /** A list, and the place from which a watch continues it. */
  async listWithVersion(kind: Kind, options: ListOptions = {}): Promise<Listing> {
    for (let attempt = 1; ; attempt++) {
      try {
        return await this.#listPages(kind, options);
      } catch (error) {
        // An expired continue token spoils the pages so far.
        if (!isExpired(error) || attempt === LIST_ATTEMPTS) throw error;
      }
    }
  }

  async create(kind: Kind, object: KubeObject, { manager }: WriteOptions = {}): Promise<KubeObject> {
    const path = withQuery(collectionPath(kind, namespaceFor(kind, object.metadata)), writeQuery(manager));
    return (await this.#send(kind, { method: 'POST', path, body: object })) as KubeObject;
  }

  async patch(
    kind: Kind,
    name: ObjectName,
    patch: Fields,
    { manager, subresource }: WriteOptions & { subresource?: Subresource } = {},
  ): Promise<KubeObject> {
    const path = withQuery(objectPath(kind, name) + (subresource ? `/${subresource}` : ''), writeQuery(manager));
    return (await this.#send(kind, { method: 'PATCH', path, body: patch })) as KubeObject;
  }

  async delete(kind: Kind, name: ObjectName, preconditions: { uid?: string } = {}): Promise<void> {
    const body = { preconditions, propagationPolicy: 'Background' };
    await this.#send(kind, { method: 'DELETE', path: objectPath(kind, name), body });
  }

  /** The present moment, as a place for `watch` to start from. */
  async latestVersion(kind: Kind, scope: Scope): Promise<string> {
    const page = await this.#page(kind, { ...scope, metadataOnly: true }, { ...selectorQuery(scope), limit: 1 });
    return page.metadata.resourceVersion;
  }

  /** One watch request. It throws a 410 if `resourceVersion` is too old. */
  async *watch(kind: Kind, options: WatchOptions): AsyncGenerator<WatchEvent> {
    const { scope, resourceVersion, signal, seconds = WATCH_SECONDS } = options;
    const query = { watch: true, allowWatchBookmarks: true, timeoutSeconds: seconds, resourceVersion };
    const selection = selectorQuery(scope, this.#foreign.of(kind, scope));
    const path = withQuery(collectionPath(kind, scope.namespace), { ...query, ...selection });
    const request: ApiRequest = { method: 'GET', path, accept: accepting('PartialObjectMetadata', options) };
    try {
      for await (const line of this.#transport.stream(request, (seconds + WATCH_OVERTIME_SECONDS) * 1000, signal)) {
        const event = line as WatchEvent | { type: 'ERROR'; object: { code: number } };
        if (event.type === 'ERROR') throw new Refusal(event.object.code, JSON.stringify(event.object));
        yield { type: event.type, object: typed(kind, event.object) };
      }
    } catch (error) {
      throw explained(kind, error);
    }
  }

  /** For paths that are not a kind's, such as discovery. */
  request(request: ApiRequest): Promise<unknown> {
    return this.#transport.send(request);
  }

  /** For a command that must know the time before it reads anything. A refusal tells the time as well as an answer. */
  async serverTime(): Promise<Date> {
    await this.request({ method: 'GET', path: '/version' }).catch((error: unknown) => {
      if (!(error instanceof Refusal)) throw error;
    });
    return this.clock.now();
  }

  close(): void {
    this.#transport.close();
  }

  async #listPages(kind: Kind, options: ListOptions): Promise<Listing> {
    const { pageSize, signal, trim = (object: KubeObject) => object } = options;
    const screen = this.#foreign.screen(kind, options);
    const selection = selectorQuery(options, screen.excluded);
    const objects: KubeObject[] = [];
    let paging: Query = { limit: pageSize ?? FIRST_PAGE_SIZE };
    for (;;) {
      signal?.throwIfAborted();
      const { items, metadata } = await this.#page(kind, options, { ...selection, ...paging });
      for (const item of items ?? []) {
        const kept = screen.admits(item.metadata.name) && trim(typed(kind, item));
        if (kept) objects.push(kept);
      }
      if (!metadata.continue) {
        screen.learn();
        return { objects, resourceVersion: metadata.resourceVersion };
      }
      paging = { limit: pageSize ?? pageSizeAfter(items ?? []), continue: metadata.continue };
    }
  }

  async #page(kind: Kind, options: ListOptions, query: Query): Promise<Page> {
    const path = withQuery(collectionPath(kind, options.namespace), query);
    return (await this.#read(kind, path, accepting('PartialObjectMetadataList', options))) as Page;
  }

  #read(kind: Kind, path: string, accept: string | undefined): Promise<unknown> {
    const send = (onTurn: () => void) => this.#send(kind, { method: 'GET', path, accept, onTurn, gzip: true });
    return this.#reads.run(`${path} ${accept ?? ''}`, send);
  }

  async #send(kind: Kind, request: ApiRequest): Promise<unknown> {
    try {
      return await this.#transport.send(request);
    } catch (error) {
      throw explained(kind, error);
    }
  }
}

// A page is held whole, several times over, while it is parsed. So its size follows the objects', by a sample of them.
function pageSizeAfter(items: readonly KubeObject[]): number {
  const sample = items.filter((_, i) => i % 7 === 0);
  const fitting = Math.floor((PAGE_BYTES * sample.length) / JSON.stringify(sample).length);
  return Math.min(Math.max(fitting, FIRST_PAGE_SIZE), LARGEST_PAGE_SIZE);
}

// Otherwise the server drops a misspelt field with a warning, and the write never has its effect.
function writeQuery(fieldManager: string | undefined): Query {
  return { fieldManager, fieldValidation: 'Strict' };
}

function accepting(form: string, { metadataOnly }: GetOptions): string | undefined {
  return metadataOnly ? `application/json;as=${form};g=meta.k8s.io;v=v1` : undefined;
}

// Items of built-in lists carry no type, and metadata-only answers carry another.
function typed({ apiVersion, kind }: Kind, object: unknown): KubeObject {
  return Object.assign(object as KubeObject, { apiVersion, kind });
}

// A 404 can mean three things, and only one of them is that the object is absent.
function explained(kind: Kind, error: unknown): unknown {
  if (!(error instanceof Refusal) || error.status !== 404) return error;
  if (!error.details.name) return new KindMissingError(kind);
  if (error.details.kind === 'namespaces' && kind.namespaced) {
    return new ApiError(404, 'NamespaceNotFound', error.message);
  }
  return error;
}
