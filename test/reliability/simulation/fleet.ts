import { objectOf } from 'hubfn';
import { Secret } from 'hubfn/kinds';
import { World } from '../../../eventing/testing/simulation/world.js';
import { hosted, secret } from '../../functions/hosted-kubeconfig/fixtures.js';
import { namespace, NOW } from '../../support/fixtures.js';
import { Invariants } from './invariants.js';
import { choresOf, doChore, renewLeases } from './outsiders.js';
import { CLUSTERS } from './view.js';

const HOSTING = CLUSTERS.flatMap((c) => [hosted(c), namespace(`klusterlet-${c}`), secret(`klusterlet-${c}`)]);

export const PULL_SECRET = { namespace: 'ocm', name: 'pull' };

/** The world of `hubfn/testing`, with two clusters, their agents, and the invariants that hold between functions. */
export class Fleet extends World {
  /** The clusters whose agents are down. */
  silent = new Set();
  /** How often the pull secret has been rotated. Its content is this number. */
  rotations = 0;
  invariants = new Invariants(this);
  #outsidersAwake = false;

  constructor(options) {
    super({ ...options, now: NOW, load: (hub) => HOSTING.forEach((object) => hub.load(object)) });
    this.functions = options.functions;
    this.hasty = options.hasty;
    this.onChange((change, actor) => {
      this.invariants.observe(change, actor);
      this.wakeOutsiders();
    });
    this.rotate();
  }

  rotate() {
    const data = { '.dockerconfigjson': String(++this.rotations) };
    this.hub.put(objectOf(Secret, PULL_SECRET, { type: 'kubernetes.io/dockerconfigjson', data }));
  }

  async wait(seconds) {
    this.pass(seconds);
    await renewLeases(this);
  }

  wakeOutsiders() {
    if (this.#outsidersAwake) return;
    this.#outsidersAwake = true;
    this.scheduler.add(async () => {
      this.#outsidersAwake = false;
      const chore = this.random.pick(await choresOf(this));
      if (chore) await doChore(this.hub, chore);
    });
  }
}
