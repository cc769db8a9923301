import t from 'tap';
import { MemoryHub } from '../../../../eventing/kube/memory/memory-hub.js';
import { Intake } from '../../../../eventing/replay/engine/intake.js';
import { cluster } from '../../../support/fixtures.js';

const labelled = (...keys) => Object.fromEntries(keys.map((key) => [key, 'x']));
const manifest = (keys, more = {}) => cluster('east', { metadata: { labels: labelled(...keys), ...more } });

const owns = (manager, keys, more = {}) => ({
  manager,
  operation: 'Apply',
  fieldsV1: { 'f:metadata': { 'f:labels': Object.fromEntries(keys.map((key) => [`f:${key}`, {}])) } },
  ...more,
});
const lastApplied = (...keys) => ({
  'kubectl.kubernetes.io/last-applied-configuration': JSON.stringify(manifest(keys)),
});

// The object has the labels a, b and c. The manifest has only a.
const cases = [
  { name: 'with no record, nothing goes', want: 'abc' },
  { name: 'with no record, what the base had goes', base: ['a', 'b'], want: 'ac' },
  { name: 'what was last applied goes', annotations: lastApplied('a', 'c'), base: ['a', 'b'], want: 'ab' },
  { name: 'what the applier owns goes', managedFields: [owns('pipeline', ['a', 'b'])], want: 'ac' },
  {
    name: 'a field that another owns too stays',
    managedFields: [owns('pipeline', ['a', 'b', 'c']), owns('other', ['b'], { operation: 'Update' })],
    base: ['a', 'b', 'c'],
    want: 'ab',
  },
  {
    name: 'a controller that applies is not taken for the applier',
    managedFields: [owns('controller', ['c'])],
    want: 'abc',
  },
  {
    name: 'a known tool is, though no field is left to tell by',
    managedFields: [owns('controller', ['c']), owns('argocd-controller', ['b'])],
    want: 'ac',
  },
  {
    name: "the manifest's fields count for more than a name",
    managedFields: [owns('kubectl', ['c']), owns('pipeline', ['a', 'b'])],
    want: 'ac',
  },
  {
    name: 'so does the annotation',
    managedFields: [owns('kubectl', ['c'])],
    annotations: lastApplied('a', 'b'),
    want: 'ac',
  },
  {
    name: 'an annotation from before the move to server-side apply does not',
    managedFields: [owns('pipeline', ['a', 'c'])],
    annotations: lastApplied('a', 'b'),
    want: 'ab',
  },
  {
    name: 'an apply of the status is not the manifest',
    managedFields: [owns('pipeline', ['a', 'b'], { subresource: 'status' })],
    want: 'abc',
  },
];

for (const { name, base, want, ...metadata } of cases) {
  t.test(name, async (t) => {
    const { after } = new Intake(new MemoryHub([manifest(['a', 'b', 'c'], metadata)])).apply(
      manifest(['a']),
      base && manifest(base),
    );
    t.equal(Object.keys(after.metadata.labels).sort().join(''), want);
  });
}

t.test("a list's items go one by one", async (t) => {
  const owner = (uid) => ({ apiVersion: 'v1', kind: 'Namespace', name: uid, uid });
  const fields = {
    'f:labels': { 'f:a': {} },
    'f:finalizers': { 'v:"ours"': {} },
    'f:ownerReferences': { 'k:{"uid":"1"}': {} },
  };
  const live = manifest(['a'], {
    finalizers: ['ours', 'theirs'],
    ownerReferences: [owner('1'), owner('2')],
    managedFields: [owns('pipeline', [], { fieldsV1: { 'f:metadata': fields } })],
  });
  const { finalizers, ownerReferences } = new Intake(new MemoryHub([live])).apply(manifest(['a'])).after.metadata;
  t.strictSame([finalizers, ownerReferences], [['theirs'], [owner('2')]]);
});
