import * as z from 'zod';
import { defineKind, type ObjectOf } from 'hubfn';
import { conditions } from 'hubfn/kinds';

export const ManifestWork = defineKind({
  apiVersion: 'work.open-cluster-management.io/v1',
  kind: 'ManifestWork',
  plural: 'manifestworks',
  namespaced: true,
  hasStatus: true,
  fields: {
    spec: z
      .object({
        workload: z.object({ manifests: z.array(z.unknown()).optional() }).optional(),
        deleteOption: z.unknown().optional(),
        manifestConfigs: z.array(z.unknown()).nullish(),
        executor: z.unknown().optional(),
      })
      .optional(),
    status: z
      .object({
        conditions,
        resourceStatus: z
          .object({
            manifests: z
              .array(
                z.object({ conditions, resourceMeta: z.unknown().optional(), statusFeedback: z.unknown().optional() }),
              )
              .optional(),
          })
          .optional(),
      })
      .optional(),
  },
});
export type ManifestWork = ObjectOf<typeof ManifestWork>;

/** The work agent puts it on each work. hub-accept puts it on the binding that the agent needs to take it off again. */
export const WORK_CLEANUP_FINALIZER = 'cluster.open-cluster-management.io/manifest-work-cleanup';

/** Orders a detach within a kind: 0 to 100, lowest first. */
export const CLEANUP_PRIORITY = 'open-cluster-management.io/cleanup-priority';
