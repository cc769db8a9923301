import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { delimiter } from 'node:path';
import { json } from 'node:stream/consumers';
import { isatty } from 'node:tty';
import { OpenIDConnectAuth } from '@kubernetes/client-node/dist/oidc_auth.js';
import * as z from 'zod';
import { asError } from '../../support/errors.js';
import { readContext, type UserEntry } from './kubeconfig-file.js';

export interface Issued {
  readonly token?: string;
  /** Both in base64. */
  readonly certData?: string;
  readonly keyData?: string;
  readonly expiresAt?: number;
}

const pem = z.string().transform((text) => Buffer.from(text).toString('base64'));
const CREDENTIAL = z.object({
  status: z.object({
    token: z.string().nullish(),
    clientCertificateData: pem.nullish(),
    clientKeyData: pem.nullish(),
    expirationTimestamp: z.string().nullish(),
  }),
});

/** Runs a kubeconfig's `exec`. client-node's way tells the plugin nothing, and swallows its prompts. */
export async function runPlugin(exec: NonNullable<UserEntry['exec']>, cluster: object): Promise<Issued> {
  const {
    apiVersion,
    command,
    args = [],
    interactiveMode,
    installHint = 'Install it, or correct the kubeconfig.',
  } = exec;
  const fault = (what: string, cause?: unknown) => new Error(`the login plugin ${command} ${what}`, { cause });
  const interactive = interactiveMode !== 'Never' && isatty(0);
  if (interactiveMode === 'Always' && !interactive) throw fault('needs a terminal, and standard input is none.');

  const spec = { interactive, cluster: exec.provideClusterInfo ? cluster : undefined };
  const env = {
    ...process.env,
    ...Object.fromEntries((exec.env ?? []).map(({ name, value = '' }) => [name, value])),
    KUBERNETES_EXEC_INFO: JSON.stringify({ apiVersion, kind: 'ExecCredential', spec }),
  };
  const plugin = spawn(command, args, { env, stdio: [interactive ? 'inherit' : 'ignore', 'pipe', 'inherit'] });
  // What it printed is never quoted, since it may hold the token.
  const answer = json(plugin.stdout).catch(() => undefined);
  await once(plugin, 'close').catch((cause: unknown) => {
    const missing = (cause as NodeJS.ErrnoException).code === 'ENOENT';
    throw fault(missing ? `was not found. ${installHint}` : `cannot be run: ${asError(cause).message}`, cause);
  });
  if (plugin.exitCode !== 0) throw fault(`failed with ${plugin.signalCode ?? `exit status ${plugin.exitCode}`}.`);

  const status = CREDENTIAL.safeParse(await answer).data?.status;
  const [token, certData, keyData] = [status?.token, status?.clientCertificateData, status?.clientKeyData].map(
    (text) => text || undefined,
  );
  if (!token && !(certData && keyData))
    throw fault('printed no ExecCredential with a token, or a certificate and key.');
  return { token, certData, keyData, expiresAt: Date.parse(status?.expirationTimestamp ?? '') || undefined };
}

/**
 * The token of the `oidc` auth provider. To refresh it may void the refresh token in the file, so the new one must
 * be written back there. That is left to kubectl, which does it on any request.
 */
export async function refreshedOidcToken(files: readonly string[], context: string): Promise<Issued> {
  const stored = () => {
    const token = z.string().catch('').parse(readContext(files, context).user['auth-provider']?.config?.['id-token']);
    const expiresAt = OpenIDConnectAuth.expirationFromToken(token) * 1000;
    return expiresAt > Date.now() ? { token, expiresAt } : undefined;
  };
  const env = { ...process.env, KUBECONFIG: files.join(delimiter) };
  const args = [`--context=${context}`, '--request-timeout=30s', 'get', '--raw', '/version'];
  if (!stored())
    await once(spawn('kubectl', args, { env, stdio: ['ignore', 'ignore', 'inherit'] }), 'close').catch(() => undefined);
  const issued = stored();
  if (!issued)
    throw new Error(`the OIDC token of context ${context} has expired, and kubectl did not renew it. Log in again.`);
  return issued;
}
