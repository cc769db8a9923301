import { isOwnedBy, type KubeObject, type Reader } from 'hubfn';
import { RoleBinding } from 'hubfn/kinds';
import { addonWorkPrefix, KlusterletAddonConfig } from '../_ocm/addon-config.js';
import { ManagedClusterAddOn } from '../_ocm/addon.js';
import { isRecord } from '../_ocm/json.js';
import { named } from '../_ocm/metadata.js';
import { CLEANUP_PRIORITY, ManifestWork } from '../_ocm/work.js';
import { type Addon, ADDONS, AGENT_GROUP } from './addons.js';

/** What the hub holds now of one add-on of one cluster. */
export interface InstalledAddon {
  readonly addon: Addon;
  readonly work?: ManifestWork;
  readonly registration?: ManagedClusterAddOn;
  readonly binding?: RoleBinding;
  /** Someone else's object that has the name of one of those three. */
  readonly foreign?: KubeObject;
}

/** What the hub holds now for one cluster. Only what its config owns counts. */
export interface Installation {
  readonly crds?: ManifestWork;
  readonly operator?: ManifestWork;
  /** Someone else's work that has the name of one of those two. */
  readonly foreign?: KubeObject;
  readonly addons: readonly InstalledAddon[];
}

/** OCM's controller, where it still runs, deletes a detached cluster's works too. These give it the teardown's order. */
export const DELETE_LATER = { operator: { [CLEANUP_PRIORITY]: '50' }, crds: { [CLEANUP_PRIORITY]: '100' } };

export const BINDING_SUFFIX = '-v2';
export const CONFIG_CRD = `${KlusterletAddonConfig.plural}.${AGENT_GROUP}`;

export function bindingName(cluster: string, { short }: Addon): string {
  return `${cluster}-${short}${BINDING_SUFFIX}`;
}

/** The group in the certificate of an add-on's agent. */
export function addonGroup(cluster: string, { name }: Addon): string {
  return `system:open-cluster-management:cluster:${cluster}:addon:${name}`;
}

export async function readInstallation(kube: Reader, cluster: string): Promise<Installation> {
  const [works, registrations, bindings] = await Promise.all([
    kube.list(ManifestWork, { namespace: cluster }),
    kube.list(ManagedClusterAddOn, { namespace: cluster }),
    kube.list(RoleBinding, { namespace: cluster }),
  ]);
  // A restore from a backup drops owner references. An object with no owner at all is then told by what it holds.
  function sort<T extends KubeObject>(object: T | undefined, looksOurs: (object: T) => boolean | undefined) {
    if (!object) return {};
    const ownerless = !object.metadata.ownerReferences?.length;
    const isOurs = ownerless ? looksOurs(object) : isOwnedBy(object, KlusterletAddonConfig, cluster);
    return isOurs ? { ours: object } : { foreign: object };
  }
  const workFor = (part: string) => sort(named(works, addonWorkPrefix(cluster) + part), holdsAddonManifests);

  const [crds, operator] = [workFor('crds'), workFor('operator')];
  return {
    crds: crds.ours,
    operator: operator.ours,
    foreign: crds.foreign ?? operator.foreign,
    addons: ADDONS.map((addon) => {
      const work = workFor(addon.short);
      const registration = sort(
        named(registrations, addon.name),
        ({ status }) => status?.addOnConfiguration?.crdName === CONFIG_CRD,
      );
      const binding = sort(named(bindings, bindingName(cluster, addon)), ({ subjects }) =>
        subjects?.some(({ name }) => name === addonGroup(cluster, addon)),
      );
      const foreign = registration.foreign ?? work.foreign ?? binding.foreign;
      return { addon, work: work.ours, registration: registration.ours, binding: binding.ours, foreign };
    }),
  };
}

function holdsAddonManifests({ spec }: ManifestWork): boolean | undefined {
  return spec?.workload?.manifests?.some(
    (manifest) =>
      isRecord(manifest) && isRecord(manifest.metadata) && String(manifest.metadata.name).includes('klusterlet-addon-'),
  );
}
