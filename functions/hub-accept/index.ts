import {
  addFinalizers,
  defineFunction,
  hasFinalizer,
  isDeleting,
  type KeyMapper,
  type Plan,
  waitFor,
  warn,
} from 'hubfn';
import { ClusterRole, ClusterRoleBinding, Namespace, RBAC_GROUP, RoleBinding } from 'hubfn/kinds';
import { KlusterletAddonConfig } from '../_ocm/addon-config.js';
import { ACCEPTED, CLUSTER_NAME_LABEL, FOR_A_CLUSTER, ManagedCluster } from '../_ocm/cluster.js';
import { ManifestWork } from '../_ocm/work.js';
import { objectsOf, readAccess, releaseWorkBinding, revokeAll } from './access.js';
import { accept, autoAccept, deny, repairSharedRole } from './admission.js';
import { ACCESS_FINALIZER, detach, RESOURCE_FINALIZER } from './detach.js';
import { collisionOf, isEstablished, objectionTo, refuse, reservationOf } from './refusal.js';
import { allLeftBehind, leftBehind } from './remains.js';
import { acceptedRules, isSharedRole, ROLE_PREFIX, SHARED_RULES } from './roles.js';
import { type AcceptContext, kindsToClear, settings } from './settings.js';

// Other controllers keep roles under this prefix too, with a further colon.
const byRoleName: KeyMapper = ({ name }) =>
  name.includes(':', ROLE_PREFIX.length) ? undefined : { name: name.slice(ROLE_PREFIX.length) };

const ours = { namePrefix: ROLE_PREFIX };
const contents = { optional: true, metadataOnly: true };
const MANAGE = ['get', 'list', 'create', 'patch', 'delete'] as const;

// Spares each RBAC write the API server's check of what the account holds, which goes through every binding.
const ESCALATE_RULE = { apiGroups: [RBAC_GROUP], resources: [ClusterRole.plural], verbs: ['bind', 'escalate'] };

const WEBHOOK_ACCEPT_RULE = {
  apiGroups: ['register.open-cluster-management.io'],
  resources: ['managedclusters/accept'],
  verbs: ['update'],
};

export default defineFunction({
  name: 'hub-accept',
  summary: 'Accepts, denies and detaches clusters: their namespace, RBAC and conditions',
  settings,
  for: {
    kind: ManagedCluster,
    fields: [
      'spec.hubAcceptsClient',
      'metadata.annotations',
      `metadata.finalizers[${RESOURCE_FINALIZER}]`,
      `metadata.finalizers[${ACCESS_FINALIZER}]`,
      `status.conditions[${ACCEPTED}]`,
      'status.conditions[Deleting]',
    ],
  },
  owns: [
    { kind: ClusterRole, ...ours, selector: FOR_A_CLUSTER, key: byRoleName },
    { kind: ClusterRoleBinding, ...ours, selector: FOR_A_CLUSTER, key: byRoleName },
    { kind: RoleBinding, ...ours, selector: FOR_A_CLUSTER },
  ],
  watches: (settings) => [
    { kind: Namespace, selector: FOR_A_CLUSTER, events: ['update', 'delete'] },
    ...[...new Set([...kindsToClear(settings), ManifestWork])].map((kind) => ({
      kind,
      events: ['delete'] as const,
    })),
    // Only the course of its deletion matters.
    { kind: KlusterletAddonConfig, events: ['update', 'delete'], fields: [] },
  ],
  access: (settings) => [
    { kind: ManagedCluster, verbs: ['patch', 'patch/status'] },
    // With no selector, so that an object which has lost its label is still found, and repaired.
    { kind: Namespace, verbs: ['get', 'list', 'create', 'patch'], metadataOnly: true },
    { kind: ClusterRole, ...ours, verbs: MANAGE },
    { kind: ClusterRoleBinding, ...ours, verbs: MANAGE },
    { kind: RoleBinding, ...ours, verbs: ['list', 'create', 'patch', 'delete'] },
    ...kindsToClear(settings).map((kind) => ({ kind, ...contents, verbs: ['list', 'delete'] as const })),
    ...(kindsToClear(settings).includes(ManifestWork)
      ? []
      : [{ kind: ManifestWork, ...contents, verbs: ['list'] as const }]),
    { kind: KlusterletAddonConfig, ...contents, verbs: ['list'] },
  ],
  // An account can grant what it holds. Holding exactly these spares it the escalate and bind verbs.
  grants: (settings) => [
    ...acceptedRules(),
    ...Object.values(SHARED_RULES).flat(),
    ...(settings.autoAccept ? [WEBHOOK_ACCEPT_RULE] : []),
    ...(settings.escalate ? [ESCALATE_RULE] : []),
  ],
  cautions: ({ autoAccept, escalate }) => [
    ...(autoAccept ? ['autoAccept is on: whoever can create a ManagedCluster gets an accepted cluster.'] : []),
    ...(escalate ? ['escalate is on: whoever gets hold of its account can make themselves an administrator.'] : []),
  ],

  survey: async ({ kube, settings }) => ({ warnings: await allLeftBehind(kube, kindsToClear(settings)) }),

  async plan({ name }, context) {
    const [cluster, namespace, sharedRole] = await Promise.all([
      context.kube.get(ManagedCluster, { name }),
      objectionTo(name) ? undefined : context.kube.get(Namespace, { name }),
      isSharedRole(name) ? repairSharedRole(name, context) : [],
    ]);
    return [
      sharedRole,
      await (cluster ? planCluster(cluster, namespace, context) : planVacancy(name, namespace, context)),
    ];
  },
});

async function planCluster(
  cluster: ManagedCluster,
  namespace: Namespace | undefined,
  context: AcceptContext,
): Promise<Plan> {
  const { kube, settings, now } = context;
  const { name } = cluster.metadata;
  const objection = objectionTo(name) ?? reservationOf(cluster, namespace, context);
  // What bears an impossible name is not that cluster's.
  const currentAccess = async () => (objectionTo(name) ? {} : readAccess(kube, name));
  if (isDeleting(cluster)) {
    // Nor is what lies in a namespace that it was refused.
    const kinds = objection ? [] : kindsToClear(settings);
    return detach(cluster, await currentAccess(), kinds, context);
  }

  const wanted = cluster.spec?.hubAcceptsClient;
  const automatic = settings.autoAccept && !objection ? autoAccept(cluster, now) : undefined;
  if (automatic) return [automatic];
  if (wanted && !objection) return accept(cluster, namespace, context);

  const access = await currentAccess();
  const always = [
    addFinalizers(cluster, [RESOURCE_FINALIZER], 'detaching must clean up first'),
    await releaseWorkBinding(kube, access),
  ];
  if (objection)
    return [always, revokeAll(name, access, 'its name is refused'), wanted ? refuse(cluster, objection, now) : []];

  // An accept that stopped halfway left its finalizer and some access, but no condition.
  const halfAccepted = hasFinalizer(cluster, ACCESS_FINALIZER) && objectsOf(access).length > 0;
  if (isEstablished(cluster) || (halfAccepted && !collisionOf(cluster, access)))
    return [always, deny(cluster, access, context)];
  return [
    always,
    revokeAll(name, access, 'this cluster was never accepted'),
    waitFor('an administrator to set spec.hubAcceptsClient'),
  ];
}

async function planVacancy(
  name: string,
  namespace: Namespace | undefined,
  { kube, settings }: AcceptContext,
): Promise<Plan> {
  if (objectionTo(name)) return [];
  const wasACluster = namespace?.metadata.labels?.[CLUSTER_NAME_LABEL] !== undefined;
  const [access, warnings] = await Promise.all([
    readAccess(kube, name),
    wasACluster ? leftBehind(kube, name, kindsToClear(settings)) : [],
  ]);
  return [revokeAll(name, access, 'its cluster is gone'), await releaseWorkBinding(kube, access), warnings.map(warn)];
}
