import t from 'tap';
import { simulate } from 'hubfn/testing';
import { WatchCache } from '../../eventing/controller/watch-cache.js';
import { FAULTS } from '../../eventing/testing/simulation/faults.js';
import { ACCEPTED } from '../../functions/_ocm/cluster.js';
import { FUNCTIONS } from '../../functions/index.js';
import { NOW } from '../support/fixtures.js';
import { intercepted } from '../support/runtime.js';
import { ALONE, playSeed } from './simulation/kinds.js';
import { SCENARIOS } from './simulation/scenarios.js';
import { LINEUPS, PACES, playFleet } from './simulation/simulate.js';

const SEEDS = [1, 2, 3];

t.test('every function is simulated', async (t) => {
  const simulated = [...Object.values(LINEUPS), ...Object.values(SCENARIOS).map(([functions]) => functions)].flat();
  t.strictSame(new Set(simulated.map(({ name }) => name).sort()), new Set(FUNCTIONS.map(({ name }) => name).sort()));
});

t.test("a fleet's histories end well, whatever happens to events, watches and processes", async (t) => {
  const met = new Set();
  for (const lineup of Object.keys(LINEUPS)) {
    for (const pace of Object.keys(PACES)) {
      for (const seed of SEEDS) {
        const { violation, world } = await playFleet({ seed, pace, lineup });
        t.equal(violation, undefined, `${pace} history ${seed} with ${lineup}`);
        for (const strike of world.faults.struck) met.add(strike.split(' ')[0]);
      }
    }
  }
  t.strictSame([...met].sort(), [...FAULTS].sort());
});

t.test("a config that a third party holds takes its cluster's labels with it, by events alone", async (t) => {
  const round = (name) => ({ minutes: 2, openers: [{ cluster: 'east', name, n: 1 }], followers: [] });
  const rounds = ['import', 'hold', 'detach'].map(round);
  for (const seed of [1, 2]) {
    t.equal((await playFleet({ seed, pace: 'patient', rounds, mixes: [{ repeat: 0.1 }] })).violation, undefined);
  }
});

t.test('an add-on that is switched on while its cluster is silent ends as it would with no fault', async (t) => {
  const round = (name) => ({ minutes: 6, openers: [{ cluster: 'east', name, n: 4 }], followers: [] });
  const rounds = ['import', 'toggle', 'silence', 'toggle'].map(round);
  for (const lineup of Object.keys(LINEUPS)) {
    const { violation } = await playFleet({ seed: 1, pace: 'patient', lineup, rounds, mixes: [{ repeat: 0.1 }] });
    t.equal(violation, undefined, lineup);
  }
});

t.test('a cluster that never reported detaches as it would with no fault, though two graces end at once', async (t) => {
  const round = (name, minutes = 2) => ({ minutes, openers: [{ cluster: 'east', name, n: 2 }], followers: [] });
  const rounds = [round('import'), round('silence'), round('replace'), round('detach'), round('label', 6)];
  for (const seed of [1, 2]) {
    t.equal((await playFleet({ seed, pace: 'patient', rounds, mixes: [{ repeat: 0.1 }] })).violation, undefined);
  }
});

t.test('the histories of the functions that work alone end well', async (t) => {
  for (const { name, play } of ALONE) {
    for (let seed = 1; seed <= 10; seed++) t.equal((await play(seed)).violation, undefined, `${name}, seed ${seed}`);
  }
});

for (const [name, [functions, options]] of process.env.HUBFN_LONG_TESTS ? Object.entries(SCENARIOS) : []) {
  t.test(`${name} survives a crash at each write`, (t) =>
    t.resolves(simulate(functions, { ...options, histories: 0 })),
  );
}

t.test('a seed plays out the same way every time', async (t) => {
  const traceOf = async (seed) => (await playSeed(seed)).world.trace.join('\n');
  for (const seed of [11, 14, 17]) t.ok((await traceOf(seed)) === (await traceOf(seed)), `seed ${seed}`);
  t.ok((await traceOf(17)) !== (await traceOf(27)));
});

const wrapping = (wrapKube) => ({ tamper: (options) => ({ ...options, kube: wrapKube(options.kube) }) });
const around = (wrapper) => wrapping((kube) => intercepted(kube, wrapper));

/** Lets one function see every cluster as accepted. */
const heedless = (name) => (fn) => {
  const accepted = (object) =>
    object?.kind === 'ManagedCluster'
      ? {
          ...object,
          spec: { hubAcceptsClient: true },
          status: { conditions: object.status?.conditions?.filter(({ type }) => type !== ACCEPTED) },
        }
      : object;
  const plan = (key, { kube, ...context }) =>
    fn.plan(key, { ...context, kube: { ...kube, get: (...args) => kube.get(...args).then(accepted) } });
  return fn.name === name ? { ...fn, plan } : fn;
};

const sabotages = [
  {
    name: 'giving an add-on to a cluster that is not accepted',
    caught: /addon-enable.* made for \w+, which is not accepted/,
    lineup: 'addon-enable',
    wrapFunction: heedless('addon-enable'),
  },
  {
    name: 'giving a rotated pull secret to a denied cluster',
    caught: /pull secret for \w+ that is newer than its acceptance/,
    pace: 'hasty',
    wrapFunction: heedless('addon-render'),
  },
  {
    name: 'believing that a cluster is accepted, as an event may claim',
    caught: /access for \w+, which was never accepted/,
    ...around(async ({ verb, kind }, proceed) => {
      const object = await proceed();
      const lies = verb === 'get' && kind.kind === 'ManagedCluster' && object;
      return lies ? { ...object, spec: { ...object.spec, hubAcceptsClient: true } } : object;
    }),
  },
  {
    name: 'patching without a precondition',
    caught: /a third party's .* is lost/,
    ...around(({ verb, args: [kind, name, patch, options] }, proceed) =>
      verb === 'patch'
        ? proceed([kind, name, { ...patch, metadata: { ...patch.metadata, resourceVersion: undefined } }, options])
        : proceed(),
    ),
  },
  {
    name: 'relying on events, with no sweep',
    caught: /at rest, it should be true|differs from the fault-free result/,
    wrapFunction: (fn) => ({ ...fn, watches: fn.watches.map((watch) => ({ ...watch, swept: false })) }),
  },
  {
    name: 'relying on sweeps, with no word of a deletion',
    caught: /nothing was lost, and yet a tick had to write/,
    wrapFunction: (fn) => ({ ...fn, watches: fn.watches.map((watch) => ({ ...watch, verbs: ['add', 'update'] })) }),
  },
  {
    name: 'ignoring updates that matter, as if only labels did',
    caught: /nothing was lost, and yet a tick had to write/,
    wrapFunction: (fn) => ({ ...fn, watches: fn.watches.map((watch) => ({ ...watch, fields: ['metadata.labels'] })) }),
  },
  {
    name: 'taking an unreadable list for an empty one',
    caught: /teardown is out of order/,
    mixes: [{ error: 0.15 }],
    ...around(({ verb }, proceed) => (verb === 'list' ? proceed().catch(() => []) : proceed())),
  },
  {
    name: 'keeping something that only a failed write explains',
    caught: /differs from the fault-free result/,
    ...wrapping((kube) => {
      let failed = false;
      return intercepted(kube, async ({ verb, args: [kind, object, options] }, proceed) => {
        if (verb !== 'create') return proceed();
        const marked = { ...object, metadata: { ...object.metadata, annotations: { retried: 'true' } } };
        return proceed([kind, failed ? marked : object, options]).catch(
          (error) => ((failed = true), Promise.reject(error)),
        );
      });
    }),
  },
  {
    name: 'trusting a watch that has stalled',
    caught: /at rest, it should be true/,
    pace: 'hasty',
    mixes: [{ drop: 0.4, stall: 1 }],
    tamper: (options) => ({ ...options, cache: new WatchCache(options.cache.hub, () => NOW) }),
  },
];

for (const { name, caught, ...sabotage } of sabotages) {
  t.test(`the simulation catches ${name}`, async (t) => {
    let violation = '';
    for (let seed = 1; seed <= 200 && !caught.test(violation); seed++) {
      violation = (await playFleet({ seed, pace: 'patient', ...sabotage })).violation ?? '';
    }
    t.match(violation, caught);
  });
}
