import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import type { Connect } from '../types.js';
import { Credentials } from './credentials.js';
import { LiveClient } from './live-client.js';
import { Transport } from './transport.js';

/** A client for a cluster other than the hub. It tries each request once. */
export const connectRemote: Connect = ({ cluster, user }, timeoutSeconds) => {
  const config = new KubeConfig();
  config.loadFromClusterAndUser({ name: 'remote', ...cluster }, { name: 'remote', ...user });
  const credentials = new Credentials(() => Promise.resolve(config));
  return new LiveClient(cluster.server, new Transport(credentials, { attempts: 1, timeoutSeconds }));
};
