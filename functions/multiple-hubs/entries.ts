import { isDnsLabel } from 'hubfn/kinds';
import { isHosted, type Klusterlet } from '../_ocm/klusterlet.js';

export const GATE = 'MultipleHubs';
/** The agent finds each listed Secret in a folder of its name, under this one. */
export const MOUNT_FOLDER = '/spoke/';
export const FEWEST_HUBS = 2;

const DEFAULT_NAMESPACE = 'open-cluster-management-agent';
const DEFAULT_TIMEOUT_SECONDS = 600;
// The agent's own volumes.
const RESERVED_NAMES = ['hub-kubeconfig', 'tmpdir'];

/** Where a Klusterlet's registration agent runs. */
export interface Agent {
  readonly namespace: string;
  readonly deployment: string;
  readonly container: string;
}

export function agentOf(klusterlet: Klusterlet): Agent {
  const { metadata, spec } = klusterlet;
  const namespace = isHosted(klusterlet) ? metadata.name : (spec?.namespace ?? '') || DEFAULT_NAMESPACE;
  return spec?.deployOption?.mode?.startsWith('Singleton')
    ? { namespace, deployment: `${metadata.name}-agent`, container: 'klusterlet-agent' }
    : { namespace, deployment: `${metadata.name}-registration-agent`, container: 'registration-controller' };
}

/** The operator goes by the first entry of that name. */
export function gateIsOn({ spec }: Klusterlet): boolean {
  return spec?.registrationConfiguration?.featureGates?.find(({ feature }) => feature === GATE)?.mode === 'Enable';
}

/** The names of the bootstrap Secrets as listed, in order of priority, and the agent's timeout. */
export function bootstrapConfigOf({ spec }: Klusterlet): { listed: string[]; timeoutSeconds: number } {
  const configs = spec?.registrationConfiguration?.bootstrapKubeConfigs;
  const local = configs?.type === 'LocalSecrets' ? configs.localSecretsConfig : undefined;
  return {
    listed: local?.kubeConfigSecrets?.map(({ name }) => name) ?? [],
    timeoutSeconds: local?.hubConnectionTimeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS,
  };
}

/** A Secret's name becomes a volume's name and a folder's, which are stricter. `taken` are those in other use. */
export function objectionTo(name: string, taken: readonly string[]): string | undefined {
  if (!isDnsLabel(name)) return 'a volume name has at most 63 lower-case letters, digits and inner hyphens';
  const inUse = RESERVED_NAMES.includes(name) || taken.includes(name);
  return inUse ? 'the agent has another volume or folder of that name' : undefined;
}
