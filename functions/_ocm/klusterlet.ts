import * as z from 'zod';
import { defineKind, type ObjectOf } from 'hubfn';
import { conditions } from 'hubfn/kinds';

const bootstrapKubeConfigs = z.object({
  type: z.string().optional(),
  localSecretsConfig: z
    .object({
      kubeConfigSecrets: z.array(z.object({ name: z.string() })).nullish(),
      hubConnectionTimeoutSeconds: z.int().optional(),
    })
    .nullish(),
});

export const Klusterlet = defineKind({
  apiVersion: 'operator.open-cluster-management.io/v1',
  kind: 'Klusterlet',
  plural: 'klusterlets',
  namespaced: false,
  hasStatus: true,
  fields: {
    spec: z
      .object({
        clusterName: z.string().optional(),
        namespace: z.string().optional(),
        deployOption: z.object({ mode: z.string().optional() }).nullish(),
        registrationConfiguration: z
          .object({
            featureGates: z.array(z.object({ feature: z.string(), mode: z.string().optional() })).nullish(),
            bootstrapKubeConfigs: bootstrapKubeConfigs.nullish(),
          })
          .nullish(),
      })
      .optional(),
    status: z.object({ conditions }).optional(),
  },
});
export type Klusterlet = ObjectOf<typeof Klusterlet>;

/** Its agents run outside the cluster that they manage, in a namespace with the Klusterlet's name. */
export function isHosted({ spec }: Klusterlet): boolean {
  return spec?.deployOption?.mode === 'Hosted' || spec?.deployOption?.mode === 'SingletonHosted';
}
