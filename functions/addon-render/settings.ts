import * as z from 'zod';
import { isDnsLabel, isDnsSubdomain } from 'hubfn/kinds';
import { imageSettings, namespaceName, registryAddress } from '../_ocm/images.js';

export const settings = z.strictObject({
  ...imageSettings,
  imageRegistry: registryAddress.optional().describe('Pull every image from this registry instead of its own.'),
  imagePullSecret: z
    .strictObject({
      namespace: namespaceName.describe("The Secret's namespace on the hub."),
      name: z.string().refine(isDnsSubdomain, 'must be the name of a Secret').describe("The Secret's name."),
    })
    .optional()
    .describe('A Secret on the hub, of type kubernetes.io/dockerconfigjson, to copy to each cluster.'),
  registryNamespaces: z
    .array(namespaceName)
    .optional()
    .describe('The only namespaces whose ManagedClusterImageRegistries and pull secrets may be used. Unset, all may.'),
  clusterRolePrefix: z
    .string()
    .refine((prefix) => /^[\w.:-]*$/.test(prefix), 'must be the start of a ClusterRole name')
    .default('')
    .describe("Put before an add-on's name to give the ClusterRole that its agent is bound to on the hub."),
  watchNamespace: z
    .string()
    .refine((text) => text === '' || text.split(',').every(isDnsLabel), 'must name namespaces, with commas between')
    .default('')
    .describe("The add-on operator's WATCH_NAMESPACE. Empty means all."),
  offlineGraceSeconds: z
    .int()
    .min(0)
    .default(300)
    .describe('How long a cluster must have been offline before a teardown stops waiting for its agent.'),
  renderOnCurrentHub: z
    .boolean()
    .default(false)
    .describe('Render even on a hub later than ACM 2.4, whose add-ons have managers of their own.'),
});
export type Settings = z.infer<typeof settings>;
