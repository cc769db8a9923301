// The brake's promises, held to seeded histories with two replicas, lost events, failed requests and crashes.
import t from 'tap';
import { ConfigMap } from 'hubfn/kinds';
import { refTo } from '../../eventing/kube/objects.js';
import { ask, listRollouts } from '../../eventing/rollout/overview.js';
import { MIXES } from '../../eventing/testing/simulation/faults.js';
import { heal } from '../../eventing/testing/simulation/rest.js';
import { Violation } from '../../eventing/testing/simulation/scheduler.js';
import { World } from '../../eventing/testing/simulation/world.js';
import { ManagedCluster } from '../../functions/_ocm/cluster.js';
import { braked, installer, member, release } from '../eventing/rollout/support.js';
import { addon, namespace, NOW } from '../support/fixtures.js';
import { names } from '../support/runtime.js';

const SEEDS = Number(process.env.ROLLOUT_SEEDS ?? 30);
const ROUNDS = 10;
const FIRST_WAVE = 2;
const POLICY = { firstWave: FIRST_WAVE, maxWavePercent: 50 };

/** A fleet on which any image named `bad…` makes the add-on fail, and what people do to it. */
class History {
  clusters = names(10, 'c');
  /** The clusters that have been edited, or have joined, during each release. */
  #edited = new Map();
  /** The others that each release has been written to since it was published. */
  #reached = new Map();
  #release = 'v0';
  /** The last release that every cluster had. */
  #settled = 'v0';
  #count = 0;

  constructor(seed, fn) {
    const objects = [namespace('hubfn'), release('v0'), ...this.clusters.map((name) => member(name))];
    this.world = new World({
      functions: [fn],
      seed,
      now: NOW,
      load: (hub) => objects.forEach((object) => hub.load(object)),
      implyNamespaces: true,
      faults: MIXES[seed % MIXES.length],
      source: seed % 2 ? 'watcher' : 'apiserver',
    });
    this.hub = this.world.hub;
    this.world.onChange((change, actor) => actor && this.#wrote(change));
  }

  /** What must hold after every write: a bad release reaches one wave, and an unapproved deletion nobody. */
  #wrote({ before, after }) {
    if (before?.metadata.name !== 'installed') return;
    const [name, image] = [before.metadata.namespace, after?.data.image ?? ''];
    if (image === before.data.image || /^v/.test(image) || this.#edited.get(image)?.has(name)) return;
    // A cluster's own edit takes the release with it.
    if (after && after.data.proxy !== before.data.proxy) return;
    if (!after && !this.#clusterOf(name).spec.hubAcceptsClient) return;
    const reached = this.#reached.set(image, new Set(this.#reached.get(image)).add(name)).get(image);
    if (!after) this.world.scheduler.fail(`${name} lost its installation with no approval`);
    else if (reached.size > FIRST_WAVE) this.world.scheduler.fail(`${image} has reached ${[...reached].join(', ')}`);
  }

  #clusterOf = (name) => this.hub.peek(refTo(ManagedCluster, { name }));
  #installed = (name) => this.hub.peek(refTo(ConfigMap, { namespace: name, name: 'installed' }))?.data;
  #accepted = () => this.clusters.filter((name) => this.#clusterOf(name).spec.hubAcceptsClient);
  #patch = (name, fields) => this.hub.patch(ManagedCluster, { name }, fields);
  #allRun = (image) => this.#accepted().every((name) => this.#installed(name)?.image === image);
  #rollout = async () => (await listRollouts(this.hub, 'hubfn'))[0];

  #causes = {
    good: () => this.#publish(`v${++this.#count}`),
    bad: () => this.#publish(`bad${++this.#count}`),
    'an earlier bad one': () => this.#publish([...this.#reached.keys()].find((image) => /^bad/.test(image)) ?? 'bad0'),
    'mass deletion': () => this.#publish(''),
    undo: () => this.#publish(this.#settled),
    'unrelated edit of the release': () => this.hub.put(release(this.#release, { note: String(++this.#count) })),
    'time passes': () => this.#pass(),
    async pause() {
      const rollout = await this.#rollout();
      if (rollout?.state === 'Progressing') await ask(this.hub, 'hubfn', rollout, 'pause');
    },
  };

  /** Each returns the cluster that may now take the release out of turn. */
  #chores = {
    'unrelated events': async () => {
      for (const name of this.clusters) await this.#patch(name, { metadata: { labels: { n: String(++this.#count) } } });
    },
    'own edit': async (name) => {
      // With nothing to install, the function would leave it pending, and the next release would find many such.
      if (this.#release) await this.#patch(name, { metadata: { labels: { proxy: `p${++this.#count}` } } });
      return name;
    },
    join: () => {
      this.clusters.push(`new${++this.#count}`);
      return this.hub.put(member(this.clusters.at(-1))).metadata.name;
    },
    denial: async (name) => {
      if (this.#accepted().length > 8) await this.#patch(name, { spec: { hubAcceptsClient: false } });
    },
    'goes offline': (name) =>
      void this.hub.put({ ...this.#clusterOf(name), status: member(name, { online: false }).status }),
  };

  #publish(image) {
    if (image !== this.#release) this.#reached.set(image, new Set());
    this.hub.put(release((this.#release = image)));
  }

  async #pass() {
    for (const name of this.clusters) {
      this.hub.put(addon(name, 'app', { available: /^bad/.test(this.#installed(name)?.image) ? 'False' : 'True' }));
    }
    this.world.pass(1600);
    this.world.tick();
  }

  async play() {
    const { world } = this;
    const { random, scheduler } = world;
    await heal(world);
    for (let round = 0; round < ROUNDS; round++) {
      const [cause, chore] = [this.#causes, this.#chores].map((steps) => random.pick(Object.keys(steps)));
      const earlier = this.#release;
      world.trace.push(`${cause}, and ${chore}`);
      world.faults.on = true;
      await this.#causes[cause].call(this);
      await scheduler.run(random.pick([0, 3, 10, 30, 100]));
      // One offline cluster is no reason to stop. Most of a wave would be.
      const name = chore === 'goes offline' ? 'c0001' : random.pick(this.#accepted());
      const edited = await this.#chores[chore](name);
      for (const image of [earlier, this.#release])
        this.#edited.set(image, new Set(this.#edited.get(image)).add(edited));
      await scheduler.run();
      await heal(world);
      await this.#atRest(cause);
    }

    // However it went, a good release reaches every cluster, and needs a person only to end a pause.
    this.#publish('v-last');
    for (let steps = 0; !this.#allRun('v-last'); steps++) {
      if (steps > 20) throw new Violation(`a good release is stuck: ${(await this.#rollout()).message}`);
      const rollout = await this.#rollout();
      if (rollout?.state === 'Paused') await ask(this.hub, 'hubfn', rollout, 'approve');
      await heal(world);
      await this.#pass();
      await heal(world);
    }
  }

  /** What must hold once the hub is quiet, with no time having passed. */
  async #atRest(cause) {
    for (const name of this.clusters) {
      const [{ spec, metadata }, installed] = [this.#clusterOf(name), this.#installed(name)];
      if (!spec.hubAcceptsClient && installed) throw new Violation(`the denial of ${name} is held`);
      if (spec.hubAcceptsClient && this.#release && installed?.proxy !== (metadata.labels.proxy ?? 'none')) {
        throw new Violation(`the join or the edit of ${name} is held`);
      }
    }
    if (cause === 'undo' && !this.#allRun(this.#settled)) throw new Violation('the undoing has not mended all');
    if ((await this.#rollout())?.state === 'Complete') this.#settled = this.#release;
  }
}

async function violationIn(seed, change = (fn) => fn) {
  const history = new History(seed, change(braked(installer, { policy: POLICY })));
  try {
    await history.play();
    return undefined;
  } catch (error) {
    if (!(error instanceof Violation)) throw error;
    return [error.message, ...history.world.trace.slice(-40)].join('\n');
  } finally {
    history.world.close();
  }
}

t.test('the brake keeps its promises, whatever happens to events and processes', async (t) => {
  for (let seed = 1; seed <= SEEDS; seed++) t.equal(await violationIn(seed), undefined, `seed ${seed}`);
});

const around = (plan) => (fn) => ({ ...fn, brake: { plan: (...args) => plan(fn, ...args) } });

const SABOTAGES = [
  { name: 'no brake', caught: /has reached|with no approval/, change: (fn) => ({ ...fn, brake: undefined }) },
  {
    name: 'a brake that only sweeps obey',
    caught: /has reached/,
    change: around((fn, key, context, hub) =>
      context.screening || key.includes('/') ? fn.brake.plan(key, context, hub) : fn.plan(key, context),
    ),
  },
  {
    name: 'a brake that holds every cluster of a rollout altogether',
    caught: /is held/,
    change: around(async (fn, key, context, hub) => {
      const record = await hub.get(ConfigMap, { namespace: 'hubfn', name: 'hubfn-rollout-installer' });
      const { waves = [], opened } = JSON.parse(record?.data.progress ?? '{}');
      return waves.slice(opened).flat().includes(key) ? [] : fn.brake.plan(key, context, hub);
    }),
  },
];

for (const { name, caught, change } of SABOTAGES) {
  t.test(`the histories catch ${name}`, async (t) => {
    let violation = '';
    for (let seed = 1; seed <= 30 && !caught.test(violation); seed++)
      violation = (await violationIn(seed, change)) ?? '';
    t.match(violation, caught);
  });
}
