import * as z from 'zod';
import {
  type AccessSpec,
  defineKind,
  describe,
  ifInstalled,
  type KubeObject,
  objectOf,
  type Reader,
  TerminalError,
} from 'hubfn';
import { isDnsLabel, isDnsSubdomain, Secret } from 'hubfn/kinds';
import type { ManagedCluster } from '../_ocm/cluster.js';
import type { Settings } from './settings.js';

export const ManagedClusterImageRegistry = defineKind({
  apiVersion: 'imageregistry.open-cluster-management.io/v1alpha1',
  kind: 'ManagedClusterImageRegistry',
  plural: 'managedclusterimageregistries',
  namespaced: true,
  hasStatus: true,
  fields: {
    spec: z
      .object({ registry: z.string().optional(), pullSecret: z.object({ name: z.string().optional() }).optional() })
      .optional(),
  },
});

export const REGISTRY_LABEL = 'open-cluster-management.io/image-registry';
const PULL_SECRET_TYPE = 'kubernetes.io/dockerconfigjson';

/** Where one cluster pulls its images from. */
export interface Registry {
  readonly address?: string;
  readonly pullSecret?: Secret;
  readonly warning?: string;
}

export function pullSecretAccess({ imagePullSecret, registryNamespaces }: Settings): AccessSpec[] {
  // A ManagedClusterImageRegistry may name any Secret beside it.
  const scopes = [
    ...(registryNamespaces?.map((namespace) => ({ namespace })) ?? [{}]),
    // Named even so, since that tells the brake that all clusters depend on it.
    ...(imagePullSecret ? [imagePullSecret] : []),
  ];
  return scopes.map((scope) => ({ kind: Secret, verbs: ['get'], ...scope }));
}

/** A cluster that names its own registry never falls back to the default one, which it may have no way to reach. */
export async function readRegistry(
  kube: Reader,
  cluster: ManagedCluster,
  settings: Settings,
): Promise<Registry | { readonly awaited: string }> {
  const fallback = settings.imagePullSecret && objectOf(Secret, settings.imagePullSecret);
  const ref = registryNamedBy(cluster, settings);
  if (!ref) return { address: settings.imageRegistry, ...(await readPullSecret(kube, fallback)) };

  const custom = await ifInstalled(kube.get(ManagedClusterImageRegistry, ref.metadata), undefined);
  if (!custom) return { awaited: `${describe(ref)}, which the cluster's label ${REGISTRY_LABEL} names` };

  const { registry, pullSecret: { name = '' } = {} } = custom.spec ?? {};
  if (name && !isDnsSubdomain(name)) {
    throw new TerminalError(`${describe(ref)}: spec.pullSecret.name is "${name}". Set it to a Secret's name.`);
  }
  const own = name ? objectOf(Secret, { namespace: ref.metadata.namespace, name }) : undefined;
  return { address: registry || settings.imageRegistry, ...(await readPullSecret(kube, own, fallback)) };
}

function registryNamedBy(cluster: ManagedCluster, { registryNamespaces }: Settings): KubeObject | undefined {
  const label = cluster.metadata.labels?.[REGISTRY_LABEL];
  if (!label) return undefined;
  const refusal = (advice: string) =>
    new TerminalError(`${describe(cluster)}: label ${REGISTRY_LABEL} is "${label}". ${advice}, or remove the label.`);

  const [namespace = '', name = '', ...rest] = label.split('.');
  if (rest.length > 0 || !isDnsLabel(namespace) || !isDnsLabel(name)) {
    throw refusal('Set it to the <namespace>.<name> of a ManagedClusterImageRegistry');
  }
  if (registryNamespaces && !registryNamespaces.includes(namespace)) {
    throw refusal(`Add ${namespace} to the registryNamespaces setting`);
  }
  return objectOf(ManagedClusterImageRegistry, { namespace, name });
}

/** The first of the named Secrets that exists. */
async function readPullSecret(kube: Reader, ...choices: (KubeObject | undefined)[]): Promise<Registry> {
  const missing: string[] = [];
  for (const ref of choices.filter((choice) => choice !== undefined)) {
    const pullSecret = await kube.get(Secret, ref.metadata);
    if (!pullSecret) {
      missing.push(describe(ref));
      continue;
    }
    if (pullSecret.type !== PULL_SECRET_TYPE) {
      throw new TerminalError(
        `${describe(ref)}: type is ${pullSecret.type ?? 'Opaque'}. Make it again as a ${PULL_SECRET_TYPE} Secret.`,
      );
    }
    return { pullSecret, warning: missing[0] && `${missing[0]} does not exist, so ${describe(ref)} is used instead.` };
  }
  if (missing.length === 0) return {};
  throw new TerminalError(`The image pull secret does not exist. Create ${missing.join(' or ')}.`);
}
