import * as z from 'zod';
import { defineKind, type KeyMapper, type ObjectOf } from 'hubfn';
import { conditions } from 'hubfn/kinds';

export const ManagedClusterAddOn = defineKind({
  apiVersion: 'addon.open-cluster-management.io/v1alpha1',
  kind: 'ManagedClusterAddOn',
  plural: 'managedclusteraddons',
  namespaced: true,
  hasStatus: true,
  fields: {
    spec: z.object({ installNamespace: z.string().optional(), configs: z.array(z.unknown()).nullish() }).optional(),
    status: z
      .object({
        conditions,
        relatedObjects: z.array(z.unknown()).nullish(),
        registrations: z.array(z.unknown()).nullish(),
        addOnConfiguration: z.object({ crdName: z.string().optional(), crName: z.string().optional() }).optional(),
        addOnMeta: z.object({ displayName: z.string().optional(), description: z.string().optional() }).optional(),
      })
      .optional(),
  },
});
export type ManagedClusterAddOn = ObjectOf<typeof ManagedClusterAddOn>;

export const ClusterManagementAddOn = defineKind({
  apiVersion: 'addon.open-cluster-management.io/v1alpha1',
  kind: 'ClusterManagementAddOn',
  plural: 'clustermanagementaddons',
  namespaced: false,
  hasStatus: true,
  fields: { spec: z.object({ installStrategy: z.object({ type: z.string().optional() }).optional() }).optional() },
});
export type ClusterManagementAddOn = ObjectOf<typeof ClusterManagementAddOn>;

export const ADDON_AVAILABLE = 'Available';

/** Where add-ons run on a managed cluster, unless they are hosted. */
export const ADDON_NAMESPACE = 'open-cluster-management-agent-addon';

/** Maps a ManagedClusterAddOn to its cluster, if it is one of these. */
export function byAddonNamespace(addons: readonly { readonly name: string }[]): KeyMapper {
  return ({ namespace, name }) => (addons.some((addon) => addon.name === name) ? { name: namespace } : undefined);
}
