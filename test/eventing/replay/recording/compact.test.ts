import { gunzipSync, gzipSync } from 'node:zlib';
import fc from 'fast-check';
import t from 'tap';
import { conditionOf } from 'hubfn';
import { replay } from '../../../../eventing/replay/engine/replay.js';
import { readInputs } from '../../../../eventing/replay/input/index.js';
import { MAX_FILE_BYTES, MAX_RECORDING_BYTES, MIB } from '../../../../eventing/replay/input/limits.js';
import { CompactSink } from '../../../../eventing/replay/recording/compact.js';
import { lineOf } from '../../../../eventing/replay/recording/format.js';
import { Renewals } from '../../../../eventing/replay/recording/renewals.js';
import { AVAILABLE } from '../../../../functions/_ocm/cluster.js';
import clusterLease from '../../../../functions/cluster-lease/index.js';
import { lease, namespace, NOW, onlineCluster } from '../../../support/fixtures.js';
import { recordNight } from '../../../support/night.js';
import { scratchFile } from '../../../support/processes.js';
import { kinds, read } from '../input/support.js';

const names = Array.from({ length: 20 }, (_, i) => `c${i}`);
const HUB = names.flatMap((name) => [onlineCluster(name), namespace(name), lease(name, NOW)]);
const NIGHT = { seconds: 1800, silent: ['c3', 'c7'] };

/** The files of a night in format 2. */
function compact(rotation, night = NIGHT, hub = HUB) {
  const files = [];
  const open = (part) => ((files[part - 1] = []), { write: (bytes) => files[part - 1].push(bytes), close() {} });
  recordNight(new CompactSink(open, rotation), hub, night);
  return files.map((members) => Buffer.concat(members));
}

let plain = '';
recordNight({ write: (entry) => (plain += lineOf(entry)) }, HUB, NIGHT);
const [whole] = compact();

const gist = (inputs) => inputs.map(({ type, event, object }) => [type, event?.time, event?.verb, event?.ref, object]);
const filesOf = (t, contents) => contents.map((content) => scratchFile(t, 'in', content));
const inputsOf = async (t, contents, recordings = 'streamed') =>
  (await readInputs(filesOf(t, contents), { kinds, recordings })).inputs;

/** What cluster-lease writes and when, and how many plans that took. */
async function played(inputs, state) {
  const fn = clusterLease.configure();
  const result = { writes: [], plans: 0 };
  const counting = { ...fn, plan: (...args) => (result.plans++, fn.plan(...args)) };
  result.objects = await replay({ functions: [counting], inputs, state, now: NOW }, ({ time, runs }) => {
    for (const { key, writes } of runs) result.writes.push(...writes.map(({ change }) => [time, key, change.reason]));
  });
  return result;
}

t.test('format 2 gives all that format 1 does, packed or not, and format 1 may be packed', async (t) => {
  const want = gist((await read(t, plain)).inputs);
  for (const content of [whole, gunzipSync(whole), gzipSync(plain)]) {
    const { inputs, warnings } = await read(t, content);
    t.strictSame([JSON.stringify(gist(inputs)) === JSON.stringify(want), warnings], [true, []]);
  }
  const renewal = (await read(t, whole)).inputs.findLast(({ object }) => object?.kind === 'Lease');
  t.match(renewal.cloudEvent, { type: 'dev.knative.apiserver.resource.update', data: renewal.object });
});

t.test('after its first, each renewal of a lease is a short line', async (t) => {
  const lines = gunzipSync(whole).toString().split('\n');
  const short = lines.filter((line) => line.startsWith('['));
  t.equal(short.length, plain.match(/"type":"[^"]+update".*\/leases\//g).length - names.length);
  t.ok(gzipSync(short.join('\n')).length / short.length < 12, 'of under 12 bytes, packed');
});

t.test('a renewal is written short only if it reads back exactly', async (t) => {
  const renewTime = fc.oneof(
    fc
      .integer({ min: -1e9, max: 1e9 })
      .chain((ms) =>
        fc
          .constantFrom('000Z', '007Z', '999Z', 'Z')
          .map((end) => new Date(NOW.getTime() + ms).toISOString().replace('Z', end)),
      ),
    fc.constantFrom('', 'soon', '2030-01-01T12:00:00Z', '9999-01-01T00:00:00.000000Z'),
  );
  const change = fc.record({
    renewTime,
    holderIdentity: fc.constantFrom('a', 'a', 'b'),
    version: fc.constantFrom('1', '90', '007', 'x'),
  });
  const leaseOf = ({ version, ...spec }) => ({ metadata: { name: 'a', resourceVersion: version }, spec });
  let short = 0;
  const property = fc.property(fc.array(change), (changes) => {
    const [writer, reader] = [new Renewals(), new Renewals()];
    return changes.map(leaseOf).every((next, i) => {
      const renewal = writer.encode(0, next, NOW.getTime() + i);
      if (renewal) return ++short && JSON.stringify(reader.decode(renewal)()) === JSON.stringify(next);
      for (const side of [writer, reader]) side.hold(0, next);
      return true;
    });
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
  t.ok(short > 50);
});

t.test('a file that is cut anywhere opens to its last whole entry, with a warning', async (t) => {
  const [file] = compact(undefined, { seconds: 200 }, HUB.slice(0, 6));
  const all = gist((await read(t, file)).inputs).map((input) => JSON.stringify(input));
  const counts = new Set();
  for (let length = 400; length < file.length - 30; length += 97) {
    const { inputs, warnings, error } = await read(t, file.subarray(0, length));
    const isStart = !error && gist(inputs).every((input, i) => JSON.stringify(input) === all[i]);
    if (!isStart || !/cut off here/.test(warnings[0])) t.fail(`cut at ${length}: ${error ?? warnings}`);
    counts.add(inputs?.length);
  }
  t.ok(counts.size > all.length / 2, 'and each further entry is read as soon as it is whole');
});

t.test('a damaged recording is refused, with its line', async (t) => {
  const lines = gunzipSync(whole).toString().split('\n');
  t.match((await read(t, [lines[0], '[3,1,1,0,0]\n'].join('\n'))).error, /^in:2: this is no renewal/);
  const flipped = Buffer.from(whole).fill(0xff, 2000, 2020);
  t.match((await read(t, flipped)).error, /^in: this gzip file is damaged/);
  t.match((await read(t, gzipSync(JSON.stringify(HUB)).subarray(0, 200))).error, /damaged/, 'so is a cut dump');
});

t.test('a file that unpacks beyond the limit is refused before it is parsed', async (t) => {
  const filler = gzipSync(Buffer.alloc(16 * MIB, '{\n'));
  const filling = (limit) => Array.from({ length: Math.ceil(limit / (16 * MIB)) + 1 }, () => filler);
  t.match(
    (await read(t, Buffer.concat(filling(MAX_FILE_BYTES)))).error,
    /^in: this unpacks to more than the limit of 500 MiB/,
  );
  t.match(
    (await read(t, Buffer.concat([whole, ...filling(MAX_RECORDING_BYTES)]))).error,
    /limit of 2048 MiB. Record in parts/,
  );
});

t.test('a replay finds what a sweep at every tick would, with fewer plans', async (t) => {
  const { inputs } = await read(t, plain);
  const quiet = inputs.filter(({ type, object }) => type !== 'event' || object?.kind !== 'ManagedCluster');
  const jumping = await played(quiet);
  // Outside a recording, each tick is a sweep.
  const sweeping = await played(...['event', 'state'].map((wanted) => quiet.filter(({ type }) => type === wanted)));
  t.strictSame(jumping.writes.toSorted(), sweeping.writes.toSorted());
  const unknown = jumping.objects.filter((object) => conditionOf(object, AVAILABLE)?.status === 'Unknown');
  t.strictSame(
    unknown.map(({ metadata }) => metadata.name),
    NIGHT.silent,
  );
  t.ok(jumping.plans < sweeping.plans / 2, `${jumping.plans} plans against ${sweeping.plans}`);
});

t.test('for a state, only the last renewal of each lease is kept', async (t) => {
  const [all, final] = [(await read(t, whole)).inputs, await inputsOf(t, [whole], 'final')];
  const stateOf = (inputs) =>
    Object.fromEntries(
      inputs.flatMap(({ object }) =>
        object ? [[`${object.kind} ${object.metadata.namespace} ${object.metadata.name}`, object]] : [],
      ),
    );
  t.strictSame(stateOf(final), stateOf(all));
  t.ok(final.length < all.length / 2);
});

t.test('rotation', async (t) => {
  const want = (await played(await inputsOf(t, [whole]))).writes;
  const parts = compact({ seconds: 600 });
  t.equal(parts.length, 3);
  t.strictSame((await played(await inputsOf(t, parts))).writes, want, 'the parts replay as the whole does');
  t.strictSame((await played(await inputsOf(t, [Buffer.concat(parts)]))).writes, want, 'also joined');
  await t.rejects(inputsOf(t, [parts[0], parts[2]]), {
    name: 'UsageError',
    message: /in:1: this is part 3, after part 1/,
  });

  const second = await read(t, parts[1]);
  const before = new Map(
    (await read(t, parts[0])).objects.map((o) => [`${o.kind} ${o.metadata.namespace} ${o.metadata.name}`, o]),
  );
  const state = second.inputs.filter(({ type }) => type === 'state').map(({ object }) => object);
  t.strictSame(
    [state, second.warnings],
    [[...before.values()], []],
    'a part begins with the state that the last one left',
  );

  const bySize = compact({ bytes: whole.length / 4 });
  t.ok(bySize.length >= 4 && bySize.length <= 6, `${bySize.length} parts by size`);
  t.strictSame((await played(await inputsOf(t, bySize))).writes, want);
});
