import * as z from 'zod';
import { formatPath } from '../kube/fields.js';
import type { PolicyRule } from '../kube/kinds.js';
import { TerminalError } from '../support/errors.js';

/** A server that plans may call. */
export interface HostSpec {
  /** Its scheme, host and port, such as `https://inventory.example.com`. */
  readonly url: string;
  /** The deadline of a call, with its redirects and its whole answer. 10 by default. */
  readonly timeoutSeconds?: number;
  /** How long sweeps go by a key's last answers before they run it again. 3,600 by default. */
  readonly refreshSeconds?: number;
  readonly credential?: Credential;
}

/** A key of a Secret on the hub. The runtime sends it to this host alone, and a plan never sees it. */
export interface Credential {
  readonly namespace: string;
  readonly name: string;
  readonly key: string;
  /** The header that takes the value as it is. By default it goes in `Authorization`, after `Bearer`. */
  readonly header?: string;
}

export interface FetchOptions {
  /** `GET` by default, or `POST` if there is a body. */
  readonly method?: string;
  readonly headers?: Readonly<Record<string, string>>;
  readonly body?: string;
  /** A body to send as JSON. */
  readonly json?: unknown;
}

export interface HttpResponse {
  readonly status: number;
  /** The status is 2xx. */
  readonly ok: boolean;
  /** By their names in lower case. */
  readonly headers: Readonly<Record<string, string>>;
  readonly text: string;
  /** The body, if it is JSON. */
  readonly json: unknown;
}

/** The declared hosts. A preview makes no call: it shows the first as a wait, and stops there. */
export interface Http {
  /**
   * A run makes each distinct request once, however often it plans. A later run may repeat it, so it must be safe to
   * repeat. No answer, a 408, a 429 or a 5xx throws, and the key is retried with backoff.
   */
  fetch(url: string | URL, options?: FetchOptions): Promise<HttpResponse>;
}

/** A `HostSpec` with its defaults. Its `url` is an origin. */
export type Host = HostSpec & Required<Omit<HostSpec, 'credential'>>;

// Made on demand: few functions declare a host, and all pay for what is done at import.
function hostsSchema() {
  const word = z.string().min(1);
  const isOrigin = (url: string) => /^https?:\/\/[^/@?#*]+\/?$/.test(url) && URL.canParse(url);
  return z.array(
    z.strictObject({
      url: z
        .string()
        .refine(isOrigin, 'give a scheme and a host, and no path, password or wildcard: https://example.com')
        .transform((url) => new URL(url).origin),
      timeoutSeconds: z.number().positive().max(60).default(10),
      refreshSeconds: z.number().positive().default(3600),
      credential: z.strictObject({ namespace: word, name: word, key: word, header: word.optional() }).optional(),
    }),
  );
}

/** The runtime reads each credential under the function's account. These give its plan no access. */
export function grantsFor(hosts: readonly Host[]): (PolicyRule & { namespace: string })[] {
  return hosts
    .flatMap(({ credential }) => credential ?? [])
    .map(({ namespace, name }) => ({
      namespace,
      apiGroups: [''],
      resources: ['secrets'],
      resourceNames: [name],
      verbs: ['get'],
    }));
}

export function resolveHosts(specs: readonly HostSpec[] | undefined): Host[] {
  if (!specs) return [];
  const { data, error } = hostsSchema().safeParse(specs);
  if (data) return data;
  const faults = error.issues.map(({ path, message }) => `${formatPath(['hosts', ...path])}: ${message}`);
  throw new TerminalError(`${faults.join('; ')}.`);
}
