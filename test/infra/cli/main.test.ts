import { existsSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { FUNCTIONS } from '../../../functions/index.js';
import { hubfn, ROOT } from '../../support/processes.js';

t.test('functions describes every function from its declaration', async (t) => {
  const { status, stdout } = await hubfn(['functions']);
  t.equal(status, 0);
  for (const { name, summary } of FUNCTIONS)
    t.match(stdout, new RegExp(`^${name}( \\(default\\))?: ${summary.slice(0, 10)}`, 'm'));
  t.match(stdout, 'Lease managed-cluster-lease: create');
  t.match(stdout, 'autoAccept (default false): Accept each new cluster once.');
});

t.test('each function has a folder of its name, with a README and an example', async (t) => {
  const lacking = FUNCTIONS.flatMap(({ name }) => [`functions/${name}/README.md`, `examples/${name}`]);
  t.strictSame(
    lacking.filter((path) => !existsSync(join(ROOT, path))),
    [],
  );
});

const misuses = [
  { args: [], want: 'Usage: hubfn' },
  { args: ['serv'], want: 'Did you mean serve?' },
  { args: ['dev', '--only', 'hub-acept'], want: 'Did you mean hub-accept?' },
  { args: ['--only', 'addon-render,addon-enable', 'dev'], want: 'Choose one of them.' },
  { args: ['dev', '--only', ','], want: 'Name at least one function.' },
  { args: ['dev', '--sweep-seconds', 'soon'], want: 'Give seconds' },
  { args: ['dev'], want: 'Name one with --kubeconfig or KUBECONFIG.' },
  { args: ['dev', '--config', 'a.yaml', '--config', 'b.yaml'], want: 'only once' },
  { args: ['serve', '--port', '99999'], want: 'from 0 to 65535' },
  { args: ['dev', '--only', '\u001b[2Jx'], want: 'no function \\u001b[2Jx' },
];
for (const { args, want } of misuses) {
  t.test(`exits 2 with advice for: hubfn ${JSON.stringify(args)}`, async (t) => {
    const { status, stdout, stderr } = await hubfn(args);
    t.strictSame([status, stdout], [2, '']);
    t.match(stderr, want);
    t.notMatch(stderr, /^\s+at /m, 'no stack trace');
  });
}
