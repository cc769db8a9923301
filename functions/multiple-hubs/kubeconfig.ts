import { posix } from 'node:path';
import type { Cluster, User } from '@kubernetes/client-node/dist/config_types.js';
import { load } from 'js-yaml';
import * as z from 'zod';
import type { Secret } from 'hubfn/kinds';
import { MOUNT_FOLDER } from './entries.js';

/** All that is ever taken from a stored kubeconfig. Nothing in it can name a file or a command. */
export interface HubAccess {
  readonly cluster: Pick<Cluster, 'server' | 'caData' | 'skipTLSVerify' | 'tlsServerName' | 'proxyUrl'>;
  readonly user: Pick<User, 'token' | 'certData' | 'keyData' | 'username' | 'password' | 'impersonateUser'>;
}

/** What is wrong, in words that quote nothing from the file. */
export interface Unusable {
  readonly problem: string;
}

const text = z.string().nullish();
const named = <Shape extends z.ZodRawShape>(shape: Shape) =>
  z.array(z.object({ name: z.string(), ...shape })).nullish();

const kubeconfigSchema = z.object({
  'current-context': text,
  contexts: named({ context: z.object({ cluster: z.string(), user: text }) }),
  clusters: named({
    cluster: z.looseObject({
      server: text,
      'certificate-authority-data': text,
      'insecure-skip-tls-verify': z.boolean().nullish(),
      'tls-server-name': text,
      'proxy-url': text,
    }),
  }),
  users: named({
    user: z
      .looseObject({
        token: text,
        'client-certificate-data': text,
        'client-key-data': text,
        username: text,
        password: text,
        as: text,
      })
      .nullish(),
  }),
});
type Kubeconfig = z.infer<typeof kubeconfigSchema>;

// Dropping these in silence would try other credentials than the agent does.
const REFUSED_FIELDS = Object.entries({
  'a command': ['exec'],
  'an auth provider': ['auth-provider'],
  'a local file': ['token-file'],
  'an identity beyond a user name': ['as-groups', 'as-uid', 'as-user-extra'],
});

// The agent mounts the whole Secret, so these may name its other keys.
const FILE_FIELDS = ['certificate-authority', 'client-certificate', 'client-key', 'tokenFile'];

/** Checks a Secret's kubeconfig, which is someone else's input, and reduces it to the fields that are safe to use. */
export function readHubAccess(secret: Secret): HubAccess | Unusable {
  const config = parse(secret);
  if ('problem' in config) return config;
  const refusal = refusedField(config, secret);
  if (refusal) return { problem: `its kubeconfig names ${refusal}, and is not used. Embed a token or a certificate` };

  const { context, cluster, user } = current(config);
  if (!context) return { problem: 'its kubeconfig has no current context' };
  if (!cluster) return { problem: "its kubeconfig lacks the current context's cluster" };
  const server = urlOf(cluster.server, ['https:', 'http:']);
  if (!server) return { problem: "its kubeconfig's server is not a URL such as https://host:6443" };
  const proxyUrl = given(cluster['proxy-url']);
  if (proxyUrl && !urlOf(proxyUrl, ['https:', 'http:', 'socks5:'])) {
    return { problem: "its kubeconfig's proxy-url is not an http, https or socks5 URL" };
  }
  // As in the agent's own client, credentials never travel without TLS.
  if (server.protocol === 'http:')
    return { cluster: { server: addressOf(server), skipTLSVerify: true, proxyUrl }, user: {} };

  const dataOf = (entry: typeof cluster | typeof user, field: string) =>
    given(entry?.[`${field}-data`] as string | undefined) ?? fileIn(secret, entry?.[field]);
  const certData = dataOf(user, 'client-certificate');
  const tokenFile = fileIn(secret, user?.tokenFile);
  return {
    cluster: {
      server: addressOf(server),
      caData: dataOf(cluster, 'certificate-authority'),
      skipTLSVerify: cluster['insecure-skip-tls-verify'] === true,
      tlsServerName: given(cluster['tls-server-name']),
      proxyUrl,
    },
    user: {
      token: tokenFile ? Buffer.from(tokenFile, 'base64').toString().trim() : given(user?.token),
      certData: certData ?? given(secret.data?.['tls.crt']),
      keyData: certData ? dataOf(user, 'client-key') : given(secret.data?.['tls.key']),
      username: given(user?.username),
      password: given(user?.password),
      impersonateUser: given(user?.as),
    },
  };
}

/** The server that a Secret's kubeconfig points to. For comparing only, so whatever else it names does not matter. */
export function serverIn(secret: Secret | undefined): string | undefined {
  const config = secret && parse(secret);
  const url = config && !('problem' in config) && urlOf(current(config).cluster?.server, ['https:', 'http:']);
  return url ? addressOf(url) : undefined;
}

export function textIn(secret: Secret | undefined, key: string): string | undefined {
  return given(Buffer.from(secret?.data?.[key] ?? '', 'base64').toString());
}

function parse(secret: Secret): Kubeconfig | Unusable {
  const source = textIn(secret, 'kubeconfig');
  if (source === undefined) return { problem: 'it has nothing under the key kubeconfig' };
  let parsed: unknown;
  try {
    parsed = load(source);
  } catch {
    // The parser's message quotes the file.
    return { problem: 'its kubeconfig is not valid YAML' };
  }
  const { data, error } = kubeconfigSchema.safeParse(parsed);
  return (
    data ?? { problem: `its kubeconfig is malformed at ${z.core.toDotPath(error.issues[0]?.path ?? []) || 'the top'}` }
  );
}

function refusedField({ clusters, users }: Kubeconfig, secret: Secret): string | undefined {
  const entries: (Record<string, unknown> | null | undefined)[] = [
    ...(clusters ?? []).map(({ cluster }) => cluster),
    ...(users ?? []).map(({ user }) => user),
  ];
  for (const [what, fields] of REFUSED_FIELDS) {
    const field = fields.find((name) => entries.some((entry) => entry?.[name]));
    if (field) return `${what} (${field})`;
  }
  const stray = FILE_FIELDS.find((name) => entries.some((entry) => entry?.[name] && !fileIn(secret, entry[name])));
  return stray && `a local file (${stray}) that is no key of its Secret`;
}

/** What the agent would find at a path, in base64, if that is a key of this Secret. No file is ever opened. */
function fileIn({ metadata, data = {} }: Secret, path: unknown): string | undefined {
  if (typeof path !== 'string') return undefined;
  const folder = MOUNT_FOLDER + metadata.name;
  const key = posix.relative(folder, posix.resolve(folder, path));
  return Object.hasOwn(data, key) ? given(data[key]) : undefined;
}

function current(config: Kubeconfig) {
  const context = config.contexts?.find(({ name }) => name === config['current-context'])?.context;
  return {
    context,
    cluster: config.clusters?.find(({ name }) => name === context?.cluster)?.cluster,
    user: config.users?.find(({ name }) => name === context?.user)?.user,
  };
}

function urlOf(address: string | null | undefined, protocols: readonly string[]): URL | undefined {
  const url = address && address.length <= 2048 && URL.canParse(address) ? new URL(address) : undefined;
  return url && protocols.includes(url.protocol) ? url : undefined;
}

// Without the user, password and query that a URL can carry.
function addressOf({ origin, pathname }: URL): string {
  return origin + pathname.replace(/\/$/, '');
}

function given(value: string | null | undefined): string | undefined {
  return value === '' ? undefined : (value ?? undefined);
}
