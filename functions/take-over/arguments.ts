// What the arguments of OCM's `registration controller` ask for, in hubfn's terms.
import { parseArgs } from 'node:util';

/** Something that the controller does, or leaves undone. `source` is the flag or feature gate behind it. */
export type Demand = { readonly source: string } & (
  | { readonly type: 'setting'; readonly section: string; readonly key: string; readonly value: unknown }
  | { readonly type: 'function'; readonly name: string }
  | { readonly type: 'unmet'; readonly why: string }
);

const GATE_DEFAULTS: Readonly<Record<string, boolean>> = {
  DefaultClusterSet: true,
  ResourceCleanup: true,
  ManagedClusterAutoApproval: false,
  ClusterProfile: false,
};

const LACKING: Readonly<Partial<Record<string, string>>> = {
  awsirsa: 'makes IAM roles and EKS access entries for clusters',
  grpc: 'approves and signs certificates for the gRPC server',
  ClusterImporter: 'installs the agent on Cluster API clusters',
  V1beta1CSRAPICompatibility: 'approves requests in certificates.k8s.io/v1beta1',
};

const CLEANED_UP = [
  'addon.open-cluster-management.io/v1beta1/managedclusteraddons',
  'work.open-cluster-management.io/v1/manifestworks',
];

const READ = [
  ...['feature-gates', 'enabled-registration-drivers', 'labels', 'gc-resource-list'],
  ...['auto-approved-csr-users', 'cluster-auto-approval-users'],
];
const WITHOUT_EFFECT = [
  // How it runs.
  ...['kubeconfig', 'config', 'namespace', 'listen', 'terminate-on-files', 'v', 'vmodule', 'log-flush-frequency'],
  ...['kube-api-qps', 'kube-api-burst', 'tls-min-version', 'tls-cipher-suites'],
  ...['leader-election-lease-duration', 'leader-election-renew-deadline', 'leader-election-retry-period'],
  // The options of a driver or of the importer, which is objected to by itself.
  ...['hub-cluster-arn', 'auto-approved-arn-patterns', 'aws-resource-tags'],
  ...['auto-approved-grpc-users', 'grpc-ca-file', 'grpc-key-file', 'grpc-signing-duration'],
  ...['hub-apiserver-url', 'agent-image', 'bootstrap-serviceaccount', 'import-renderers', 'image-pull-secret-name'],
];
const NO_ELECTION = 'disable-leader-election';
const OPTIONS = Object.fromEntries([...READ, ...WITHOUT_EFFECT].map((name) => [name, { type: 'string' } as const]));

export function demandsOf(args: readonly string[]): Demand[] {
  const { tokens } = parseArgs({ args: [...args], options: OPTIONS, strict: false, tokens: true });
  const flags = tokens.filter((token) => token.kind === 'option');
  const valuesOf = (name: string) => flags.filter((flag) => flag.name === name).map(({ value }) => value ?? 'true');
  // As in pflag, a list's flag may be repeated, and any other has its last value.
  const listOf = (name: string) => (valuesOf(name).length > 0 ? valuesOf(name).flatMap(itemsIn) : undefined);

  const stated = pairsIn(listOf('feature-gates') ?? []).map(([gate, value]) => [gate, isTrue(value)] as const);
  const gates = { ...GATE_DEFAULTS, ...Object.fromEntries(stated) };
  const [users = []] = ['auto-approved-csr-users', 'cluster-auto-approval-users'].map(listOf).filter((l) => l?.length);
  const approves = gates.ManagedClusterAutoApproval;
  const labels = Object.fromEntries(pairsIn(itemsIn(valuesOf('labels').at(-1) ?? '')));

  const unknownFlags = flags.filter(({ name }) => !Object.hasOwn(OPTIONS, name) && name !== NO_ELECTION);
  // AllAlpha=false and AllBeta=false switch off jobs that are on by default.
  const otherGates = Object.keys(gates).filter((g) => !(g in GATE_DEFAULTS) && (gates[g] || g.startsWith('All')));
  const otherDrivers = (listOf('enabled-registration-drivers') ?? []).filter((driver) => driver !== 'csr');

  return [
    setting('ManagedClusterAutoApproval', 'hub-accept', 'autoAccept', approves),
    setting('--labels', 'hub-accept', 'labels', labels),
    gates.ResourceCleanup
      ? setting('--gc-resource-list', 'hub-accept', 'cleanupResources', listOf('gc-resource-list') ?? CLEANED_UP)
      : setting('ResourceCleanup', 'hub-accept', 'cleanupResources', []),
    setting('--auto-approved-csr-users', 'csr-approve', 'bootstrapUsers', approves ? users : []),
    setting('DefaultClusterSet', 'cluster-sets', 'defaultSets', gates.DefaultClusterSet),
    ...(gates.ClusterProfile
      ? [{ type: 'function', source: 'ClusterProfile', name: 'cluster-profiles' } as const]
      : []),
    ...otherDrivers.map((driver) => unmet('driver', driver)),
    ...otherGates.map((gate) => unmet('feature gate', gate)),
    ...[...new Set(unknownFlags.map(({ rawName }) => rawName))].map((flag) => unmet('flag', flag)),
    ...(isTrue(valuesOf(NO_ELECTION).at(-1))
      ? [{ type: 'unmet', source: `--${NO_ELECTION}`, why: `with --${NO_ELECTION} no lock can stop it` } as const]
      : []),
  ];
}

function setting(source: string, section: string, key: string, value: unknown): Demand {
  return { type: 'setting', source, section, key, value };
}

function unmet(noun: string, source: string): Demand {
  const job = LACKING[source];
  const why = job ? `its ${noun} ${source} ${job}, which hubfn cannot` : `hubfn does not know its ${noun} ${source}`;
  return { type: 'unmet', source, why };
}

function itemsIn(list: string): string[] {
  return list.split(',').flatMap((item) => item.trim() || []);
}

function pairsIn(items: readonly string[]): [string, string][] {
  return items.map((item) => item.split('=')).map(([key = '', value = '']) => [key.trim(), value.trim()]);
}

/** As Go's `strconv.ParseBool`. */
function isTrue(text = ''): boolean {
  return /^(1|t|true)$/i.test(text);
}
