// Follows docs/tutorial.md in a new project, and runs the worked examples there, against the built package.
import { spawnSync } from 'node:child_process';
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { ROOT } from './support/processes.js';
import { startedProject } from './support/project.js';

const project = await startedProject(t);
const read = (...path) => readFileSync(join(ROOT, ...path), 'utf8');

function passes(t, file) {
  const options = { cwd: project.path, env: { PATH: process.env.PATH }, encoding: 'utf8' };
  const { status, stdout, stderr } = spawnSync(
    process.execPath,
    ['--import', 'tsx', '--test-reporter', 'tap', file],
    options,
  );
  t.match({ status, stdout, stderr }, { status: 0, stdout: /^# pass [1-9]/m }, file);
}

t.test('the tutorial', async (t) => {
  for (const [, language, body] of read('docs/tutorial.md').matchAll(/^```(\w+)\n([^]*?)^```$/gm)) {
    const [, file] = /^(?:\/\/|#) (\S+\.(?:ts|yaml))\n/.exec(body) ?? [];
    if (file) project.write({ [file]: body });
    if (file?.endsWith('.test.ts')) passes(t, file);
    if (language !== 'console') continue;

    const [command, ...shown] = body.trimEnd().split('\n');
    const { stdout, stderr } = await project.hubfn(...command.replace('$ npx hubfn ', '').split(' '));
    t.strictSame((stderr + stdout).trimEnd().split('\n'), shown, command);
  }
});

t.test('a new function comes with a test that passes', async (t) => {
  await project.hubfn('new', 'another');
  passes(t, 'test/another.test.ts');
});

const EXAMPLES = [
  ['starter', 'functions/team-label.ts', 'test/team-label.test.ts'],
  ['cluster-secret', 'cluster-secret.ts', 'cluster-secret.test.ts'],
  ['inventory', 'inventory.ts', 'inventory.test.ts'],
];
for (const [folder, source, test] of EXAMPLES) {
  t.test(`the example ${source}`, async (t) => {
    cpSync(join(ROOT, 'examples', folder), join(project.path, folder), { recursive: true });
    passes(t, join(folder, test));
    t.ok(read('examples', folder, source).trimEnd().split('\n').length < 50, 'is under 50 lines');
  });
}
