import t from 'tap';
import { intercepted } from '../support/runtime.js';
import { LINEUPS, PACES, simulate } from './simulation/simulate.js';

const SEEDS = Array.from({ length: 10 }, (_, i) => i + 1);

for (const lineup of Object.keys(LINEUPS)) {
  for (const pace of Object.keys(PACES)) {
    t.test(`${pace} histories with ${lineup} end well, whatever happens to events and processes`, async (t) => {
      const met = new Set();
      for (const seed of SEEDS) {
        const { violation, tally } = await simulate({ seed, pace, lineup });
        t.equal(violation, undefined, `seed ${seed}`);
        for (const [what, count] of Object.entries(tally)) if (count > 0) met.add(what);
      }
      t.strictSame([...met].sort(), ['crash', 'delay', 'drop', 'error', 'moves', 'repeat', 'writes']);
    });
  }
}

// Each of these once found a fault.
for (const [seed, pace] of [
  [321, 'hasty'],
  [560, 'patient'],
  [565, 'hasty'],
  [1665, 'hasty'],
]) {
  t.test(`history ${seed} ends well`, async (t) => t.equal((await simulate({ seed, pace })).violation, undefined));
}

t.test('a seed plays out the same way every time', async (t) => {
  const play = async (seed) => (await simulate({ seed, pace: 'hasty' })).trace.join('\n');
  const first = await play(1);
  t.ok(first === (await play(1)));
  t.ok(first !== (await play(2)));
});

const around = (wrapper) => ({ wrapKube: (kube) => intercepted(kube, wrapper) });

const sabotages = [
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
    ...around(({ verb }, proceed) => (verb === 'list' ? proceed().catch(() => []) : proceed())),
  },
  {
    name: 'keeping something that only a failed write explains',
    caught: /differs from the fault-free result/,
    wrapKube(kube) {
      let failed = false;
      return intercepted(kube, async ({ verb, args: [kind, object, options] }, proceed) => {
        if (verb !== 'create') return proceed();
        const marked = { ...object, metadata: { ...object.metadata, annotations: { retried: 'true' } } };
        return proceed([kind, failed ? marked : object, options]).catch(
          (error) => ((failed = true), Promise.reject(error)),
        );
      });
    },
  },
];

for (const { name, caught, ...sabotage } of sabotages) {
  t.test(`the simulation catches ${name}`, async (t) => {
    let violation = '';
    for (let seed = 1; seed <= 200 && !caught.test(violation); seed++) {
      violation = (await simulate({ seed, pace: 'patient', ...sabotage })).violation ?? '';
    }
    t.match(violation, caught);
  });
}
