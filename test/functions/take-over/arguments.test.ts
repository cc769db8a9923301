import t from 'tap';
import { FUNCTIONS } from '../../../functions/index.js';
import { demandsOf } from '../../../functions/take-over/arguments.js';
import { differences, explain } from '../../../functions/take-over/registration.js';

const APPROVAL = '--feature-gates=ManagedClusterAutoApproval=true';
const WORKS = 'work.open-cluster-management.io/v1/manifestworks';
const ADDONS = 'addon.open-cluster-management.io/v1alpha1/managedclusteraddons';

const cases = [
  { name: 'no arguments', args: [], want: [] },
  {
    name: 'the defaults spelt out, and flags that change no job',
    args: ['--feature-gates', 'DefaultClusterSet=true,ClusterImporter=false', '--enabled-registration-drivers=csr'],
    more: ['-v=2', '--kubeconfig', '/hub', '--tls-min-version=VersionTLS13', '--disable-leader-election=false'],
    want: [],
  },
  {
    name: 'other drivers',
    args: ['--enabled-registration-drivers=csr,awsirsa,grpc', '--hub-cluster-arn=a'],
    want: ['awsirsa', 'grpc'],
  },
  {
    name: 'the importer',
    args: ['--feature-gates=ClusterImporter=true', '--agent-image=a'],
    want: ['ClusterImporter'],
  },
  {
    name: 'what a later version may bring',
    args: ['--feature-gates=New=true,Other=false', '--new=1'],
    want: ['New', '--new'],
  },
  { name: 'the same, ignored', args: ['--feature-gates=New=true', '--new=1'], ignore: ['New', '--new'], want: [] },
  { name: 'no election', args: ['--disable-leader-election'], want: ['--disable-leader-election'] },
  {
    name: 'approval',
    args: [APPROVAL, '--auto-approved-csr-users=a,b'],
    want: ['ManagedClusterAutoApproval', '--auto-approved-csr-users'],
  },
  {
    name: 'approval, matched in another order, with the newer flag over the older',
    args: [APPROVAL, '--cluster-auto-approval-users=old', '--auto-approved-csr-users=a', '--auto-approved-csr-users=b'],
    ours: { 'hub-accept': { autoAccept: true }, 'csr-approve': { bootstrapUsers: ['b', 'a'] } },
    want: [],
  },
  { name: 'users without the gate', args: ['--cluster-auto-approval-users=a'], want: [] },
  {
    name: 'hubfn accepting what OCM does not',
    args: [],
    ours: { 'hub-accept': { autoAccept: true } },
    want: ['ManagedClusterAutoApproval'],
  },
  { name: 'a gate given twice', args: [APPROVAL, '--feature-gates=ManagedClusterAutoApproval=false'], want: [] },
  { name: 'labels', args: ['--labels=a=1,b=2'], ours: { 'hub-accept': { labels: { a: '1' } } }, want: ['--labels'] },
  {
    name: 'labels, matched',
    args: ['--labels=a=1,b='],
    ours: { 'hub-accept': { labels: { b: '', a: '1' } } },
    want: [],
  },
  { name: 'another version of a kind to clear', args: [`--gc-resource-list=${ADDONS},${WORKS}`], want: [] },
  { name: 'another order of clearing', args: [`--gc-resource-list=${WORKS},${ADDONS}`], want: ['--gc-resource-list'] },
  { name: 'no clearing', args: ['--feature-gates=ResourceCleanup=false'], want: ['ResourceCleanup'] },
  { name: 'no default sets', args: ['--feature-gates=DefaultClusterSet=false'], want: ['DefaultClusterSet'] },
  { name: 'profiles', args: ['--feature-gates=ClusterProfile=true'], want: ['ClusterProfile'] },
  {
    name: 'profiles, matched',
    args: ['--feature-gates=ClusterProfile=true'],
    ours: { 'cluster-profiles': {} },
    want: [],
  },
];
for (const { name, args, more = [], ours = {}, ignore = [], want } of cases) {
  t.test(name, async (t) => {
    const found = differences([...args, ...more], ours, ignore);
    t.strictSame(
      found.map(({ source }) => source),
      want,
    );
    for (const demand of found) t.match(explain(demand), demand.source);
  });
}

t.test("the functions' real defaults are those of the Go controller", async (t) => {
  const defaultOf = ({ section, key }) => FUNCTIONS.find(({ name }) => name === section).settings.parse({})[key];
  const ours = {};
  for (const demand of demandsOf([])) (ours[demand.section] ??= {})[demand.key] = defaultOf(demand);
  t.notOk(Object.values(ours).flatMap(Object.values).includes(undefined));
  t.strictSame(differences([], ours, []), []);
});
