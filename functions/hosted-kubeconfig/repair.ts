import {
  describe,
  isDeleting,
  note,
  type Plan,
  type Reader,
  secondsAfter,
  secondsBetween,
  setAnnotations,
  timestamp,
  waitFor,
  warn,
  withEvent,
} from 'hubfn';
import { Namespace, Secret } from 'hubfn/kinds';
import { type HostedCluster, isAvailable } from './hosted-cluster.js';

export const SECRET_NAME = 'external-managed-kubeconfig';
/** Any change to it wakes the HyperShift add-on, which then writes the secret. */
export const WAKE_ANNOTATION = 'create-external-hub-kubeconfig';

const MOST_NAMES_SHOWN = 10;

/** Why this namespace needs no new secret, or undefined if it does. */
export async function nothingMissing(kube: Reader, name: string): Promise<Plan | undefined> {
  if (await kube.get(Secret, { namespace: name, name: SECRET_NAME })) {
    return [note(`Secret ${name}/${SECRET_NAME} exists`)];
  }
  const namespace = await kube.get(Namespace, { name });
  if (!namespace) return [note(`there is no namespace ${name} to hold ${SECRET_NAME}`)];
  return isDeleting(namespace) ? [note(`namespace ${name} is terminating`)] : undefined;
}

/** Why waking the add-on for this cluster would be of no use now, or undefined if it would be. */
export function tooSoonOrLate(cluster: HostedCluster, now: Date, coolDownSeconds: number): Plan | undefined {
  if (isDeleting(cluster)) return [note(`${describe(cluster)} is being deleted`)];
  if (!isAvailable(cluster)) return [waitFor(`${describe(cluster)} to be Available, with reason AsExpected`)];

  const last = cluster.metadata.annotations?.[WAKE_ANNOTATION] ?? '';
  // A time slightly ahead is another replica's clock. One far ahead, or no time at all (NaN), holds nothing up.
  if (!(Math.abs(secondsBetween(last, now)) < coolDownSeconds)) return undefined;
  const again = timestamp(secondsAfter(last, coolDownSeconds));
  return [waitFor(`the HyperShift add-on to write ${SECRET_NAME}. It will not be asked again before ${again}`)];
}

export function wake(cluster: HostedCluster, namespace: string, now: Date): Plan {
  const reason = `Secret ${namespace}/${SECRET_NAME} is missing`;
  const change = setAnnotations(cluster, { [WAKE_ANNOTATION]: timestamp(now) }, reason);
  return [withEvent(change, { type: 'Normal', reason: 'KubeconfigRequested' })];
}

export function ambiguous(namespace: string, claimants: readonly string[]): Plan {
  const more = claimants.length > MOST_NAMES_SHOWN ? ` and ${claimants.length - MOST_NAMES_SHOWN} more` : '';
  return [
    warn(
      `${claimants.slice(0, MOST_NAMES_SHOWN).join(' and ')}${more} map to the same namespace, ${namespace}, ` +
        'so none is annotated. Give each a managed cluster name of its own.',
    ),
  ];
}
