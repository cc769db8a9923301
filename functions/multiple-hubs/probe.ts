import type { Context } from 'hubfn';
import * as z from 'zod';
import { ManagedCluster } from '../_ocm/cluster.js';
import type { Finding } from './status.js';

type Hub = ReturnType<NonNullable<Context['connect']>>;

const allowed = z.object({ status: z.object({ allowed: z.literal(true) }) });

const REVIEWS_PATH = '/apis/authorization.k8s.io/v1/selfsubjectaccessreviews';
const reviews = (group: string, resource: string, verbs: string[]) => verbs.map((verb) => ({ group, resource, verb }));
/** What the agent needs in order to register. */
const BOOTSTRAP_REVIEWS = [
  ...reviews('cluster.open-cluster-management.io', ManagedCluster.plural, ['create', 'get']),
  ...reviews('certificates.k8s.io', 'certificatesigningrequests', ['create', 'get', 'list', 'watch']),
];

/**
 * Tries a hub as the agent would, and never throws. A finding's words are fixed: nothing that the other side says,
 * and no port or timing, may get into a condition, where it would cause a write per try or show a credential.
 */
export async function probe(hub: Hub, cluster: string | undefined, timeoutSeconds: number): Promise<Finding> {
  let timer: NodeJS.Timeout | undefined;
  // The requests share one connection and so go in turn. This bounds them together.
  const deadline = new Promise<Finding>((resolve) => {
    timer = setTimeout(resolve, timeoutSeconds * 1000, SILENT);
  });
  try {
    return await Promise.race([examine(hub, cluster).catch((error: unknown) => explain(error as Error)), deadline]);
  } finally {
    clearTimeout(timer);
    hub.close();
  }
}

async function examine(hub: Hub, name: string | undefined): Promise<Finding> {
  for (const resourceAttributes of BOOTSTRAP_REVIEWS) {
    const review = await hub.request({ method: 'POST', path: REVIEWS_PATH, body: { spec: { resourceAttributes } } });
    if (!allowed.safeParse(review).success) {
      const { verb, resource } = resourceAttributes;
      return { reason: 'BootstrapSecretUnauthorized', detail: `these credentials may not ${verb} ${resource}` };
    }
  }
  if (name === undefined) return { reason: 'BootstrapSecretFunctional', detail: 'a cluster can register there' };

  const cluster = await hub.get(ManagedCluster, { name });
  if (!cluster) return { reason: 'BootstrapSecretFunctional', detail: `cluster ${name} can register there` };
  return cluster.spec?.hubAcceptsClient === true
    ? { reason: 'BootstrapSecretFunctional', detail: `it accepts cluster ${name}` }
    : { reason: 'HubDeniedCluster', detail: `it does not accept cluster ${name}: spec.hubAcceptsClient is false` };
}

const SILENT: Finding = { reason: 'HubUnreachable', detail: 'it does not answer' };

function explain(error: Error & { status?: number }): Finding {
  if (error.name === 'KindMissingError') {
    return { reason: 'BootstrapSecretError', detail: 'it serves no ManagedClusters, so it is not a hub' };
  }
  if (!error.status) return explainConnection(error);
  if (error.status === 401 || error.status === 403) {
    return { reason: 'BootstrapSecretUnauthorized', detail: `it refuses these credentials (${error.status})` };
  }
  return {
    reason:
      [408, 409, 410, 429].includes(error.status) || error.status >= 500 ? 'HubUnreachable' : 'BootstrapSecretError',
    detail: `it answers ${error.status}`,
  };
}

function explainConnection(error: Error): Finding {
  const { code = '' } = (error.cause ?? error) as NodeJS.ErrnoException;
  if (/CERT|UNABLE_TO_VERIFY/.test(code)) {
    return { reason: 'BootstrapSecretError', detail: `the kubeconfig does not trust its certificate (${code})` };
  }
  if (/^ERR_(OSSL|INVALID)/.test(code)) {
    return { reason: 'BootstrapSecretError', detail: "the kubeconfig's certificate, key or token is malformed" };
  }
  if (code === 'ENOTFOUND' || code === 'EAI_AGAIN') return { ...SILENT, detail: 'its name does not resolve' };
  // Refused, reset or timed out: a hub that is down moves between these, and each move would be a write.
  return SILENT;
}
