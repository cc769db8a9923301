import * as z from 'zod';
import {
  type Context,
  defineFunction,
  describe,
  ifInstalled,
  type KeyMapper,
  note,
  type Plan,
  secondsBetween,
  warn,
} from 'hubfn';
import { isDnsLabel, Namespace, Secret } from 'hubfn/kinds';
import { isHosted, Klusterlet } from '../_ocm/klusterlet.js';
import { byTarget, discoverySettings, HostedCluster, NAMESPACE_PREFIX, targetNamespace } from './hosted-cluster.js';
import { ambiguous, nothingMissing, SECRET_NAME, tooSoonOrLate, wake } from './repair.js';

const settings = z.strictObject({
  coolDownSeconds: z
    .int()
    .min(5)
    .max(86_400)
    .default(60)
    .describe('How long the add-on has to write the secret before it is asked again.'),
  discovery: discoverySettings
    .optional()
    .describe('Set if the add-on names clusters by discovery: { hostingCluster: NAME } or { prefix: TEXT }.'),
});

/** The HostedClusters that a sweep found for each target namespace, as `describe` names them. */
interface Claims {
  readonly at: Date;
  readonly claimants: ReadonlyMap<string, readonly string[]>;
}
type Run = Context<z.infer<typeof settings>, Claims>;

// Runs that follow a sweep share its list. Otherwise repairing n clusters would list n clusters n times.
const CLAIMS_FRESH_SECONDS = 30;

// An event cannot tell which HostedCluster a namespace belongs to, so a key may also be a namespace or a Klusterlet.
// Two runs may then meet at one HostedCluster: the later patch fails its precondition, and then finds the cool-down.
const byKlusterletNamespace: KeyMapper = ({ namespace }) =>
  namespace.startsWith(NAMESPACE_PREFIX) ? { name: namespace } : undefined;

export default defineFunction({
  name: 'hosted-kubeconfig',
  summary: `Annotates a HostedCluster whose ${SECRET_NAME} secret is missing, so that it is written again`,
  settings,
  for: { kind: HostedCluster, events: ['add', 'update'] },
  watches: [
    { kind: Secret, name: SECRET_NAME, events: ['delete'], key: byKlusterletNamespace },
    { kind: Klusterlet, namePrefix: NAMESPACE_PREFIX, events: ['add'], key: 'self' },
  ],
  access: [
    { kind: HostedCluster, verbs: ['patch'] },
    { kind: Secret, name: SECRET_NAME, metadataOnly: true },
    { kind: Namespace, namePrefix: NAMESPACE_PREFIX, verbs: ['get', 'list'], metadataOnly: true },
    { kind: Klusterlet, namePrefix: NAMESPACE_PREFIX, verbs: ['get'], optional: true },
  ],
  subject: (key) => ({ ...key, kind: key.namespace ? HostedCluster : key.kind ? Klusterlet : Namespace }),

  async survey({ kube, settings, now }) {
    const groups = [...byTarget(await kube.list(HostedCluster), settings.discovery)];
    const claimants = new Map(groups.map(([target, clusters]) => [target, clusters.map(describe)]));
    return { facts: { at: now, claimants } };
  },

  async plan(key, run: Run) {
    if (key.namespace) {
      const cluster = await run.kube.get(HostedCluster, key);
      return cluster ? planCluster(cluster, run) : [];
    }
    if (key.kind === Klusterlet.kind) {
      const klusterlet = await ifInstalled(run.kube.get(Klusterlet, key), undefined);
      if (!klusterlet || !isHosted(klusterlet)) return [note(`there is no hosted Klusterlet ${key.name}`)];
    }
    return planNamespace(key.name, run);
  },
});

async function planNamespace(namespace: string, run: Run): Promise<Plan> {
  const settled = await nothingMissing(run.kube, namespace);
  if (settled) return settled;

  const claimants = await listClaimants(namespace, run);
  const [cluster] = claimants;
  if (!cluster) return [note(`no HostedCluster maps to namespace ${namespace}`)];
  if (claimants.length > 1) return ambiguous(namespace, claimants.map(describe));
  return tooSoonOrLate(cluster, run.now, run.settings.coolDownSeconds) ?? wake(cluster, namespace, run.now);
}

async function planCluster(cluster: HostedCluster, run: Run): Promise<Plan> {
  const { kube, settings, now, survey, screening } = run;
  const namespace = targetNamespace(cluster, settings.discovery);
  if (!isDnsLabel(namespace)) {
    const shown = JSON.stringify(namespace);
    return [warn(`${describe(cluster)} maps to ${shown}, which no namespace can be named. Correct its cluster name.`)];
  }
  const settled = (await nothingMissing(kube, namespace)) ?? tooSoonOrLate(cluster, now, settings.coolDownSeconds);
  if (settled) return settled;

  const surveyed = survey && secondsBetween(survey.at, now) < CLAIMS_FRESH_SECONDS && survey.claimants.get(namespace);
  const reusable = surveyed && (screening || surveyed.every((claimant) => claimant === describe(cluster)));
  const claimants = reusable ? surveyed : (await listClaimants(namespace, run)).map(describe);
  return claimants.length > 1 ? ambiguous(namespace, claimants) : wake(cluster, namespace, now);
}

async function listClaimants(namespace: string, { kube, settings }: Run): Promise<HostedCluster[]> {
  const clusters = await kube.list(HostedCluster);
  return clusters.filter((cluster) => targetNamespace(cluster, settings.discovery) === namespace);
}
