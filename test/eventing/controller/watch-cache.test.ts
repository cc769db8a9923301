import { PassThrough } from 'node:stream';
import { setImmediate as turn } from 'node:timers/promises';
import { objectOf, secondsAfter } from 'hubfn';
import { Role } from 'hubfn/kinds';
import t from 'tap';
import { WatchCache } from '../../../eventing/controller/watch-cache.js';
import { refOf } from '../../../eventing/kube/objects.js';
import { NOW } from '../../support/fixtures.js';
import { memoryHub } from '../../support/memory.js';
import { eventually } from '../../support/processes.js';
import { NEEDS_HUB, realHub } from '../../support/real.js';
import { copier, copiesIn, copy, original, running, TICK, unavailable } from '../../support/runtime.js';

const TICK_SECONDS = 60;

/** A copier whose cache has been filled. The hub's changes reach it until `mute` is called. */
async function cached(t) {
  const hub = memoryHub([original('a'), copy('a')]);
  const [streams, lists] = [[], []];
  let [now, muted] = [NOW, false];
  const source = {
    async listWithVersion(kind, options) {
      lists.push(kind.kind);
      return { objects: await hub.list(kind, options), resourceVersion: '1' };
    },
    watch(kind) {
      const stream = new PassThrough({ objectMode: true });
      streams.push(stream);
      hub.onChange(({ before, after, object = after ?? before }) => {
        if (!muted && object.kind === kind.kind) stream.write({ type: after ? 'MODIFIED' : 'DELETED', object });
      });
      return stream;
    },
  };
  const cache = new WatchCache(source, () => now);
  const { dispatch, dispatcher, calls } = running(copier({ tickSeconds: TICK_SECONDS }), hub, {
    cache,
    now: () => now,
  });
  t.teardown(() => dispatcher.stop());

  /** The requests that the next tick causes. */
  async function tick(seconds = TICK_SECONDS) {
    await turn();
    now = secondsAfter(now, seconds);
    await dispatch(TICK);
    return [...lists.splice(0).map((kind) => `fill ${kind}`), ...calls.splice(0)];
  }
  t.strictSame(await tick(), ['list Original', 'list Copy'], 'a first sweep starts no watch');
  t.strictSame(await tick(), ['fill Original', 'fill Copy']);
  /** Each watch ends when it was asked to, with nothing said. */
  async function tickAfterQuietWatches() {
    now = secondsAfter(now, 120);
    for (const stream of streams.splice(0)) stream.end();
    return tick(0);
  }
  return { hub, tick, tickAfterQuietWatches, streams, mute: () => (muted = true) };
}

t.test('a hub at rest costs no request, and a change whose event was lost costs its own key', async (t) => {
  const { hub, tick } = await cached(t);
  t.strictSame(await tick(), []);
  hub.put(original('b'));
  t.strictSame(await tick(), ['get Original b', 'get Copy b', 'create Copy b', 'get Original b']);
  hub.drop(refOf(original('a')));
  await tick();
  t.strictSame(await copiesIn(hub), { b: 'hello' });
});

t.test('kinds that get neither changes nor bookmarks are listed again only after an hour', async (t) => {
  const { tickAfterQuietWatches } = await cached(t);
  const requests = [];
  for (let minutes = 2; minutes <= 60; minutes += 2) requests.push(...(await tickAfterQuietWatches()));
  t.strictSame(requests, []);
  t.strictSame(await tickAfterQuietWatches(), ['fill Original', 'fill Copy']);
});

t.test(
  'on a real API server, the copy of a quiet kind outlasts its watches and stays current',
  NEEDS_HUB,
  async (t) => {
    const { add, kube } = await realHub(t);
    let [now, lists, watches] = [NOW, 0, 0];
    // Each watch lasts a second, and counts as two minutes.
    const hurried = {
      listWithVersion: (...args) => (lists++, kube.listWithVersion(...args)),
      async *watch(kind, options) {
        yield* kube.watch(kind, { ...options, seconds: 1 });
        now = secondsAfter(now, options.seconds);
        watches++;
      },
    };
    const cache = new WatchCache(hurried, () => now);
    t.teardown(() => cache.close());
    const roles = async () => (await cache.indexFor({ kind: Role, scope: { namespace: 'default' } })).select();
    t.strictSame(await roles(), []);
    await eventually('two watches to end', () => watches >= 2);
    await add(objectOf(Role, { namespace: 'default', name: 'new' }));
    await eventually('the role to be copied', async () => (await roles()).length === 1);
    t.equal(lists, 1);
  },
);

t.test('a stale copy justifies no deletion', async (t) => {
  const { hub, tick, mute } = await cached(t);
  hub.drop(refOf(original('a')));
  mute();
  hub.put(original('a'));
  t.strictSame(await tick(), ['get Original a', 'get Copy a']);
  t.strictSame(await copiesIn(hub), { a: 'hello' });
});

const doubts = {
  'a tick out of schedule': ({ tick }) => tick(1),
  'a watch that has stalled': ({ tick }) => tick(151),
  'a watch that failed': ({ tick, streams }) => (streams[0].destroy(unavailable()), tick()),
  'a watch that ends at once': ({ tick, streams }) => (streams[0].end(), tick()),
};

for (const [name, sweepAfter] of Object.entries(doubts)) {
  t.test(`after ${name}, a sweep lists again`, async (t) => {
    const setting = await cached(t);
    setting.mute();
    setting.hub.put(original('b'));
    await sweepAfter(setting);
    t.strictSame(await copiesIn(setting.hub), { a: 'hello', b: 'hello' });
  });
}
