import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import { asError, UsageError } from '../../support/errors.js';
import { suggest } from '../../support/spelling.js';
import { valueAt } from '../fields.js';

export interface ClusterChoice {
  readonly kubeconfig?: string;
  readonly context?: string;
}

/** Finds the cluster as kubectl does: `--kubeconfig`, `KUBECONFIG`, `~/.kube/config`, then the pod's own account. */
export async function loadKubeConfig({ kubeconfig, context }: ClusterChoice = {}): Promise<KubeConfig> {
  const config = new KubeConfig();
  const listed = process.env.KUBECONFIG ? process.env.KUBECONFIG.split(delimiter) : [join(homedir(), '.kube/config')];
  const files = kubeconfig === undefined ? listed.filter((file) => existsSync(file)) : [kubeconfig];

  if (files.length > 0) {
    // Lookups take the first entry of a name, so the earlier file wins.
    const parts = await Promise.all(files.map(loadFile));
    config.loadFromOptions({
      clusters: parts.flatMap((part) => part.clusters),
      users: parts.flatMap((part) => part.users),
      contexts: parts.flatMap((part) => part.contexts),
      currentContext: context ?? parts.find((part) => part.currentContext)?.currentContext ?? '',
    });
    requireCluster(config, files.join(', '));
  } else if (process.env.KUBERNETES_SERVICE_HOST) {
    config.loadFromCluster();
  } else {
    throw new UsageError(`No kubeconfig at ${listed.join(' or ')}. Name one with --kubeconfig or KUBECONFIG.`);
  }
  return config;
}

async function loadFile(file: string): Promise<KubeConfig> {
  const config = new KubeConfig();
  try {
    const text = readFileSync(file, 'utf8');
    if (text.trim() === '') return config;
    config.loadFromString(text);
    config.makePathsAbsolute(dirname(file));
    if (/tokenFile|token-file/.test(text)) await followTokenFiles(config, text, dirname(file));
    return config;
  } catch (cause) {
    // Past its first line, a YAML error quotes the file, credentials included.
    const [problem] = asError(cause).message.split('\n');
    throw new UsageError(`${file} cannot be read as a kubeconfig: ${problem ?? ''}`, { cause });
  }
}

// client-node ignores a user's `tokenFile`, but follows one given as an auth provider.
async function followTokenFiles(config: KubeConfig, text: string, folder: string): Promise<void> {
  const { parse } = await import('yaml');
  const { users } = parse(text) as { users?: unknown[] };
  config.users = config.users.map((user, i) => {
    const file = valueAt(users?.[i], ['user', 'tokenFile']) ?? valueAt(users?.[i], ['user', 'token-file']);
    if (typeof file !== 'string') return user;
    const authProvider = { name: 'tokenFile', config: { tokenFile: resolve(folder, file) } };
    return { ...user, token: undefined, authProvider };
  });
}

function requireCluster(config: KubeConfig, where: string): void {
  const context = config.currentContext;
  const known = config.contexts.map(({ name }) => name);
  if (!context) throw new UsageError(`${where} has no current context. Name one with --context.`);
  if (!known.includes(context)) throw new UsageError(`${where} has no context ${context}. ${suggest(context, known)}`);

  const cluster = config.getCurrentCluster();
  if (!cluster) throw new UsageError(`${where}: context ${context} names a cluster that is not in the file.`);
  if (!/^https?:\/\//.test(cluster.server) || !URL.canParse(cluster.server)) {
    throw new UsageError(`${where}: the server of cluster ${cluster.name} must be a URL such as https://host:6443.`);
  }
}
