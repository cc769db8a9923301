import { setImmediate as turn } from 'node:timers/promises';
import { describe, secondsAfter } from 'hubfn';
import { refOf, sameKind } from '../../../eventing/kube/objects.js';
import { ApiError } from '../../../eventing/kube/errors.js';
import { MemoryHub } from '../../../eventing/kube/memory/memory-hub.js';
import { inScope } from '../../../eventing/kube/scope.js';
import { deservesRetry, Dispatcher } from '../../../eventing/controller/dispatcher.js';
import { ChangeFilter } from '../../../eventing/source/change-filter.js';
import { hosted, secret } from '../../functions/hosted-kubeconfig/fixtures.js';
import { namespace, NOW } from '../../support/fixtures.js';
import { intercepted, TICK } from '../../support/runtime.js';
import { Invariants, Violation } from './invariants.js';
import { choresOf, doChore, renewLeases } from './outsiders.js';
import { CLUSTERS } from './view.js';

const MOST_MOVES = 100_000;
/** A delayed move is this much less likely to be the next one, so it is overtaken by hundreds. */
const DELAYED = 0.003;

/**
 * A hub, replicas of each function on the real runtime, and a scheduler. Every delivery, read and write waits as a
 * move until the scheduler takes it, and nothing else decides the order. So a seed always plays out the same way.
 */
export class World {
  now = NOW;
  /** The clusters whose agents are down. */
  silent = new Set();
  /** The chance of each fault. */
  faults = {};
  /** What has happened, for the report of a failure. */
  trace = [];
  tally = { moves: 0, writes: 0, drop: 0, repeat: 0, delay: 0, error: 0, crash: 0 };

  #moves = [];
  #filters = new Map();
  #actor;
  #outsidersAwake = false;

  /** `wrapKube` stands between the functions and the hub. `versioned` events are the watcher's, not ApiServerSource's. */
  constructor({ functions, replicas, random, versioned, wrapKube = (kube) => kube }) {
    Object.assign(this, { random, versioned, wrapKube });
    const hosting = CLUSTERS.flatMap((c) => [hosted(c), namespace(`klusterlet-${c}`), secret(`klusterlet-${c}`)]);
    this.hub = new MemoryHub(hosting, { now: () => this.now });
    this.invariants = new Invariants(this);
    this.services = functions.map((fn) => ({ fn, replicas: Array.from({ length: replicas }, () => this.#start(fn)) }));
    this.hub.onChange((change) => this.#changed(change));
  }

  get replicas() {
    return this.services.flatMap(({ replicas }) => replicas);
  }

  async pass(minutes) {
    this.trace.push(`${minutes} minutes pass`);
    this.now = secondsAfter(this.now, minutes * 60);
    await renewLeases(this);
  }

  tick() {
    for (const service of this.services) this.#send(service, TICK);
  }

  /** Makes `limit` moves, or all there are. */
  async run(limit = Infinity) {
    for (let made = 0; made < limit;) {
      await turn();
      if (this.#moves.length === 0 && this.replicas.every(({ open }) => open === 0)) return;
      if (this.#moves.length === 0) continue;
      if (++made > MOST_MOVES) throw new Violation('the hub never comes to rest');
      this.tally.moves++;
      await this.#moves.splice(this.random.weighted(this.#moves), 1)[0].make();
      this.invariants.throwIfBroken();
    }
  }

  wakeOutsiders() {
    if (this.#outsidersAwake) return;
    this.#outsidersAwake = true;
    this.#schedule(async () => {
      this.#outsidersAwake = false;
      const chore = this.random.pick(await choresOf(this));
      if (chore) await doChore(this.hub, chore);
    });
  }

  close() {
    for (const { dispatcher } of this.replicas) void dispatcher.stop();
  }

  #strikes(fault) {
    const struck = this.random.chance(this.faults[fault]);
    if (struck) this.tally[fault]++;
    return struck;
  }

  #schedule(make) {
    this.#moves.push({ make, weight: this.#strikes('delay') ? DELAYED : 1 });
  }

  #changed({ before, after }) {
    const [object, verb] = [after ?? before, !before ? 'add' : after ? 'update' : 'delete'];
    this.trace.push(`${this.#actor ?? 'someone'}: ${verb} ${describe(object)}`);
    this.invariants.observe({ before, after }, this.#actor);
    this.wakeOutsiders();

    const version = this.versioned && after ? Number(after.metadata.resourceVersion) : undefined;
    const selects = ({ kind, scope }) => sameKind(kind, object) && inScope(scope, object);
    const hears = ({ name, watches }) =>
      watches.filter(selects).filter((watch) => {
        if (!this.versioned) return watch.verbs.includes(verb);
        if (!this.#filters.has(watch)) this.#filters.set(watch, new ChangeFilter([{ name, watch }]));
        return this.#filters.get(watch).concerned(verb, object).length > 0;
      }).length > 0;
    for (const service of this.services.filter(({ fn }) => hears(fn))) {
      this.#send(service, { type: 'object', id: 'event', verb, ref: refOf(object), version });
    }
  }

  #send(service, event) {
    if (this.#strikes('drop')) return;
    if (this.#strikes('repeat')) this.#send(service, event);
    this.#schedule(() => {
      const replica = this.random.pick(service.replicas);
      replica.open++;
      void replica.dispatcher.dispatch(event).then((answer) => {
        replica.open--;
        if (deservesRetry(answer) && !replica.dead && this.random.chance(0.5)) this.#send(service, event);
      });
    });
  }

  #start(fn) {
    const replica = { fn, open: 0, dead: false };
    const kube = intercepted(this.hub, (call, proceed) => {
      return new Promise((resolve, reject) => {
        if (!replica.dead) this.#schedule(() => this.#serve(replica, call, proceed, { resolve, reject }));
      });
    });
    const observers = [{ ran: (_fn, run) => this.invariants.observeRun(fn, run) }];
    // No timer ever rings, as in a pod that has scaled to zero.
    const setTimer = () => () => {};
    replica.dispatcher = new Dispatcher([fn], { kube: this.wrapKube(kube), now: () => this.now, observers, setTimer });
    return replica;
  }

  // A write that is struck has taken effect half of the time. So has one that a dead replica had already sent.
  async #serve(replica, { isWrite }, proceed, { resolve, reject }) {
    const crash = isWrite && !replica.dead && this.#strikes('crash');
    const struck = crash || replica.dead || this.#strikes('error');
    let answer;
    if (!struck || this.random.chance(0.5)) {
      this.tally.writes += Number(isWrite);
      this.#actor = replica.fn.name;
      await (answer = proceed()).catch(() => {});
      this.#actor = undefined;
    }
    if (crash) this.#crash(replica);
    if (replica.dead) return;
    if (struck) reject(new ApiError(this.random.pick([0, 429, 500]), 'Injected', 'an injected fault'));
    else resolve(answer);
  }

  #crash(replica) {
    this.trace.push(`${replica.fn.name} crashes`);
    replica.dead = true;
    void replica.dispatcher.stop();
    const { replicas } = this.services.find(({ fn }) => fn === replica.fn);
    replicas[replicas.indexOf(replica)] = this.#start(replica.fn);
  }
}
