import {
  type Change,
  conditionOf,
  type Context,
  describe,
  objectOf,
  patch,
  type WantedCondition,
  withConditions,
} from 'hubfn';
import { Secret } from 'hubfn/kinds';
import { isEnabled, isPaused, type KlusterletAddonConfig, type ProxyConfig } from '../_ocm/addon-config.js';
import { proxyIn } from './install-config.js';

export const INSTALL_CONFIG_SUFFIX = '-install-config';

const DETECTED = 'OCPGlobalProxyDetected';
const NOT_DETECTED = 'OCPGlobalProxyNotDetected';

/** What a cluster's install-config Secret says about its proxy. */
export interface Detection {
  readonly condition: WantedCondition;
  readonly proxy?: ProxyConfig;
}

/** Undefined leaves the status as it stands. */
export async function detectProxy(
  cluster: string,
  config: Promise<KlusterletAddonConfig | undefined>,
  { kube, screening }: Context,
): Promise<Detection | undefined> {
  // Secrets are never listed, so a sweep would need one request per cluster.
  if (screening) {
    const found = await config;
    // A config without the condition needs a run, whatever its Secret says.
    return found && !conditionOf(found, DETECTED) ? undetected(NOT_DETECTED, 'it has not been looked for') : undefined;
  }

  const name = { namespace: cluster, name: cluster + INSTALL_CONFIG_SUFFIX };
  const secret = await kube.get(Secret, name);
  const shown = describe(objectOf(Secret, name));
  if (!secret) return undetected(NOT_DETECTED, `${shown} does not exist`);
  const { proxy, fault } = proxyIn(secret);
  if (fault) return undetected('OCPGlobalProxyNotDetectedFail', `${shown} cannot be read: ${fault}`);
  if (!proxy) return undetected(NOT_DETECTED, `${shown} sets no proxy`);
  const message = `${shown} sets a cluster-wide proxy`;
  return { condition: { type: DETECTED, status: 'True', reason: DETECTED, message }, proxy };
}

function undetected(reason: string, message: string): Detection {
  return { condition: { type: DETECTED, status: 'False', reason, message } };
}

export interface Recorded {
  readonly changes: readonly Change[];
  /** The config as those changes leave it, so that add-ons are created with the right values at once. */
  readonly config: KlusterletAddonConfig;
}

/** Puts the detected proxy in the status, and lets the application manager use it unless it has a policy. */
export function recordProxy(live: KlusterletAddonConfig, detection: Detection | undefined, now: Date): Recorded {
  const changes = [detection && writeStatus(live, detection, now)];
  let config = detection ? { ...live, status: { ...live.status, ocpGlobalProxy: detection.proxy } } : live;

  const detected = (detection?.condition ?? conditionOf(live, DETECTED))?.status === 'True';
  const undecided = isEnabled(live, 'applicationManager') && !live.spec?.applicationManager?.proxyPolicy;
  if (detected && undecided && !isPaused(live)) {
    const applicationManager = { enabled: true, proxyPolicy: 'OCPGlobalProxy' } as const;
    changes.push(patch(live, { spec: { applicationManager } }, 'the application manager needs the cluster-wide proxy'));
    config = { ...config, spec: { ...config.spec, applicationManager } };
  }
  return { changes: changes.filter((change) => change !== undefined), config };
}

function writeStatus(live: KlusterletAddonConfig, { condition, proxy }: Detection, now: Date): Change | undefined {
  const { httpProxy = null, httpsProxy = null, noProxy = null } = proxy ?? {};
  const status = {
    conditions: withConditions(live.status?.conditions, [condition], now),
    ocpGlobalProxy: proxy ? { httpProxy, httpsProxy, noProxy } : null,
  };
  return patch(live, { status }, condition.message ?? '', { subresource: 'status' });
}
