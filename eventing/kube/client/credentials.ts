import type { Agent, OutgoingHttpHeaders } from 'node:http';
import type { RequestOptions } from 'node:https';
import { createSecureContext, rootCertificates } from 'node:tls';
import { isDeepStrictEqual } from 'node:util';
import type { HubConfig } from './kubeconfig.js';

/** What each request needs in order to reach the server and be recognised. */
export interface Connection {
  readonly config: HubConfig;
  readonly server: URL;
  readonly agent: Agent;
  readonly headers: OutgoingHttpHeaders;
  readonly auth?: string | null;
}

// Asking KubeConfig costs file reads and a new agent, so its answer is kept for a short while.
const FRESH_MS = 10_000;

/** Keeps credentials current, and one keep-alive agent for as long as the TLS material stays the same. */
export class Credentials {
  readonly #load: () => Promise<HubConfig>;
  #config?: HubConfig;
  /** Shared, so that a login plugin never prompts twice at once. */
  #loading?: Promise<HubConfig>;
  #connection?: Promise<Connection>;
  #staleAt = 0;
  #pool?: { agent: Agent; material: unknown[] };

  constructor(load: () => Promise<HubConfig>, loaded?: HubConfig) {
    this.#load = load;
    this.#config = loaded;
  }

  current(): Promise<Connection> {
    if (this.#connection && performance.now() < this.#staleAt) return this.#connection;
    this.#staleAt = performance.now() + FRESH_MS;
    return (this.#connection = this.#resolve().catch((error: unknown) => {
      this.#config = this.#connection = undefined;
      throw error;
    }));
  }

  /** After a 401: the token may have been rotated on disk. Of the many requests that it fails, the first is enough. */
  forget({ config }: Connection): void {
    if (config === this.#config) this.#config = this.#connection = undefined;
  }

  close(): void {
    this.#pool?.agent.destroy();
  }

  async #resolve(): Promise<Connection> {
    if (Date.now() >= (this.#config?.expiresAt ?? Infinity)) this.#config = undefined;
    this.#config ??= await (this.#loading ??= this.#load().finally(() => (this.#loading = undefined)));
    const config = this.#config;
    const options: RequestOptions = {};
    const headers: OutgoingHttpHeaders = (options.headers = { ...config.impersonation });
    await config.applyToHTTPSOptions(options);
    // A token file's closing newline is not allowed in a header.
    if (typeof headers.Authorization === 'string') headers.Authorization = headers.Authorization.trim();

    const cluster = config.getCurrentCluster();
    const material = [cluster, options.ca, options.cert, options.key];
    if (!this.#pool || !isDeepStrictEqual(material, this.#pool.material))
      this.#pool = { agent: tuned(options), material };
    return { config, server: new URL(cluster?.server ?? ''), agent: this.#pool.agent, headers, auth: options.auth };
  }
}

/** KubeConfig builds the right agent for TLS and proxies, but takes no options for it. */
function tuned({ agent, ca, cert, key, rejectUnauthorized }: RequestOptions): Agent {
  const built = agent as Agent & { options: RequestOptions; proxyRequestOptions?: RequestOptions };
  // To Go, any certificate in a CA file is trusted, also one that is no root.
  const allowPartialTrustChain = true;
  Object.assign(built.options, { secureContext: createSecureContext({ ca, cert, key, allowPartialTrustChain }) });
  if (built.proxyRequestOptions) {
    // Go judges an HTTPS proxy's certificate as it does the cluster's.
    const roots = [...rootCertificates, ...[ca ?? []].flat()];
    Object.assign(built.proxyRequestOptions, {
      ca: roots,
      allowPartialTrustChain,
      rejectUnauthorized: rejectUnauthorized ?? true,
    });
  }
  // It serves one server, so it is spared naming its pool after whole certificates at each request.
  return Object.assign(built, { keepAlive: true, getName: () => 'api-server' });
}
