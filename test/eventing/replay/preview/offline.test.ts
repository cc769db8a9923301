import t from 'tap';
import { defineFunction, objectOf, setLabels } from 'hubfn';
import { ConfigMap } from 'hubfn/kinds';
import { MemoryHub } from '../../../../eventing/kube/memory/memory-hub.js';
import { describe } from '../../../../eventing/kube/objects.js';
import { editsBetween } from '../../../../eventing/replay/preview/edits.js';
import { summarise } from '../../../../eventing/replay/preview/groups.js';
import { play, sweepsOf } from '../../../../eventing/replay/preview/world.js';
import { withUpkeep } from '../../../../eventing/replay/engine/actor.js';
import { fieldChanges } from '../../../../eventing/replay/report/details.js';
import { withoutServerMetadata } from '../../../../eventing/replay/report/diff.js';
import { ManagedCluster } from '../../../../functions/_ocm/cluster.js';
import { AGENTS } from '../../../../functions/_ocm/models/agent.js';
import { fleetOf } from '../../../../functions/_ocm/models/placement/fleet.js';
import { compare } from '../../../../functions/_ocm/models/placement/moves.js';
import { givensBeside } from '../../../../functions/_ocm/models/sample-hub.js';
import { ManifestWork } from '../../../../functions/_ocm/work.js';
import { PRESETS } from '../../../../functions/presets.js';
import { DEFAULT_NAMES, setupOf } from '../../../support/catalogue.js';
import { addonConfig, cluster, namespace, NOW } from '../../../support/fixtures.js';
import { binding, byLabels, GRC, placement } from '../../../support/placements.js';
import { forecastOf, manifestsOf, randomChange, randomSite, seeded } from '../../../support/repository.js';

const written = ({ changes }, types = ['create', 'delete']) =>
  changes.proposed
    .filter(({ type }) => types.includes(type))
    .flatMap(({ type, object, keys }) => keys.map((key) => `${type} ${object.kind} ${key}`));

/** The long way round: every key is settled, and every cluster is judged for every Placement. */
async function inFull(functions, base, head) {
  const hub = new MemoryHub([...givensBeside(base), ...base], { now: () => NOW, implyNamespaces: true });
  const world = { functions, hub, now: NOW, actors: [AGENTS.fn], kube: withUpkeep(hub, AGENTS, () => NOW) };
  const fleet = () => fleetOf((kind) => hub.objects().filter((object) => object.kind === kind.kind), NOW);
  await play(world, sweepsOf(world));
  const before = fleet();
  const { journal, ...played } = await play(world, sweepsOf(world), editsBetween(base, head));
  const summary = summarise({ ...played, outcome: journal.since(), otherwise: { runs: [], garbage: [] } });
  return { summary, moves: compare({ before, after: fleet() }).moves };
}

const RULES = [
  placement('grc', byLabels({ [GRC]: 'true' })),
  placement('prod', byLabels({ env: 'prod' })),
  placement('two-gpus', { ...byLabels({ gpu: 'true' }), numberOfClusters: 2 }),
  placement('one-with-grc', { ...byLabels({ [GRC]: 'true', env: 'prod' }), numberOfClusters: 1 }),
  placement('searching', byLabels({ 'feature.open-cluster-management.io/addon-search-collector': 'available' })),
];

for (const [choice, names] of Object.entries({ defaults: DEFAULT_NAMES, acm: PRESETS.at(-1).functions })) {
  t.test(
    `with the ${choice} functions, settling what a change reaches tells the same as settling everything`,
    async (t) => {
      const { functions } = setupOf(names);
      let moved = 0;
      for (let seed = 0; seed < (choice === 'acm' ? 4 : 12); seed++) {
        const random = seeded(seed);
        const sites = new Map(Array.from({ length: 8 }, (_, i) => [`site-${i}`, randomSite(random)]));
        const { next } = randomChange(sites, random, { count: 1, fresh: 'newcomer' });
        const rules = RULES.filter(() => random.chance(0.7));
        const base = [...manifestsOf(sites), binding('global'), ...rules];
        const head = [...manifestsOf(next), binding('global'), ...(random.chance(0.2) ? RULES : rules)];

        const [{ summary, placements }, full] = [
          await forecastOf(base, head, { functions }),
          await inFull(functions, base, head),
        ];
        t.strictSame(written(summary).sort(), written(full.summary).sort(), `seed ${seed}: the writes`);
        t.strictSame(
          placements.moves.map(({ dependents, ...move }) => move),
          full.moves,
          `seed ${seed}: the moves`,
        );
        moved += full.moves.length;
      }
      t.ok(moved > 3, 'clusters did move');
    },
  );
}

const fleet = (...names) => names.flatMap((name) => [cluster(name), addonConfig(name, ['policyController'])]);

t.test('a cluster that the change does not reach is not settled', async (t) => {
  const { kube } = await forecastOf(fleet('a', 'b', 'c', 'd'), fleet('b', 'c', 'd'));
  t.strictSame(await kube.list(ManifestWork, { namespace: 'b' }), []);
});

t.test("what all clusters share is not put down to a new one, unless it is the fleet's first", async (t) => {
  const shared = async (base) => {
    const { summary } = await forecastOf(base, [...base, cluster('new')]);
    return summary.changes.proposed.filter(({ object }) => !describe(object).includes('new')).length;
  };
  t.equal(await shared([cluster('a'), cluster('z', { spec: { hubAcceptsClient: false } })]), 0);
  t.equal(await shared([]), 2);
});

t.test('an object that any key may read reaches them all, though it wakes none', async (t) => {
  const copier = defineFunction({
    name: 'copier',
    summary: 'Labels clusters from a ConfigMap',
    for: ManagedCluster,
    access: [
      { kind: ManagedCluster, verbs: ['patch'] },
      { kind: ConfigMap, verbs: ['get'] },
    ],
    plan: async (key, { kube }) => [
      setLabels(
        await kube.get(ManagedCluster, key),
        (await kube.get(ConfigMap, { namespace: 'n', name: 'labels' })).data,
        'copied',
      ),
    ],
  });
  const side = (ring) => [
    ...fleet('a', 'b', 'c'),
    objectOf(ConfigMap, { namespace: 'n', name: 'labels' }, { data: { ring } }),
  ];
  const { summary } = await forecastOf(side('1'), side('2'), { functions: [copier.configure()] });
  const [{ keys, before, after }, ...more] = summary.changes.proposed;
  t.strictSame([keys, more], [['a', 'b', 'c'], []]);
  t.strictSame(fieldChanges(...[before, after].map(withoutServerMetadata)), [
    { path: ['metadata', 'labels', 'ring'], from: '1', to: '2' },
  ]);
});

t.test('a deleted namespace takes what is in it, though the files keep that', async (t) => {
  const { summary } = await forecastOf([namespace('a'), ...fleet('a')], fleet('a'));
  t.ok(
    summary.changes.proposed.some(({ by, object }) => by === 'Kubernetes' && object.kind === 'KlusterletAddonConfig'),
  );
});

t.test('what the base already waits for is told only of a cluster that the change edits', async (t) => {
  const waiting = (name, labels = {}) => cluster(name, { metadata: { labels }, spec: { hubAcceptsClient: false } });
  const { summary } = await forecastOf([waiting('a'), waiting('z')], [waiting('a', { x: '1' }), waiting('z')]);
  t.strictSame(
    summary.statements.map(({ keys }) => keys),
    [['a']],
  );
});
