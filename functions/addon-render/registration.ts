import {
  type Change,
  conditionOf,
  controllerReference,
  ensure,
  isDeleting,
  objectOf,
  patch,
  type Plan,
  remove,
  urgently,
  type WantedCondition,
  withConditions,
} from 'hubfn';
import { RoleBinding } from 'hubfn/kinds';
import { KlusterletAddonConfig } from '../_ocm/addon-config.js';
import { ADDON_NAMESPACE, ManagedClusterAddOn } from '../_ocm/addon.js';
import { clusterRoleRef, ensureRbac, groupSubject } from '../_ocm/rbac.js';
import type { ManifestWork } from '../_ocm/work.js';
import { AGENT_GROUP } from './addons.js';
import { addonGroup, bindingName, CONFIG_CRD, type InstalledAddon } from './installation.js';

const DEGRADED = 'Degraded';
const MAX_MESSAGE_LENGTH = 1024;

/** The hub's side of an add-on: its ManagedClusterAddOn, and the binding that gives its agent access. */
export function register(installed: InstalledAddon, config: KlusterletAddonConfig, rolePrefix: string): Plan {
  const { addon, registration, binding } = installed;
  const cluster = config.metadata.name;
  const owned = (name: string) => ({ namespace: cluster, name, ownerReferences: [controllerReference(config)] });
  const spec = { installNamespace: ADDON_NAMESPACE };
  const grant = {
    roleRef: clusterRoleRef(rolePrefix + addon.name),
    subjects: [groupSubject(addonGroup(cluster, addon))],
  };
  return [
    ensure(registration, objectOf(ManagedClusterAddOn, owned(addon.name), { spec }), 'the add-on is on'),
    ensureRbac(
      binding,
      objectOf(RoleBinding, owned(bindingName(cluster, addon)), grant),
      "the add-on's agent needs access to the hub",
    ),
  ];
}

/** Only for an add-on whose work is gone: until then its agent may need both. */
export function unregister({ registration, binding }: InstalledAddon, reason: string): Plan {
  return [remove(registration, reason), urgently(remove(binding, reason))];
}

/** An add-on's agent has a certificate of its own, so a denial of its cluster does not by itself shut it out. */
export function revoke(addons: readonly InstalledAddon[]): Plan {
  return urgently(addons.map(({ binding }) => remove(binding, 'its cluster is not accepted')));
}

/** Shows on the ManagedClusterAddOn how its work is doing. `removal` says what a leaving add-on waits for. */
export function report(installed: InstalledAddon, cluster: string, now: Date, removal?: string): Change | undefined {
  const { addon, registration, work } = installed;
  if (!registration || isDeleting(registration)) return undefined;

  const failure = failureOf(work);
  const wanted: WantedCondition[] = [{ type: 'Progressing', ...progressOf(work, failure, removal) }];
  if (failure) wanted.push({ type: DEGRADED, status: 'True', reason: 'AddonInstallationError', message: failure });
  const kept = registration.status?.conditions?.filter(({ type }) => failure !== undefined || type !== DEGRADED);

  const { plural } = KlusterletAddonConfig;
  const status = {
    conditions: withConditions(kept, wanted, now),
    relatedObjects: [{ group: AGENT_GROUP, resource: plural, namespace: cluster, name: cluster }],
    addOnConfiguration: { crdName: CONFIG_CRD, crName: cluster },
    addOnMeta: { displayName: addon.displayName, description: addon.description },
    registrations: [{ signerName: 'kubernetes.io/kube-apiserver-client' }],
  };
  return patch(registration, { status }, 'the progress of its ManifestWork', { subresource: 'status' });
}

function progressOf(work?: ManifestWork, failure?: string, removal?: string): Omit<WantedCondition, 'type'> {
  if (removal) return { status: 'True', reason: 'AddonTerminating', message: `Waiting for ${removal}` };
  if (!work) return { status: 'True', reason: 'ManifestWorkCreating', message: 'Its ManifestWork does not exist yet' };
  if (reportsOn(work).length < (work.spec?.workload?.manifests?.length ?? 0)) {
    return {
      status: 'True',
      reason: 'ManifestWorkCreated',
      message: 'Waiting for the agent to apply its ManifestWork',
    };
  }
  if (failure) return { status: 'False', reason: 'ManifestWorkApplyFailed', message: failure };
  return { status: 'False', reason: 'ManifestWorkApplied', message: 'The agent has applied its ManifestWork' };
}

function failureOf(work: ManifestWork | undefined): string | undefined {
  const failures = reportsOn(work)
    .map((status) => conditionOf({ status }, 'Applied'))
    .filter((applied) => applied?.status !== 'True');
  if (failures.length === 0) return undefined;
  const causes = failures.map((applied) => applied?.message || 'it gave no reason');
  return `The agent could not apply its ManifestWork: ${causes.join('; ')}`.slice(0, MAX_MESSAGE_LENGTH);
}

function reportsOn(work: ManifestWork | undefined) {
  return work?.status?.resourceStatus?.manifests ?? [];
}
