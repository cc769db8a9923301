import t from 'tap';
import { objectOf, timestamp } from 'hubfn';
import { CLUSTER_SET_LABEL } from '../../../../functions/_ocm/cluster-set.js';
import { dependentsIn } from '../../../../functions/_ocm/models/placement/dependents.js';
import { fleetOf } from '../../../../functions/_ocm/models/placement/fleet.js';
import {
  AddOnPlacementScore,
  PLACEMENT_LABEL,
  PlacementDecision,
} from '../../../../functions/_ocm/models/placement/kinds.js';
import { compare } from '../../../../functions/_ocm/models/placement/moves.js';
import { schedule } from '../../../../functions/_ocm/models/placement/schedule.js';
import { replayed } from '../../../infra/cli/support.js';
import { ago, cluster, deleting, NOW } from '../../../support/fixtures.js';
import { binding, byLabels, clusterSet, placement, selecting } from '../../../support/placements.js';

const GLOBAL = [clusterSet('global', {}), binding('global')];
const fleet = (objects) => fleetOf(({ kind }) => objects.filter((object) => object.kind === kind), NOW);

const labelled = (name, labels) => cluster(name, { metadata: { labels } });
const tainted = (name, effect, age = 0, value = undefined) =>
  cluster(name, { spec: { taints: [{ key: 'gpu', value, effect, timeAdded: timestamp(ago(age)) }] } });
const claiming = (name, value) => cluster(name, { status: { clusterClaims: [{ name: 'platform', value }] } });
const sized = (name, memory) => cluster(name, { status: { allocatable: { memory }, capacity: { memory } } });
const score = (namespace, value, more = {}) =>
  objectOf(
    AddOnPlacementScore,
    { namespace, name: 'usage' },
    { status: { scores: [{ name: 'free', value }], ...more } },
  );
const decided = (name, ...clusters) =>
  objectOf(
    PlacementDecision,
    { namespace: 'policies', name: `${name}-decision-1`, labels: { [PLACEMENT_LABEL]: name } },
    { status: { decisions: clusters.map((clusterName) => ({ clusterName })) } },
  );

const [a, b, c] = ['a', 'b', 'c'].map((name) => cluster(name));
const cel = (...celExpressions) => selecting({ celSelector: { celExpressions } });
const ON_AWS = { claimSelector: { matchExpressions: [{ key: 'platform', operator: 'In', values: ['AWS'] }] } };
const oneBy = (scoreCoordinate, weight = 1) => ({
  numberOfClusters: 1,
  prioritizerPolicy: { mode: 'Exact', configurations: [{ scoreCoordinate, weight }] },
});
const BY_USAGE = oneBy({ type: 'AddOn', addOn: { resourceName: 'usage', scoreName: 'free' } });
const BY_MEMORY = oneBy({ builtIn: 'ResourceAllocatableMemory' });

// A question mark stands for a cluster of which the model cannot tell.
const cases = [
  ['a set counts only where it is bound', {}, [a, clusterSet('default'), binding('default', 'other')], '', []],
  [
    'a cluster with no set is in default',
    {},
    [a, labelled('b', { [CLUSTER_SET_LABEL]: 'x' })],
    'a',
    [clusterSet('default'), binding('default')],
  ],
  [
    'clusterSets narrows the bound sets',
    { clusterSets: ['x', 'unbound'] },
    [a, labelled('b', { [CLUSTER_SET_LABEL]: 'x' }), clusterSet('x'), binding('x')],
    'b',
  ],
  ['a cluster that is being deleted is out', {}, [a, cluster('b', { metadata: deleting('held') })], 'a'],
  [
    'any predicate will do',
    selecting({ labelSelector: { matchLabels: { x: '1' } } }, ON_AWS),
    [labelled('a', { x: '1' }), claiming('b', 'AWS'), claiming('c', 'GCP')],
    'a b',
  ],
  ['claims that were never reported are unknown', selecting(ON_AWS), [a, claiming('b', 'GCP')], 'a?'],
  [
    'only NoSelect and NoSelectIfNew repel',
    {},
    [tainted('a', 'NoSelect'), tainted('b', 'PreferNoSelect'), tainted('c', 'NoSelectIfNew')],
    'b',
  ],
  ['NoSelectIfNew spares a cluster that is in', {}, [tainted('a', 'NoSelectIfNew'), decided('p', 'a')], 'a'],
  [
    'a toleration ends on its last second',
    { tolerations: [{ key: 'gpu', tolerationSeconds: 60 }] },
    [tainted('a', 'NoSelect', 59), tainted('b', 'NoSelect', 60)],
    'a',
  ],
  [
    'Equal compares values',
    { tolerations: [{ key: 'gpu', value: 'x' }] },
    [tainted('a', 'NoSelect', 0, 'x'), tainted('b', 'NoSelect', 0, 'y')],
    'a',
  ],
  ['a misconfigured Placement is emptied', { tolerations: [{ operator: 'Equal' }] }, [a], ''],
  [
    'a misspelt selector does not select everything',
    selecting({ labelSelector: { matchLabel: { x: '1' } } }),
    [a],
    'a?',
  ],
  ['equals go by name', { numberOfClusters: 2 }, [c, b, a], 'a b'],
  ['a Placement keeps what it has', { numberOfClusters: 1 }, [a, b, decided('p', 'b')], 'b'],
  [
    'unless Steady is off',
    { numberOfClusters: 1, prioritizerPolicy: { mode: 'Exact' } },
    [a, b, decided('p', 'b')],
    'a',
  ],
  [
    'Balance prefers the cluster that others do not use',
    { numberOfClusters: 1 },
    [labelled('a', { x: '1' }), b, placement('other', byLabels({ x: '1' }))],
    'b',
  ],
  ['quantities are compared by value', BY_MEMORY, [sized('a', '1000M'), sized('b', '1Gi'), sized('c', '1e9')], 'b'],
  ['resources that were never reported are unknown', BY_MEMORY, [a, sized('b', '1Gi')], 'a? b?'],
  [
    'a score that is missing or has expired is zero',
    BY_USAGE,
    [a, b, c, score('a', -1), score('c', 9, { validUntil: timestamp(ago(1)) })],
    'b',
  ],
  ['scores that the input lacks are unknown', BY_USAGE, [a, b], 'a? b?'],
  ['but do not matter where all fit', BY_USAGE, [a], 'a'],
  [
    'CEL says no where a key is missing',
    cel('managedCluster.metadata.labels["x"] != "1"'),
    [a, labelled('b', { x: '2' })],
    'b',
  ],
  [
    'CEL has ints',
    cel('managedCluster.spec.leaseDurationSeconds + 1 == 61'),
    [cluster('a', { spec: { leaseDurationSeconds: 60 } })],
    'a',
  ],
  ["CEL of Kubernetes' own is unknown", cel('semver(managedCluster.metadata.labels["v"]).major() > 1'), [a], 'a?'],
  ["a pattern of Go's own is unknown", cel('managedCluster.metadata.name.matches("[[:alpha:]]")'), [a], 'a?'],
];

for (const [name, spec, objects, want, sets = GLOBAL] of cases) {
  t.test(name, async (t) => {
    const { chosen } = schedule(fleet([...sets, ...objects, placement('p', spec)])).get('policies/p');
    t.equal(
      [...chosen]
        .map(([name, verdict]) => name + (verdict === true ? '' : '?'))
        .sort()
        .join(' '),
      want,
    );
  });
}

const moves = (spec, before, after, newSpec = spec) =>
  compare({
    before: fleet([...GLOBAL, ...before, placement('p', spec)]),
    after: fleet([...GLOBAL, ...after, ...(newSpec ? [placement('p', newSpec)] : [])]),
  });
const P = { namespace: 'policies', name: 'p' };

t.test('moves', async (t) => {
  const one = { numberOfClusters: 1 };
  t.strictSame(moves(one, [b, c], [a, b, c]), { moves: [], warnings: [] }, 'a newcomer takes no place');
  t.strictSame(moves(one, [a, b, c, decided('p', 'b')], [a, c]), {
    moves: [{ ...P, added: ['a'], removed: ['b'] }],
    warnings: [],
  });
  t.match(moves(one, [a, b], [a]).warnings, [/picks 1 of 2 clusters.*lacks its decisions/]);
  t.strictSame(
    moves({}, [a, b], [a, b], null).moves,
    [{ ...P, added: [], removed: ['a', 'b'] }],
    'a deleted Placement',
  );
  t.match(moves({}, [a], [a], { tolerations: [{ value: 'x' }] }), {
    moves: [{ removed: ['a'] }],
    warnings: [/misconfigured/],
  });

  const undated = cluster('a', { spec: { taints: [{ key: 'gpu', effect: 'NoSelect' }] } });
  const briefly = { tolerations: [{ key: 'gpu', tolerationSeconds: 60 }] };
  t.strictSame(moves(briefly, [tainted('a', 'NoSelect', 99)], [undated]).moves, [], 'an applied taint keeps its age');
});

t.test('a doubt is told only where the change bears on it', async (t) => {
  const spec = selecting({ ...ON_AWS, labelSelector: { matchLabels: { x: '1' } } });
  const was = labelled('a', { x: '1' });
  t.strictSame(moves(spec, [was], [labelled('a', { x: '1', y: '2' })]).moves, []);
  t.strictSame(moves(spec, [was], [a]).moves[0], {
    ...P,
    added: [],
    removed: [],
    unknown: { reason: 'it selects by claims or status that only an agent can report', mayEnter: [], mayLeave: ['a'] },
  });
  t.strictSame(
    moves(spec, [was, decided('p', 'a')], [a]).moves,
    [{ ...P, added: [], removed: ['a'] }],
    'decisions settle it',
  );
});

t.test('what hangs on a Placement', async (t) => {
  const OCM = 'open-cluster-management.io';
  const thing = (apiVersion, kind, name, body, namespace = 'n') => ({
    apiVersion,
    kind,
    metadata: { name, namespace },
    ...body,
  });
  const bound = (kind, ...subjects) =>
    thing(`policy.${OCM}/v1`, 'PlacementBinding', kind, { placementRef: { kind, name: 'p' }, subjects });
  const generator = { clusterDecisionResource: { labelSelector: { matchLabels: { [PLACEMENT_LABEL]: 'p' } } } };
  const installStrategy = { type: 'Placements', placements: [{ namespace: 'n', name: 'p' }] };
  const found = dependentsIn([
    bound(
      'Placement',
      { kind: 'Policy', name: 'one' },
      { kind: 'PolicySet', name: 'set' },
      { kind: 'PolicySet', name: 'absent' },
    ),
    bound('PlacementRule', { kind: 'Policy', name: 'of-a-rule' }),
    thing(`policy.${OCM}/v1beta1`, 'PolicySet', 'set', { spec: { policies: ['one', 'two'] } }),
    thing(`addon.${OCM}/v1alpha1`, 'ClusterManagementAddOn', 'search', { spec: { installStrategy } }, ''),
    thing(`work.${OCM}/v1alpha1`, 'ManifestWorkReplicaSet', 'works', { spec: { placementRefs: [{ name: 'p' }] } }),
    thing('argoproj.io/v1alpha1', 'ApplicationSet', 'apps', {
      spec: { generators: [null, { matrix: { generators: [generator] } }] },
    }),
  ]);
  t.strictSame(Object.fromEntries(found), {
    'n/p': [
      'Policy n/one',
      'Policy n/two',
      'PolicySet n/absent',
      'ClusterManagementAddOn search',
      'ManifestWorkReplicaSet n/works',
      'ApplicationSet n/apps',
    ],
  });
});

t.test('replay --placements leaves decisions, and a toleration runs out with the clock', async (t) => {
  const unreachable = { key: 'cluster.open-cluster-management.io/unreachable', operator: 'Exists' };
  const tolerating = (tolerationSeconds) =>
    placement(`for-${tolerationSeconds}`, { tolerations: [{ ...unreachable, tolerationSeconds }] });
  const silent = cluster('b', { metadata: { annotations: { 'hubfn/replay-agent': 'silent' } } });
  const args = ['--placements', '--agents', '--only', 'hub-accept,cluster-lease', '--advance', '10m'];
  const { find, status } = await replayed(t, [...GLOBAL, tolerating(200), tolerating(400), a, b, silent], args);
  const clustersIn = (name) =>
    find(PlacementDecision, `${name}-decision-1`, 'policies').status.decisions.map((one) => one.clusterName);
  t.strictSame([status, clustersIn('for-200'), clustersIn('for-400')], [0, ['a'], ['a', 'b']]);
});
