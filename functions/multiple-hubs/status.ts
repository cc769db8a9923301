import { hash } from 'node:crypto';
import { type Change, patch, type WantedCondition, withConditions } from 'hubfn';
import type { Klusterlet } from '../_ocm/klusterlet.js';
import { FEWEST_HUBS } from './entries.js';

export const ENTRY_PREFIX = 'BootstrapKubeConfig.';
export const DEGRADED = 'BootstrapHubsDegraded';

const STATUS_OF = {
  BootstrapSecretFunctional: 'True',
  BootstrapSecretMissing: 'False',
  BootstrapSecretError: 'False',
  BootstrapSecretUnauthorized: 'False',
  HubUnreachable: 'False',
  HubDeniedCluster: 'False',
  NotProbed: 'Unknown',
} as const;

export interface Finding {
  readonly reason: keyof typeof STATUS_OF;
  readonly detail: string;
}

/** What was found of one listed Secret. */
export interface Entry extends Finding {
  readonly name: string;
  /** Known once its kubeconfig has loaded. */
  readonly hub?: { readonly server: string; readonly inUse: boolean };
}

export function entryCondition({ name, hub, reason, detail }: Entry): WantedCondition {
  const subject = hub ? `${hub.server} (${hub.inUse ? 'the hub in use' : 'not in use'})` : `Secret ${shown(name)}`;
  return {
    type: ENTRY_PREFIX + typeSuffix(name),
    status: STATUS_OF[reason],
    reason,
    message: `${subject}: ${detail}.`,
  };
}

/** `listed` is the list as written, and `unusable` those of its names that cannot be mounted. */
export function summary(
  entries: readonly Entry[],
  listed: readonly string[],
  unusable: readonly string[],
): WantedCondition {
  const withStatus = (status: string) => entries.filter(({ reason }) => STATUS_OF[reason] === status);
  const failing = withStatus('False');
  const repeated = new Set(listed.filter((name, i) => listed.indexOf(name) < i));
  const problems = Object.entries({
    TooFewKubeConfigs:
      entries.length - unusable.length < FEWEST_HUBS &&
      `The agent does not start with fewer than ${FEWEST_HUBS} kubeconfigs: list more under bootstrapKubeConfigs, with type LocalSecrets.`,
    DuplicateKubeConfigs: repeated.size > 0 && `Listed more than once: ${names([...repeated])}.`,
    UnusableSecretNames: unusable.length > 0 && `These cannot be mounted, so rename them: ${names(unusable)}.`,
    [failing.length < entries.length ? 'SomeHubsUnusable' : 'NoHubUsable']:
      failing.length > 0 &&
      `${failing.length} of ${entries.length} cannot be used: ${names(failing.map(({ name }) => name))}.`,
  }).filter(([, message]) => message);

  if (problems.length > 0) {
    const [reason, message] = [problems.map(([why]) => why).join(','), problems.map(([, text]) => text).join(' ')];
    return { type: DEGRADED, status: 'True', reason, message };
  }
  return withStatus('Unknown').length > 0
    ? { type: DEGRADED, status: 'Unknown', reason: 'NotProbed', message: 'No hub was tried.' }
    : { type: DEGRADED, status: 'False', reason: 'AllHubsUsable', message: `All ${entries.length} can be used.` };
}

/** Makes `wanted` the only conditions of ours. The operator's stay as they are. */
export function report(
  klusterlet: Klusterlet,
  wanted: readonly WantedCondition[],
  now: Date,
  reason: string,
): Change | undefined {
  const isLeftOver = ({ type }: WantedCondition) =>
    (type === DEGRADED || type.startsWith(ENTRY_PREFIX)) && !wanted.some((condition) => condition.type === type);
  const conditions = withConditions(
    klusterlet.status?.conditions?.filter((condition) => !isLeftOver(condition)),
    wanted.map((condition) => ({ ...condition, observedGeneration: klusterlet.metadata.generation })),
    now,
  );
  return patch(klusterlet, { status: { conditions } }, reason, { subresource: 'status' });
}

// The CRD takes any text as a Secret's name, but not as a condition's type.
function typeSuffix(name: string): string {
  if (/^[-\w.]{0,252}[A-Za-z0-9]$/.test(name)) return name;
  return `${name.replace(/[^-\w.]/g, '_').slice(0, 63)}_${hash('sha256', name).slice(0, 8)}`;
}

function shown(name: string): string {
  return /^[-\w.]{1,253}$/.test(name) ? name : JSON.stringify(name.slice(0, 80));
}

function names(all: readonly string[]): string {
  return all.slice(0, 10).map(shown).join(', ') + (all.length > 10 ? ' and more' : '');
}
