import * as z from 'zod';
import { conditions, defineKind, type KeyOf, type ObjectOf } from '../../eventing/api/index.js';

export const ManagedClusterAddOn = defineKind({
  apiVersion: 'addon.open-cluster-management.io/v1alpha1',
  kind: 'ManagedClusterAddOn',
  plural: 'managedclusteraddons',
  namespaced: true,
  hasStatus: true,
  fields: {
    spec: z.object({ installNamespace: z.string().optional() }).optional(),
    status: z.object({ conditions }).optional(),
  },
});
export type ManagedClusterAddOn = ObjectOf<typeof ManagedClusterAddOn>;

export const ADDON_AVAILABLE = 'Available';

/** Where add-ons run on a managed cluster, unless they are hosted. */
export const ADDON_NAMESPACE = 'open-cluster-management-agent-addon';

/** Maps a ManagedClusterAddOn to its cluster, if it is one of these. */
export function byAddonNamespace(addons: readonly { readonly name: string }[]): KeyOf {
  return ({ namespace, name }) => (addons.some((addon) => addon.name === name) ? namespace : undefined);
}
