import * as z from 'zod';
import { addFinalizers, conditionOf, defineFunction, hasFinalizer, isDeleting, type KeyMapper, waitFor } from 'hubfn';
import { ClusterRole, ClusterRoleBinding, Namespace, RoleBinding } from 'hubfn/kinds';
import { KlusterletAddonConfig } from '../_ocm/addon-config.js';
import { ManagedClusterAddOn } from '../_ocm/addon.js';
import { ACCEPTED, FOR_A_CLUSTER, ManagedCluster } from '../_ocm/cluster.js';
import { ManifestWork } from '../_ocm/work.js';
import { objectsOf, readAccess, releaseWorkBinding, revokeAll } from './access.js';
import { accept, autoAccept, deny, objectionTo, refuse, repairSharedRole } from './admission.js';
import { ACCESS_FINALIZER, detach, RESOURCE_FINALIZER } from './detach.js';
import { acceptedRules, isSharedRole, ROLE_PREFIX, SHARED_RULES } from './roles.js';

// Other controllers keep roles under this prefix too, with a further colon.
const byRoleName: KeyMapper = ({ name }) =>
  name.includes(':', ROLE_PREFIX.length) ? undefined : { name: name.slice(ROLE_PREFIX.length) };

const ours = { namePrefix: ROLE_PREFIX };
const contents = { optional: true, metadataOnly: true };
const MANAGE = ['get', 'list', 'create', 'patch', 'delete'] as const;

const WEBHOOK_ACCEPT_RULE = {
  apiGroups: ['register.open-cluster-management.io'],
  resources: ['managedclusters/accept'],
  verbs: ['update'],
};

export default defineFunction({
  name: 'hub-accept',
  summary: 'Accepts, denies and detaches clusters: their namespace, RBAC and conditions',
  settings: z.strictObject({
    autoAccept: z.boolean().default(false).describe('Accept each new cluster once. A later denial stands.'),
  }),
  for: ManagedCluster,
  owns: [
    { kind: ClusterRole, ...ours, selector: FOR_A_CLUSTER, key: byRoleName },
    { kind: ClusterRoleBinding, ...ours, selector: FOR_A_CLUSTER, key: byRoleName },
    { kind: RoleBinding, ...ours, selector: FOR_A_CLUSTER },
  ],
  watches: [
    { kind: Namespace, selector: FOR_A_CLUSTER, events: ['update', 'delete'] },
    { kind: ManagedClusterAddOn, events: ['delete'] },
    { kind: ManifestWork, events: ['delete'] },
    { kind: KlusterletAddonConfig, events: ['delete'] },
  ],
  access: [
    { kind: ManagedCluster, verbs: ['patch', 'patch/status'] },
    // With no selector, so that an object which has lost its label is still found, and repaired.
    { kind: Namespace, verbs: ['get', 'list', 'create', 'patch'], metadataOnly: true },
    { kind: ClusterRole, ...ours, verbs: MANAGE },
    { kind: ClusterRoleBinding, ...ours, verbs: MANAGE },
    { kind: RoleBinding, ...ours, verbs: ['list', 'create', 'patch', 'delete'] },
    { kind: ManagedClusterAddOn, ...contents, verbs: ['list', 'delete'] },
    { kind: ManifestWork, ...contents, verbs: ['list', 'delete'] },
    { kind: KlusterletAddonConfig, ...contents, verbs: ['list'] },
  ],
  // An account can grant what it holds. Holding exactly these spares it the escalate and bind verbs.
  grants: (settings) => [
    ...acceptedRules(),
    ...Object.values(SHARED_RULES).flat(),
    ...(settings.autoAccept ? [WEBHOOK_ACCEPT_RULE] : []),
  ],
  cautions: (settings) =>
    settings.autoAccept ? ['autoAccept is on: whoever can create a ManagedCluster gets an accepted cluster.'] : [],

  async plan({ name }, { kube, settings, now }) {
    const cluster = await kube.get(ManagedCluster, { name });
    const objection = objectionTo(name);
    const sharedRole = isSharedRole(name) ? await repairSharedRole(kube, name) : [];
    // What bears the name of a refused cluster is not that cluster's.
    const currentAccess = () => (objection ? Promise.resolve({}) : readAccess(kube, name));

    if (!cluster) {
      const access = await currentAccess();
      return [sharedRole, revokeAll(name, access, 'its cluster is gone'), await releaseWorkBinding(kube, access)];
    }
    if (isDeleting(cluster)) return [sharedRole, await detach(kube, cluster, await currentAccess(), now)];

    const finalizer = addFinalizers(cluster, [RESOURCE_FINALIZER], 'detaching must clean up first');
    const wanted = cluster.spec?.hubAcceptsClient;
    if (objection) return [sharedRole, finalizer, wanted ? refuse(cluster, objection, now) : []];

    const automatic = settings.autoAccept ? autoAccept(cluster, now) : undefined;
    if (automatic) return [automatic];
    if (wanted) return accept(kube, cluster, now);

    const access = await readAccess(kube, name);
    const release = await releaseWorkBinding(kube, access);
    // An accept that stopped halfway left its finalizer and some access, but no condition.
    const halfAccepted = hasFinalizer(cluster, ACCESS_FINALIZER) && objectsOf(access).length > 0;
    if (conditionOf(cluster, ACCEPTED) ?? halfAccepted) return [finalizer, release, deny(cluster, access, now)];
    return [
      finalizer,
      release,
      revokeAll(name, access, 'this cluster was never accepted'),
      waitFor('an administrator to set spec.hubAcceptsClient'),
    ];
  },
});
