import t from 'tap';
import { objectOf } from 'hubfn';
import { Namespace } from 'hubfn/kinds';
import { ACCEPTED, AVAILABLE, ManagedCluster } from '../../../functions/_ocm/cluster.js';
import { hubfn, scratchFile } from '../../support/processes.js';
import { AT_NOON, imported, linesOf } from './support.js';

const GRC = 'policycontroller.addon.open-cluster-management.io';

const east = (body = {}, metadata = {}) => objectOf(ManagedCluster, { name: 'east', ...metadata }, body);
const reporting = (...conditions) => east({ status: { conditions } });
const absent = (object) => ({ ...object, $absent: true });

const replay = (t, args, enabled = ['policyController']) =>
  hubfn(['replay', ...AT_NOON, '--agents', ...args, linesOf(t, ...imported('east', enabled))]);

t.test('the output of -o yaml is an expectation, which another input does not meet', async (t) => {
  const golden = scratchFile(t, 'expected.yaml', (await replay(t, ['-o', 'yaml'])).stdout);
  t.match(await replay(t, ['--expect', golden]), { status: 0, stdout: /\d+ expectations met\.\n$/ });

  const { status, stdout } = await replay(t, ['--expect', golden], []);
  t.equal(status, 1);
  t.match(stdout, /ManifestWork east\/east-klusterlet-addon-policyctrl is missing \(.*expected\.yaml:\d+\)/);
  t.match(stdout, new RegExp(`ManagedCluster east differs[^]*- +${GRC}: "true"`));
});

const cases = [
  { name: 'a label', expected: east({}, { labels: { [GRC]: 'true' } }) },
  { name: 'a wrong label', expected: east({}, { labels: { [GRC]: 'no' } }), unmet: /- .*: "no"\n +\+ .*: "true"/ },
  { name: 'a field that must be absent', expected: east({ spec: { taints: null } }) },
  { name: 'one that is not', expected: east({}, { labels: { [GRC]: null } }), unmet: /\+ .*: "true"/ },
  { name: 'one condition among several', expected: reporting({ type: AVAILABLE, status: 'True' }) },
  {
    name: 'a condition with another status',
    expected: reporting({ type: ACCEPTED, status: 'False' }),
    unmet: /type: HubAcceptedManagedCluster\n +- +status: "False"\n +\+ +status: "True"/,
  },
  { name: 'an item that must be absent', expected: reporting(absent({ type: 'Deleting' })) },
  { name: 'one that is there', expected: reporting(absent({ type: ACCEPTED })), unmet: /differs/ },
  { name: 'an empty list, meant in full', expected: east({}, { finalizers: [] }), unmet: /resource-cleanup/ },
  { name: 'an object that must be absent', expected: absent(objectOf(Namespace, { name: 'west' })) },
  { name: 'one that exists', expected: absent(east()), unmet: /should be absent, and is there/ },
];
for (const { name, expected, unmet } of cases) {
  t.test(`expecting ${name}`, async (t) => {
    const { status, stdout } = await replay(t, ['--expect', linesOf(t, expected)]);
    t.equal(status, unmet ? 1 : 0);
    t.match(stdout, unmet ?? /1 expectation met/);
  });
}

t.test('every --expect counts', async (t) => {
  const files = [absent(east()), east()].flatMap((expected) => ['--expect', linesOf(t, expected)]);
  t.match(await replay(t, files), { status: 1, stdout: '1 of 2 expectations not met' });
});

// Each of these would otherwise pass for ever.
const vacuous = [
  { content: '# nothing yet\n', want: 'expects nothing' },
  { content: absent({ ...east(), apiVersion: 'v1' }), want: `the apiVersion of ManagedCluster is` },
  { content: absent(east({}, { namespace: 'east' })), want: 'has no namespace' },
  { content: east({ spec: { $absent: true } }), want: 'For a field, give null' },
  { content: east({ spec: { taint: [absent({ key: 'a' })] } }), want: 'Did you mean spec.taints?' },
  { content: reporting(absent({ tpye: ACCEPTED })), want: 'Did you mean status.conditions[0].type?' },
  { content: absent({ ...east(), apiVersion: 'v1', kind: 'Namespce' }), want: 'Did you mean Namespace of v1?' },
];
for (const { content, want } of vacuous) {
  t.test(`an expectation is refused: ${want}`, async (t) => {
    t.match(await replay(t, ['--expect', scratchFile(t, 'expected.yaml', content)]), { status: 2, stderr: want });
  });
}
