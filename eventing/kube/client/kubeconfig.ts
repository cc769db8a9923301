import { existsSync } from 'node:fs';
import type { OutgoingHttpHeaders } from 'node:http';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import { UsageError } from '../../support/errors.js';
import { proxyFor } from './proxy.js';

export interface ClusterChoice {
  readonly kubeconfig?: string;
  readonly context?: string;
}

/** One cluster and one user, with what client-node has no place for. */
export interface HubConfig extends KubeConfig {
  readonly impersonation?: OutgoingHttpHeaders;
  /** When its credential runs out, and it must be loaded again. In milliseconds. */
  readonly expiresAt?: number;
}

/**
 * Finds the cluster as kubectl does: `--kubeconfig`, `KUBECONFIG`, `~/.kube/config`, then the pod's own account.
 * A login plugin runs now, so that it has the terminal to itself and its failure is the command's.
 */
export async function loadKubeConfig({ kubeconfig, context }: ClusterChoice = {}): Promise<HubConfig> {
  const listed = process.env.KUBECONFIG ? process.env.KUBECONFIG.split(delimiter) : [join(homedir(), '.kube/config')];
  const files = kubeconfig === undefined ? listed.filter((file) => existsSync(file)) : [kubeconfig];
  const config = new KubeConfig();
  let extras;

  if (files.length > 0) {
    // A pod's cold start does not pay for any of this.
    const { logIn } = await import('./login.js');
    const { name, cluster, user, ...rest } = await logIn(files, context);
    const contexts = [{ name, cluster: cluster.name, user: user.name }];
    config.loadFromOptions({ clusters: [cluster], users: [user], contexts, currentContext: name });
    extras = rest;
  } else if (process.env.KUBERNETES_SERVICE_HOST) {
    config.loadFromCluster();
  } else {
    throw new UsageError(`No kubeconfig at ${listed.join(' or ')}. Name one with --kubeconfig or KUBECONFIG.`);
  }
  config.clusters = config.clusters.map((cluster) => ({ ...cluster, proxyUrl: proxyFor(cluster) }));
  return Object.assign(config, extras);
}
