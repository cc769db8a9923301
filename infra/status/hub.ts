import { ApiError, ifInstalled } from '../../eventing/kube/errors.js';
import { formatPath } from '../../eventing/kube/fields.js';
import { ClusterRole, ClusterRoleBinding, Lease, RoleBinding } from '../../eventing/kube/kinds.js';
import { describe, isDeleting, withoutManagedFields } from '../../eventing/kube/objects.js';
import { issuesIn } from '../../eventing/kube/schema.js';
import type { Kind, KubeObject, ListOptions, Reader } from '../../eventing/kube/types.js';
import { listRollouts, type Rollout } from '../../eventing/rollout/overview.js';
import { listSweepLeases } from '../../eventing/telemetry/sweep-leases.js';
import { ManagedClusterAddOn } from '../../functions/_ocm/addon.js';
import { KlusterletAddonConfig } from '../../functions/_ocm/addon-config.js';
import { CLUSTER_LEASE, CLUSTER_NAME_LABEL, FOR_A_CLUSTER, ManagedCluster } from '../../functions/_ocm/cluster.js';
import { ManifestWork } from '../../functions/_ocm/work.js';
import { CertificateSigningRequest, type Csr } from '../../functions/csr-approve/csr.js';
import { ROLE_PREFIX } from '../../functions/hub-accept/roles.js';

const CONTENTS = [ManifestWork, KlusterletAddonConfig];
const ACCESS = [ClusterRole, ClusterRoleBinding, RoleBinding];

export const STATUS_KINDS: readonly Kind[] = [
  ManagedCluster,
  ManagedClusterAddOn,
  CertificateSigningRequest,
  Lease,
  ...CONTENTS,
  ...ACCESS,
];

/** What the hub holds under one cluster's name. */
export interface ClusterObjects {
  readonly name: string;
  cluster?: ManagedCluster;
  lease?: Lease;
  readonly addons: ManagedClusterAddOn[];
  readonly requests: Csr[];
  /** Its works, configs and access, as metadata. Kept only if the cluster is leaving or gone. */
  readonly remains: KubeObject[];
}

export interface HubState {
  readonly clusters: readonly ClusterObjects[];
  readonly rollouts: readonly Rollout[];
  readonly sweeps: readonly Lease[];
  /** What could not be read, and why. */
  readonly gaps: ReadonlyMap<string, string>;
}

/** Reads the fleet, or only the cluster `name`. `namespace` is hubfn's own. */
export async function readHub(kube: Reader, namespace: string, name?: string): Promise<HubState> {
  const gaps = new Map<string, string>();
  const ifAllowed = <T>(what: string, read: Promise<T[]>) =>
    ifInstalled(read, []).catch((error: unknown) => {
      if (!(error instanceof ApiError && error.status === 403)) throw error;
      gaps.set(what, error.message);
      return [];
    });
  const wellFormed = (kind: Kind) => (object: KubeObject) => {
    const [issue] = issuesIn(kind.schema, object);
    if (issue) gaps.set(describe(object), `${formatPath(issue.path)}: ${issue.message}`);
    return issue ? undefined : kind.needsManagedFields ? object : withoutManagedFields(object);
  };
  const list = <T extends KubeObject>(kind: Kind<T>, options: ListOptions) =>
    ifAllowed(kind.plural, kube.list(kind, { trim: wellFormed(kind), ...options }));

  const clusters = await kube.list(ManagedCluster, { name, trim: wellFormed(ManagedCluster) });
  const staying = new Set(clusters.filter((cluster) => !isDeleting(cluster)).map(({ metadata }) => metadata.name));
  const trim = (object: KubeObject) => (staying.has(ownerOf(object)) ? undefined : withoutManagedFields(object));
  const selector = name === undefined ? FOR_A_CLUSTER : { matchLabels: { [CLUSTER_NAME_LABEL]: name } };
  const [leases, addons, requests, contents, access, rollouts, sweeps] = await Promise.all([
    list(Lease, { namespace: name, name: CLUSTER_LEASE }),
    list(ManagedClusterAddOn, { namespace: name }),
    list(CertificateSigningRequest, { selector }),
    Promise.all(CONTENTS.map((kind: Kind) => list(kind, { namespace: name, metadataOnly: true, trim }))),
    Promise.all(ACCESS.map((kind: Kind) => list(kind, { selector, metadataOnly: true, trim }))),
    ifAllowed(`configmaps in ${namespace}`, listRollouts(kube, namespace)),
    ifAllowed(`leases in ${namespace}`, listSweepLeases(kube, namespace)),
  ]);

  const found = new Map<string, ClusterObjects>();
  const under = (name: string) => {
    const objects = found.get(name) ?? { name, addons: [], requests: [], remains: [] };
    found.set(name, objects);
    return objects;
  };
  for (const cluster of clusters) under(cluster.metadata.name).cluster = cluster;
  for (const lease of leases) under(ownerOf(lease)).lease = lease;
  for (const addon of addons) under(ownerOf(addon)).addons.push(addon);
  for (const request of requests) under(ownerOf(request)).requests.push(request);
  // The roles that all clusters share have the label with no value.
  const ours = access.flat().filter((object) => object.metadata.name.startsWith(ROLE_PREFIX) && ownerOf(object));
  for (const object of [...contents.flat(), ...ours]) under(ownerOf(object)).remains.push(object);

  // A cluster that was created during these reads, or that is malformed, is not gone, and has left nothing behind.
  if (found.size > clusters.length) {
    for (const { metadata } of await kube.list(ManagedCluster, { name, metadataOnly: true })) {
      if (!found.get(metadata.name)?.cluster) found.delete(metadata.name);
    }
  }
  return { clusters: [...found.values()], rollouts, sweeps, gaps };
}

function ownerOf({ metadata }: KubeObject): string {
  return metadata.namespace ?? metadata.labels?.[CLUSTER_NAME_LABEL] ?? '';
}
