import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { hubfn, ROOT } from './processes.js';

export const GIT_URL = 'git+https://example.com/hubfn.git';

/** A folder outside the checkout, with these files in it, for the length of the test. */
export function folderWith(t, files = {}) {
  const path = mkdtempSync(join(realpathSync(tmpdir()), 'hubfn-test-'));
  t.teardown(() => rmSync(path, { recursive: true, force: true }));
  const write = (more) => {
    for (const [name, text] of Object.entries(more)) {
      mkdirSync(dirname(join(path, name)), { recursive: true });
      writeFileSync(join(path, name), text);
    }
  };
  write(files);
  return { path, write, hubfn: (...args) => hubfn(args, { cwd: path }) };
}

/** What `hubfn init` and `npm install` leave, with this checkout in place of the download. */
export async function startedProject(t) {
  const project = folderWith(t);
  const { status, stderr } = await project.hubfn('init', '.', '--from', GIT_URL);
  if (status !== 0) throw new Error(stderr);
  mkdirSync(join(project.path, 'node_modules'));
  symlinkSync(ROOT, join(project.path, 'node_modules/hubfn'));
  for (const name of ['zod', 'tsx'])
    symlinkSync(join(ROOT, 'node_modules', name), join(project.path, 'node_modules', name));
  return project;
}

/** A config that lists the default export of each of these files, and these built-in functions. */
export function configOf(files, builtIn = []) {
  return [
    "import { defineConfig } from 'hubfn';",
    "import * as ocm from 'hubfn/ocm';",
    ...files.map((file, i) => `import f${i} from './${file}';`),
    `export default defineConfig({ functions: [${[...files.map((_, i) => `f${i}`), ...builtIn.map((name) => `ocm.${name}`)]}] });`,
  ].join('\n');
}
