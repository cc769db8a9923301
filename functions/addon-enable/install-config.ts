import { load, YAMLException } from 'js-yaml';
import * as z from 'zod';
import type { Secret } from 'hubfn/kinds';
import type { ProxyConfig } from '../_ocm/addon-config.js';

const KEY = 'install-config.yaml';

const text = z.string().nullish();
const networks = z.array(z.object({ cidr: text })).nullish();
const cloud = z.object({ region: text }).nullish();

const installConfig = z.object({
  metadata: z.object({ name: text }).nullish(),
  baseDomain: text,
  proxy: z.object({ httpProxy: text, httpsProxy: text, noProxy: text }).nullish(),
  networking: z
    .object({ clusterNetwork: networks, machineNetwork: networks, serviceNetwork: z.array(z.string()).nullish() })
    .nullish(),
  platform: z
    .object({ aws: cloud, azure: cloud, gcp: cloud, openstack: z.object({ externalNetwork: text }).nullish() })
    .nullish(),
});
type InstallConfig = z.infer<typeof installConfig>;

export interface InstallProxy {
  /** Absent if the cluster was installed without one. */
  readonly proxy?: ProxyConfig;
  /** Why the Secret cannot be read. It never quotes the file, which holds credentials. */
  readonly fault?: string;
}

/** The cluster-wide proxy in an OpenShift install-config. */
export function proxyIn(secret: Secret): InstallProxy {
  const encoded = secret.data?.[KEY];
  if (encoded === undefined) return { fault: `it has no key ${KEY}` };

  let content: unknown;
  try {
    content = load(Buffer.from(encoded, 'base64').toString(), { json: true });
  } catch (error) {
    const mark = error instanceof YAMLException ? (error.mark as { line: number } | undefined) : undefined;
    return { fault: `${KEY} is not YAML at line ${(mark?.line ?? 0) + 1}` };
  }
  const parsed = installConfig.safeParse(content ?? {});
  if (parsed.success) return { proxy: proxyOf(parsed.data) };
  const [field = ''] = parsed.error.issues.map(({ path }) => path.join('.'));
  return { fault: field ? `${field} in ${KEY} has the wrong type` : `${KEY} is not a YAML mapping` };
}

function proxyOf(config: InstallConfig): ProxyConfig | undefined {
  const { httpProxy, httpsProxy, noProxy } = config.proxy ?? {};
  if (!httpProxy && !httpsProxy && !noProxy) return undefined;
  return {
    httpProxy: httpProxy || undefined,
    httpsProxy: httpsProxy || undefined,
    noProxy: noProxy === '*' ? noProxy : directDestinations(config).join(','),
  };
}

/** What must not go through the proxy: the user's list, and all that lies within the cluster. */
function directDestinations({ metadata, baseDomain, proxy, networking, platform }: InstallConfig): string[] {
  const { aws, azure, gcp, openstack } = platform ?? {};
  const inCloud = [aws?.region, azure?.region, gcp?.region, openstack?.externalNetwork].some(
    (v) => typeof v === 'string',
  );
  const entries = [
    ...['.cluster.local', '.svc', 'localhost', '127.0.0.1'],
    ...(proxy?.noProxy?.split(',') ?? []),
    ...[...(networking?.clusterNetwork ?? []), ...(networking?.machineNetwork ?? [])].map(({ cidr }) => cidr ?? ''),
    ...(networking?.serviceNetwork ?? []),
    ...(metadata?.name && baseDomain ? [`api-int.${metadata.name}.${baseDomain}`] : []),
    // The cloud's instance metadata service.
    ...(inCloud ? ['169.254.169.254'] : []),
  ];
  return [...new Set(entries.map((entry) => entry.trim()).filter(Boolean))].sort();
}
