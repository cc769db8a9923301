import type { Agent, OutgoingHttpHeaders } from 'node:http';
import type { RequestOptions } from 'node:https';
import { isDeepStrictEqual } from 'node:util';
import type { KubeConfig } from '@kubernetes/client-node/dist/config.js';

/** What each request needs in order to reach the server and be recognised. */
export interface Connection {
  readonly server: URL;
  readonly agent: Agent;
  readonly headers: OutgoingHttpHeaders;
  readonly auth?: string | null;
}

// Asking KubeConfig costs file reads and a new agent, so its answer is kept for a short while.
const FRESH_MS = 10_000;

/** Keeps credentials current, and one keep-alive agent for as long as the TLS material stays the same. */
export class Credentials {
  readonly #load: () => Promise<KubeConfig>;
  #config?: KubeConfig;
  #connection?: Promise<Connection>;
  #staleAt = 0;
  #pool?: { agent: Agent; material: unknown[] };

  constructor(load: () => Promise<KubeConfig>, loaded?: KubeConfig) {
    this.#load = load;
    this.#config = loaded;
  }

  current(): Promise<Connection> {
    if (this.#connection && performance.now() < this.#staleAt) return this.#connection;
    this.#staleAt = performance.now() + FRESH_MS;
    return (this.#connection = this.#resolve().catch((error: unknown) => {
      this.forget();
      throw error;
    }));
  }

  /** After a 401: the token may have been rotated on disk. */
  forget(): void {
    this.#config = this.#connection = undefined;
  }

  close(): void {
    this.#pool?.agent.destroy();
  }

  async #resolve(): Promise<Connection> {
    const config = (this.#config ??= await this.#load());
    const options: RequestOptions = {};
    const headers: OutgoingHttpHeaders = (options.headers = {});
    await config.applyToHTTPSOptions(options);
    // A token file's closing newline is not allowed in a header.
    if (typeof headers.Authorization === 'string') headers.Authorization = headers.Authorization.trim();

    const cluster = config.getCurrentCluster();
    const material = [cluster, options.ca, options.cert, options.key];
    if (!this.#pool || !isDeepStrictEqual(material, this.#pool.material)) {
      // KubeConfig builds the right agent for TLS and proxies, but offers no way to ask it for keep-alive.
      // It serves one server, so it is also spared naming its pool after whole certificates at each request.
      const agent = Object.assign(options.agent as Agent, { keepAlive: true, getName: () => 'api-server' });
      this.#pool = { agent, material };
    }
    return { server: new URL(cluster?.server ?? ''), agent: this.#pool.agent, headers, auth: options.auth };
  }
}
