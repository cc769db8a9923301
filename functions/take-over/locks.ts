import type { ObjectName } from 'hubfn';
import { isLeaseCurrent, type Lease } from 'hubfn/kinds';
import type { TakeOverSettings } from './settings.js';

/** The Lease by which a Go controller's replicas elect the one that works. */
export interface Lock extends Required<ObjectName> {
  readonly controller: string;
  /** Together, these do that controller's jobs. */
  readonly functions: readonly string[];
}

export const REGISTRATION = "OCM's registration controller";
export const REGISTRATION_LOCK = 'registration-controller-lock';
export const ADDONS_LOCK = 'klusterlet-addon-controller-lock';

/** The registration controller's jobs, by the function that does each. */
export const REGISTRATION_JOBS: Readonly<Record<string, string>> = {
  'csr-approve': "renews agents' certificates",
  'hub-accept': 'accepts and detaches clusters',
  'cluster-lease': 'notices when a cluster falls silent',
  'cluster-sets': 'keeps the cluster sets that Placements need',
  'addon-label': "labels clusters with their add-ons' health",
};

export function locksOf({ registration, addons, beside }: TakeOverSettings): Lock[] {
  const present = (...names: string[]) => names.filter((name) => name in beside.functions);
  const locks = [
    {
      controller: REGISTRATION,
      namespace: registration.namespace,
      name: REGISTRATION_LOCK,
      functions: [...Object.keys(REGISTRATION_JOBS), ...present('cluster-profiles')],
    },
    {
      controller: 'klusterlet-addon-controller',
      namespace: addons.namespace,
      name: ADDONS_LOCK,
      functions: present('addon-enable'),
    },
  ];
  return locks.filter(({ functions }) => functions.length > 0);
}

/** hubfn's `holderIdentity`. All replicas share it, since any of them may renew. */
export function holderIn(namespace: string): string {
  return `hubfn-take-over_${namespace}`;
}

export function isHeld(lock: Lease | undefined, namespace: string, now: Date): boolean {
  return lock?.spec?.holderIdentity === holderIn(namespace) && isLeaseCurrent(lock, now);
}
