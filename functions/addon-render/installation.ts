import type { Reader } from 'hubfn';
import { RoleBinding } from 'hubfn/kinds';
import { addonWorkPrefix } from '../_ocm/addon-config.js';
import { ManagedClusterAddOn } from '../_ocm/addon.js';
import { named } from '../_ocm/metadata.js';
import { ManifestWork } from '../_ocm/work.js';
import { type Addon, ADDONS } from './addons.js';

/** What the hub holds now of one add-on of one cluster. */
export interface InstalledAddon {
  readonly addon: Addon;
  readonly work?: ManifestWork;
  readonly registration?: ManagedClusterAddOn;
  readonly binding?: RoleBinding;
}

/** What the hub holds now for one cluster. */
export interface Installation {
  readonly crds?: ManifestWork;
  readonly operator?: ManifestWork;
  readonly addons: readonly InstalledAddon[];
}

export const BINDING_SUFFIX = '-v2';

export function bindingName(cluster: string, { short }: Addon): string {
  return `${cluster}-${short}${BINDING_SUFFIX}`;
}

export async function readInstallation(kube: Reader, namespace: string): Promise<Installation> {
  const [works, registrations, bindings] = await Promise.all([
    kube.list(ManifestWork, { namespace }),
    kube.list(ManagedClusterAddOn, { namespace }),
    kube.list(RoleBinding, { namespace }),
  ]);
  const work = (part: string) => named(works, addonWorkPrefix(namespace) + part);
  return {
    crds: work('crds'),
    operator: work('operator'),
    addons: ADDONS.map((addon) => ({
      addon,
      work: work(addon.short),
      registration: named(registrations, addon.name),
      binding: named(bindings, bindingName(namespace, addon)),
    })),
  };
}
