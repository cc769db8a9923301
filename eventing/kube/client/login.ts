import { existsSync, readFileSync } from 'node:fs';
import type { OutgoingHttpHeaders } from 'node:http';
import { rootCertificates } from 'node:tls';
import type { Cluster, User } from '@kubernetes/client-node/dist/config_types.js';
import { asError, UsageError } from '../../support/errors.js';
import { type ClusterEntry, type ContextEntries, readContext } from './kubeconfig-file.js';
import { refreshedOidcToken, runPlugin } from './login-plugin.js';

export interface LoggedIn {
  /** The context's. */
  readonly name: string;
  readonly cluster: Cluster;
  readonly user: User;
  readonly impersonation: OutgoingHttpHeaders;
  readonly expiresAt?: number;
}

/** Where Debian, Red Hat, SUSE, and Alpine or macOS keep the roots that they trust. */
const SYSTEM_ROOTS = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/ca-bundle.pem',
  '/etc/ssl/cert.pem',
];

/** Makes of a kubeconfig's context what client-go would, in client-node's terms. */
export async function logIn(files: readonly string[], chosen: string | undefined): Promise<LoggedIn> {
  const context = readContext(files, chosen);
  const { name, cluster: entry } = context;
  const server = (entry.server.includes('://') ? entry.server : `http://${entry.server}`).replace(/\/$/, '');
  if (!/^https?:\/\//i.test(server) || !URL.canParse(server)) {
    throw new UsageError(`${files.join(', ')}: the server of context ${name} must be a URL such as https://host:6443.`);
  }

  const secure = /^https:/i.test(server);
  const insecure = entry['insecure-skip-tls-verify'] === true;
  const caData = secure ? (entry['certificate-authority-data'] ?? base64Of(entry['certificate-authority'])) : undefined;
  const cluster = {
    name,
    server,
    caData: caData ?? (secure && !insecure ? systemRoots() : undefined),
    // client-node refuses plain HTTP without it.
    skipTLSVerify: insecure || !secure,
    tlsServerName: entry['tls-server-name'],
    proxyUrl: entry['proxy-url'],
  };
  // kubectl sends no credential in the clear. Here it takes a server that is spelt http:// and called insecure.
  const trusted = secure || (insecure && entry.server.includes('://'));
  const { expiresAt, ...user } = trusted ? await credentialOf(context, files, caData) : { expiresAt: undefined };
  return { name, cluster, user: { name, ...user }, impersonation: impersonationOf(context), expiresAt };
}

async function credentialOf(
  { name, cluster, user }: ContextEntries,
  files: readonly string[],
  caData: string | undefined,
): Promise<Omit<User, 'name'> & { expiresAt?: number }> {
  const { token, username, password = '', exec, 'auth-provider': authProvider } = user;
  const tokenFile = user.tokenFile ?? user['token-file'];
  const certData = user['client-certificate-data'] ?? base64Of(user['client-certificate']);
  const own = {
    username,
    password,
    certData,
    keyData: certData && (user['client-key-data'] ?? base64Of(user['client-key'])),
  };

  if (tokenFile !== undefined && (token === undefined || existsSync(tokenFile))) {
    // client-node follows a file only when it is given as an auth provider.
    return { ...own, authProvider: { name: 'tokenFile', config: { tokenFile } } };
  }
  if (token !== undefined) return { ...own, token };
  if (authProvider?.name === 'oidc') return { ...own, ...(await refreshedOidcToken(files, name)) };
  if (!exec || (username ?? certData) !== undefined) return { ...own, authProvider };
  return runPlugin(exec, clusterInfo(cluster, caData));
}

function clusterInfo({ extensions, ...cluster }: ClusterEntry, caData: string | undefined): object {
  const config = extensions?.find(({ name }) => name === 'client.authentication.k8s.io/exec')?.extension;
  return { ...cluster, 'certificate-authority': undefined, 'certificate-authority-data': caData, config };
}

function impersonationOf({ user }: ContextEntries): OutgoingHttpHeaders {
  if (user.as === undefined) return {};
  const extras = Object.entries(user['as-user-extra'] ?? {}).map(([key, values]) => {
    // A header's name is case-blind and takes few signs, so the server unescapes it.
    const escaped = encodeURIComponent(key).replace(/[()]/g, (sign) => `%${sign.charCodeAt(0).toString(16)}`);
    return [`impersonate-extra-${escaped}`, values] as const;
  });
  const named = {
    'impersonate-user': user.as,
    'impersonate-uid': user['as-uid'],
    'impersonate-group': user['as-groups'],
  };
  return Object.fromEntries([...Object.entries(named), ...extras].filter(([, value]) => value?.length));
}

/** Node.js trusts only the roots that it was built with. kubectl trusts the system's, where a company puts its own. */
function systemRoots(): string {
  const { SSL_CERT_FILE = SYSTEM_ROOTS.find((file) => existsSync(file)), NODE_EXTRA_CA_CERTS } = process.env;
  const added = [SSL_CERT_FILE, NODE_EXTRA_CA_CERTS].flatMap((file) =>
    file && existsSync(file) ? readFileSync(file, 'utf8') : [],
  );
  return Buffer.from([...rootCertificates, ...added].join('\n')).toString('base64');
}

function base64Of(file: string | undefined): string | undefined {
  try {
    return file && readFileSync(file, 'base64');
  } catch (cause) {
    throw new UsageError(`a file that the kubeconfig names cannot be read: ${asError(cause).message}`, { cause });
  }
}
