import type { AddonSwitch, KlusterletAddonConfig } from './addon-config.js';

export type ProxyVariables = Record<'HTTP_PROXY' | 'HTTPS_PROXY' | 'NO_PROXY', string>;

/** The proxy that an add-on's `proxyPolicy` selects. All three variables are there, even when empty. */
export function proxyFor({ spec, status }: KlusterletAddonConfig, addon: AddonSwitch): ProxyVariables | undefined {
  const policy = spec?.[addon]?.proxyPolicy ?? 'Disabled';
  if (policy === 'Disabled') return undefined;
  const proxy = policy === 'CustomProxy' ? spec?.proxyConfig : status?.ocpGlobalProxy;
  return { HTTP_PROXY: proxy?.httpProxy ?? '', HTTPS_PROXY: proxy?.httpsProxy ?? '', NO_PROXY: proxy?.noProxy ?? '' };
}
