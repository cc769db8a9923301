import { redactorWith } from '../../../../eventing/redaction/redact.js';
import { hasLabel } from '../../../../eventing/kube/selector.js';
import { declared } from '../../../support/runtime.js';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import t from 'tap';
import { conditionOf, objectOf } from 'hubfn';
import { ConfigMap, Secret } from 'hubfn/kinds';
import { feedsOf, unrecordedKinds } from '../../../../eventing/replay/recording/feeds.js';
import { lineOf } from '../../../../eventing/replay/recording/format.js';
import { Ledger } from '../../../../eventing/replay/recording/ledger.js';
import { RecordingWriter } from '../../../../eventing/replay/recording/writer.js';
import { AVAILABLE, ManagedCluster } from '../../../../functions/_ocm/cluster.js';
import { cluster, NOW } from '../../../support/fixtures.js';
import { hubfn, ROOT, scratchFile } from '../../../support/processes.js';
import { read } from '../input/support.js';

/** Written by the first release. Every later one must still read it, so it is never regenerated. */
const VERSION_1 = join(ROOT, 'test/eventing/replay/recording/version-1.jsonl');

t.test('a version 1 recording replays, and its lease expires', async (t) => {
  const { status, stdout } = await hubfn(['replay', VERSION_1, '--only', 'cluster-lease', '-o', 'json']);
  const east = JSON.parse(stdout).items.find(({ kind }) => kind === 'ManagedCluster');
  t.strictSame([status, conditionOf(east, AVAILABLE).status], [0, 'Unknown']);
});

t.test('a recording by release 0.1.0 of a cluster that falls silent replays, also packed', async (t) => {
  const released = join(ROOT, 'test/eventing/replay/recording/release-0.1.0.jsonl');
  for (const file of [released, scratchFile(t, 'night.jsonl.gz', gzipSync(readFileSync(released)))]) {
    const { status, stdout, stderr } = await hubfn(['replay', file, '--only', 'cluster-lease', '-o', 'json']);
    const clusters = JSON.parse(stdout).items.filter(({ kind }) => kind === 'ManagedCluster');
    t.strictSame(
      clusters.map((object) => [object.metadata.name, conditionOf(object, AVAILABLE).status]),
      [
        ['east', 'Unknown'],
        ['west', 'True'],
      ],
    );
    t.match({ status, stderr }, { status: 0, stderr: /^(?!.*warning:)/s });
  }
});

t.test('no lease expires while the recorder could not see the hub', async (t) => {
  const lines = readFileSync(join(ROOT, 'examples/incident/night.jsonl'), 'utf8').trim().split('\n');
  const renewals = lines.filter((line) => line.includes('/leases/')).slice(-3);
  const file = scratchFile(t, 'blind.jsonl', [...lines.slice(0, 12), ...renewals].join('\n'));
  const { stdout } = await hubfn(['replay', file, '--only', 'cluster-lease']);
  t.match(stdout, 'the recorder saw nothing for 6m');
  t.notMatch(stdout, 'Unknown');
});

t.test('a replay warns of functions that the recording was not made for', async (t) => {
  const { stderr } = await hubfn(['replay', 'examples/incident/night.jsonl', '--only', 'cluster-lease,hub-accept']);
  t.match(stderr, /not recorded for hub-accept, .* Add --only cluster-lease\./);
});

function recording(...objects) {
  const lines = [];
  const writer = new RecordingWriter('https://hub', { write: (entry) => lines.push(lineOf(entry)) }, redactorWith([]));
  writer.header(NOW, {});
  for (const object of objects) writer.state(NOW, ManagedCluster, object);
  writer.ready(NOW, []);
  writer.tick(NOW);
  return lines;
}

t.test('a recording that is cut anywhere after its header is read up to there, with a warning', async (t) => {
  const lines = recording(cluster('east', { metadata: { annotations: { note: 'é😀"}' } } }));
  const whole = Buffer.from(lines.join(''));
  const unnoticed = [];
  for (let length = lines[0].length; length < whole.length - 1; length++) {
    const { error, warnings } = await read(t, whole.subarray(0, length));
    if (error || warnings.length === 0) unnoticed.push(error ?? whole.length - length);
  }
  // Only a cut between the end of the state and the tick leaves nothing to say.
  t.strictSame(unnoticed, [lines[3].length + 1, lines[3].length]);
});

t.test('a recording gives its start, its state and its events', async (t) => {
  const odd = cluster('east', { spec: { hubAcceptsClient: 'a hub held this' } });
  const future = '{"specversion":"1.0","type":"dev.hubfn.recording.future","id":"1","source":"a"}\n';
  const { inputs, warnings } = await read(t, recording(odd).join('') + future);
  t.strictSame([inputs.map(({ type }) => type), warnings], [['recording', 'state', 'event'], []]);
  t.strictSame([inputs[0].startedAt, inputs[1].object], [NOW, odd]);
});

t.test('a newer format, and state without its header, are refused', async (t) => {
  const newer = readFileSync(VERSION_1, 'utf8').replace('"version":1', '"version":3');
  t.match((await read(t, newer)).error, /^in:1: this recording has format version 3, .* Upgrade hubfn\.$/);
  t.match((await read(t, recording(cluster('east')).slice(1).join(''))).error, /^in:1: this is part of a recording/);
});

const list = (options) =>
  declared({ keys: [{ name: 'a' }], access: [{ kind: ConfigMap, verbs: ['get', 'list'], ...options }] }).access[0];
const feedCases = [
  { name: 'equal scopes make one feed', access: [list(), list()], want: [0] },
  { name: 'whole objects cover metadata', access: [list({ metadataOnly: true }), list()], want: [1] },
  { name: 'a wide scope covers a narrow one', access: [list({ name: 'a-b' }), list({ namePrefix: 'a-' })], want: [1] },
  {
    name: 'any value covers one value',
    access: [list({ selector: { matchLabels: { a: 'b' } } }), list({ selector: hasLabel('a') })],
    want: [1],
  },
  {
    name: 'wide metadata does not widen whole objects',
    access: [list({ metadataOnly: true }), list({ namespace: 'a' })],
    want: [1, 0],
  },
  { name: 'other namespaces stay apart', access: [list({ namespace: 'a' }), list({ namespace: 'b' })], want: [0, 1] },
];

for (const { name, access, want } of feedCases) {
  t.test(name, async (t) =>
    t.strictSame(
      feedsOf([{ access, watches: [] }]).map((feed) => access.indexOf(feed)),
      want,
    ),
  );
}

t.test('a kind that is watched and fetched is recorded, unless it is Secret', async (t) => {
  const functions = [Secret, ConfigMap].map((kind) => declared({ for: kind, access: [{ kind, verbs: ['get'] }] }));
  const feeds = feedsOf(functions);
  t.strictSame([feeds.map(({ kind }) => kind.kind), unrecordedKinds(functions, feeds)], [['ConfigMap'], ['Secret']]);
});

t.test('the ledger', async (t) => {
  const feeds = [list({ selector: hasLabel('a') }), list({ metadataOnly: true })];
  const [narrow, wide] = feeds;
  const at = (version, labels = { a: '' }) =>
    objectOf(ConfigMap, { namespace: 'a', name: 'b', uid: 'u', resourceVersion: String(version), labels });
  const verbs = (changes) => changes.map(({ verb }) => verb);
  const ledger = new Ledger(feeds);

  t.strictSame(verbs(ledger.listed(narrow, at(10))), ['add']);
  t.strictSame(ledger.listed(wide, at(10)), [], 'records an object of two feeds once');
  t.strictSame(
    [9, 10].flatMap((version) => ledger.watched(narrow, 'update', at(version))),
    [],
    'skips what the list showed',
  );
  t.strictSame(ledger.watched(narrow, 'delete', at(8)), [], 'skips a deletion from before the list');
  t.strictSame(verbs(ledger.listed(narrow, at(5))), ['update'], 'believes a list after etcd is restored');
  t.strictSame(verbs(ledger.watched(wide, 'update', at(11, {}))), ['update']);
  t.strictSame(ledger.watched(narrow, 'delete', at(11)), [], 'keeps an object that only moved to another feed');
  t.strictSame(verbs(ledger.watched(wide, 'delete', at(12, {}))), ['delete']);
});
