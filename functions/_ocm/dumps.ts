import { conditionOf, type Kind, type KubeObject } from 'hubfn';
import { ClusterRole, ClusterRoleBinding, Lease, Namespace, RoleBinding } from 'hubfn/kinds';
import { ManagedClusterAddOn } from './addon.js';
import { KlusterletAddonConfig } from './addon-config.js';
import { ACCEPTED, JOINED, ManagedCluster } from './cluster.js';
import { ManifestWork } from './work.js';

/**
 * The kinds that a dump was taken without: the hub that it came from must have had some, and it shows none.
 * Only objects that an API server has stamped count as evidence, since a file written by hand claims no wholeness.
 */
export function kindsMissingFrom(objects: readonly KubeObject[]): Kind[] {
  const all = (kind: Kind) => objects.filter((object) => object.kind === kind.kind);
  const dumped = (kind: Kind) => all(kind).filter(({ metadata }) => metadata.uid ?? metadata.resourceVersion);
  const clusters = dumped(ManagedCluster) as ManagedCluster[];
  const namesWith = (condition: string) =>
    new Set(
      clusters.filter((one) => conditionOf(one, condition)?.status === 'True').map(({ metadata }) => metadata.name),
    );
  const [accepted, joined] = [namesWith(ACCEPTED), namesWith(JOINED)];

  const expected: Kind[] = [];
  if (accepted.size > 0) expected.push(Namespace, ClusterRole, ClusterRoleBinding, RoleBinding);
  if (joined.size > 0) expected.push(Lease);
  const configs = dumped(KlusterletAddonConfig);
  const served = configs.filter(({ metadata }) => joined.has(metadata.namespace ?? ''));
  if (served.length > 0) expected.push(ManagedClusterAddOn);
  // Only the controller that makes works of a config holds it with a finalizer.
  if (served.some(({ metadata }) => metadata.finalizers?.length)) expected.push(ManifestWork);
  const children = [...dumped(ManagedClusterAddOn), ...dumped(ManifestWork)];
  const owners = children.flatMap(({ metadata }) => metadata.ownerReferences ?? []);
  if (owners.some(({ kind }) => kind === KlusterletAddonConfig.kind)) expected.push(KlusterletAddonConfig);
  if (children.length + configs.length > 0) expected.push(ManagedCluster);

  // Without -A, kubectl gives the objects of some other namespace.
  const counts = ({ metadata: { namespace } }: KubeObject) =>
    !namespace || accepted.size === 0 || accepted.has(namespace);
  return expected.filter((kind) => !all(kind).some(counts));
}
