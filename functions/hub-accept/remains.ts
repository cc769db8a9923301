// What a cluster's namespace still holds, in words.
import { describe, ifInstalled, isDeleting, type Kind, type KubeObject, type Plan, type Reader, warn } from 'hubfn';
import { Namespace } from 'hubfn/kinds';
import { ADDON_CLEANUP_FINALIZER } from '../_ocm/addon-config.js';
import { FOR_A_CLUSTER, isOnline, ManagedCluster } from '../_ocm/cluster.js';

const MOST_NAMES_SHOWN = 3;

/** The objects of each kind, in the kinds' order. A kind that has none, or is not served, is left out. */
export async function remainsIn(kube: Reader, namespace: string, kinds: readonly Kind[]): Promise<KubeObject[][]> {
  const lists = await Promise.all(kinds.map((kind) => ifInstalled(kube.list(kind, { namespace }), [])));
  return lists.flatMap((objects) => (objects.length > 0 ? [[...objects]] : []));
}

/** Such as `1 ManagedClusterAddOn (search) and 2 ManifestWorks (app, db)`. */
export function count(remains: readonly (readonly KubeObject[])[]): string {
  return remains
    .map((objects) => {
      const names = some(objects.map(({ metadata }) => metadata.name));
      return `${objects.length} ${objects[0]?.kind ?? ''}${objects.length > 1 ? 's' : ''} (${names})`;
    })
    .join(' and ');
}

/** The finalizers on these objects, or undefined if they have none. */
export function finalizersOn(objects: readonly KubeObject[], but: readonly string[] = []): string | undefined {
  const all = new Set(objects.flatMap(({ metadata }) => metadata.finalizers ?? []));
  const names = [...all]
    .filter((name) => !but.includes(name))
    .map((name) => (name === ADDON_CLEANUP_FINALIZER ? `${name} (addon-render or addon-enable removes it)` : name));
  return names.length > 0 ? `finalizer${names.length > 1 ? 's' : ''} ${some(names)}` : undefined;
}

/** Only a person may decide to abandon what an agent installed, so this says how and forces nothing. */
export function wayOut(cluster: ManagedCluster, objects: readonly KubeObject[]): Plan {
  const stuck = objects.filter((object) => isDeleting(object) && object.metadata.finalizers?.length);
  const [first] = stuck;
  const accepted = cluster.spec?.hubAcceptsClient;
  if (!first || (accepted && isOnline(cluster))) return [];
  const others = stuck.length > 1 ? ` and ${stuck.length - 1} more` : '';
  const names = stuck.filter(({ kind }) => kind === first.kind).map(({ metadata }) => metadata.name);
  return [
    warn(
      `${describe(first)}${others} may never go: the cluster's agent is ${accepted ? 'not reporting' : 'denied'}. ` +
        `To abandon what is on the cluster, run: kubectl patch ${first.kind.toLowerCase()} ${names.join(' ')} ` +
        `-n ${cluster.metadata.name} --type merge -p '{"metadata":{"finalizers":null}}'`,
    ),
  ];
}

/** A cluster's absence deletes nothing, since a restore may bring it back. So what it left is named instead. */
export async function leftBehind(kube: Reader, namespace: string, kinds: readonly Kind[]): Promise<string[]> {
  const remains = await remainsIn(kube, namespace, kinds);
  if (remains.length === 0) return [];
  return [
    `ManagedCluster ${namespace} is gone, but its namespace still holds ${count(remains)}. ` +
      'Restore the cluster, or delete them and remove their finalizers.',
  ];
}

/** The same for a sweep, in which a cluster that is gone has no key. Its namespace still bears its label. */
export async function allLeftBehind(kube: Reader, kinds: readonly Kind[]): Promise<string[]> {
  const [namespaces, clusters] = await Promise.all([
    kube.list(Namespace, { selector: FOR_A_CLUSTER }),
    kube.list(ManagedCluster),
  ]);
  const present = new Set(clusters.map(({ metadata }) => metadata.name));
  const vacant = namespaces.filter(({ metadata }) => !present.has(metadata.name));
  return (await Promise.all(vacant.map(({ metadata }) => leftBehind(kube, metadata.name, kinds)))).flat();
}

function some(names: readonly string[]): string {
  return [...names.slice(0, MOST_NAMES_SHOWN), ...(names.length > MOST_NAMES_SHOWN ? ['...'] : [])].join(', ');
}
