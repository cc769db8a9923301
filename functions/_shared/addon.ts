import * as z from 'zod';
import { conditions, defineKind, type ObjectOf } from '../../eventing/index.js';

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
