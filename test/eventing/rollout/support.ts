// A function such as a user would write, on a fleet in memory, with its brake and a clock that the test moves.
import * as z from 'zod';
import { defineFunction, ensure, isDeleting, objectOf, remove, secondsAfter, urgently } from 'hubfn';
import { ConfigMap } from 'hubfn/kinds';
import { MemoryHub } from '../../../eventing/kube/memory/memory-hub.js';
import { refOf, refTo } from '../../../eventing/kube/objects.js';
import { withBrake } from '../../../eventing/rollout/brake.js';
import { ask, listRollouts } from '../../../eventing/rollout/overview.js';
import { rolloutPolicy } from '../../../eventing/rollout/policy.js';
import { ACCEPTED, AVAILABLE, JOINED, ManagedCluster } from '../../../functions/_ocm/cluster.js';
import { fleetFor } from '../../../infra/settings/fleet.js';
import { addon, cluster, condition, namespace, NOW } from '../../support/fixtures.js';
import { names, running, TICK } from '../../support/runtime.js';

export const RELEASE = { namespace: 'platform', name: 'release' };

export const release = (image, more = {}) => objectOf(ConfigMap, RELEASE, { data: { image, ...more } });

/** Gives each cluster a ConfigMap with the fleet's image and its own proxy. Without an image, it takes that away. */
export const installer = defineFunction({
  name: 'installer',
  summary: 'Installs',
  settings: z.strictObject({ registry: z.string().default('') }),
  for: ManagedCluster,
  owns: [{ kind: ConfigMap, name: 'installed' }],
  watches: [{ kind: ConfigMap, ...RELEASE, key: 'all' }],
  access: [
    { kind: ConfigMap, name: 'installed', verbs: ['get', 'list', 'create', 'patch', 'delete'] },
    { kind: ConfigMap, ...RELEASE, verbs: ['get'] },
  ],
  async plan({ name }, { kube, settings }) {
    const place = { namespace: name, name: 'installed' };
    const [found, live, shared] = await Promise.all([
      kube.get(ManagedCluster, { name }),
      kube.get(ConfigMap, place),
      kube.get(ConfigMap, RELEASE),
    ]);
    if (found && !found.spec.hubAcceptsClient) return urgently(remove(live, 'it is denied'));
    if (!found || isDeleting(found) || !shared?.data.image) return [remove(live, 'it is not wanted')];
    const { proxy = 'none', pin } = found.metadata.labels ?? {};
    const data = { image: settings.registry + (pin ?? shared.data.image), proxy };
    return [ensure(live, objectOf(ConfigMap, place, { data }), 'the release')];
  },
});

export const member = (name, { online = true, labels = {} } = {}) =>
  cluster(name, {
    metadata: { labels },
    conditions: [
      condition(ACCEPTED, 'True'),
      condition(JOINED, 'True'),
      condition(AVAILABLE, online ? 'True' : 'Unknown'),
    ],
  });

export function braked(definition, { policy = {}, settings = {}, version = '1', build = 'a' } = {}) {
  const fn = definition.configure(settings);
  const options = { namespace: 'hubfn', fleet: fleetFor(fn), settings, version, build };
  return withBrake(fn, { ...options, policy: rolloutPolicy.parse(policy) });
}

/** `size` clusters, c0000 onwards, that all run v1. */
export async function settledFleet(size, { policy, clusters = {}, definition = installer, around } = {}) {
  const all = names(size, 'c');
  let now = NOW;
  const objects = all.flatMap((name) => [member(name, clusters[name]), addon(name, 'app', { available: 'True' })]);
  const hub = new MemoryHub([namespace('hubfn'), release('v1'), ...objects], { now: () => now, implyNamespaces: true });

  const fleet = {
    hub,
    all,
    /** A new process, which knows only what the hub holds. */
    restart({ definition: code = definition, ...options } = {}) {
      fleet.process = running(braked(code, { policy, ...options }), hub, { now: () => now, around });
    },
    tick: () => fleet.process.dispatch(TICK),
    /** Stores an object, and delivers its event. */
    put: (object) => fleet.process.dispatch({ type: 'object', id: 'e', verb: 'update', ref: refOf(hub.put(object)) }),
    /** Moves the clock on, with a tick each minute. */
    async pass(minutes, afterEach = () => {}) {
      for (let i = 0; i < minutes; i++) {
        now = secondsAfter(now, 60);
        await fleet.tick();
        afterEach();
      }
    },
    sleep: (minutes) => (now = secondsAfter(now, minutes * 60)),
    installed: (name) => hub.peek(refTo(ConfigMap, { namespace: name, name: 'installed' }))?.data,
    running: (image) => all.filter((name) => fleet.installed(name)?.image === image),
    fail: (name) => hub.put(addon(name, 'app', { available: 'False' })),
    rollout: async () => (await listRollouts(hub, 'hubfn'))[0],
    async ask(request) {
      await ask(hub, 'hubfn', await fleet.rollout(), request);
      const ref = refTo(ConfigMap, { namespace: 'hubfn', name: `hubfn-rollout-${definition.name}` });
      await fleet.process.dispatch({ type: 'object', id: 'e', verb: 'update', ref });
    },
  };
  fleet.restart();
  await fleet.tick();
  return fleet;
}

/** Twenty clusters, of which the first three have failed with the image `bad`. */
export async function stoppedFleet(options = {}) {
  const fleet = await settledFleet(20, options);
  await fleet.put(release('bad'));
  fleet.running('bad').forEach(fleet.fail);
  await fleet.pass(12);
  return fleet;
}
