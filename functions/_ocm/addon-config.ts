import * as z from 'zod';
import { defineKind, type Key, type Kind, type KubeObject, type ObjectName, type ObjectOf } from 'hubfn';
import { conditions } from 'hubfn/kinds';
import { isTrue } from './metadata.js';

const addonSwitch = z
  .object({
    enabled: z.boolean().optional(),
    proxyPolicy: z.enum(['Disabled', 'OCPGlobalProxy', 'CustomProxy']).optional(),
  })
  .optional();

const proxy = z.object({
  httpProxy: z.string().optional(),
  httpsProxy: z.string().optional(),
  noProxy: z.string().optional(),
});
export type ProxyConfig = z.infer<typeof proxy>;

const switches = {
  applicationManager: addonSwitch,
  certPolicyController: addonSwitch,
  iamPolicyController: addonSwitch,
  policyController: addonSwitch,
  searchCollector: addonSwitch,
};
export type AddonSwitch = keyof typeof switches;
export const ADDON_SWITCHES = Object.keys(switches) as readonly AddonSwitch[];

/** A cluster's add-on switches. The one that counts for cluster `C` is named `C`, in namespace `C`. */
export const KlusterletAddonConfig = defineKind({
  apiVersion: 'agent.open-cluster-management.io/v1',
  kind: 'KlusterletAddonConfig',
  plural: 'klusterletaddonconfigs',
  namespaced: true,
  hasStatus: true,
  fields: {
    spec: z.object({ ...switches, proxyConfig: proxy.optional() }).optional(),
    status: z.object({ conditions, ocpGlobalProxy: proxy.optional() }).optional(),
  },
});
export type KlusterletAddonConfig = ObjectOf<typeof KlusterletAddonConfig>;

/** Where a cluster's config is. */
export function addonConfigOf({ name }: Key): Required<ObjectName> & { kind: Kind } {
  return { kind: KlusterletAddonConfig, namespace: name, name };
}

/** Held by addon-render, on a config and on its cluster, until the add-ons are torn down. */
export const ADDON_CLEANUP_FINALIZER = 'agent.open-cluster-management.io/klusterletaddonconfig-cleanup';

export const PAUSE_ANNOTATION = 'klusterletaddonconfig-pause';
export const PAUSED_NOTE = `its KlusterletAddonConfig has annotation ${PAUSE_ANNOTATION}, so its add-ons stay as they are`;

export function isPaused(config: KubeObject): boolean {
  return isTrue(config.metadata.annotations?.[PAUSE_ANNOTATION]);
}

export function isEnabled(config: KlusterletAddonConfig, addon: AddonSwitch): boolean {
  return config.spec?.[addon]?.enabled ?? false;
}

/** How the names of a cluster's add-on ManifestWorks begin. */
export function addonWorkPrefix(cluster: string): string {
  return `${cluster}-klusterlet-addon-`;
}
