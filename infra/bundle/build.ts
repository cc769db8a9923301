// Builds dist/hubfn.js, the CLI; one self-contained dist/<function>.mjs per function; and dist/lib, for projects.
import { chmod, mkdir, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { build } from 'esbuild';
import { FUNCTIONS } from '../../functions/index.js';
import { FOR_NODE } from '../project/compile.js';
import { buildLibrary } from './library.js';
import { BUNDLE_OPTIONS, ROOT } from './options.js';

const names = FUNCTIONS.map(({ name }) => name);

function buildFunction(name: string): Promise<unknown> {
  const contents = `
    import definition from './functions/${name}/index.ts';
    import { serveAlone } from './infra/bundle/function-main.ts';
    await serveAlone(definition, ${JSON.stringify(names)});`;
  return build({ ...BUNDLE_OPTIONS, stdin: { contents, resolveDir: ROOT }, outfile: `dist/${name}.mjs` });
}

async function buildCli(): Promise<void> {
  const banner = { js: `#!/usr/bin/env node\n${FOR_NODE.banner.js}` };
  await build({ ...BUNDLE_OPTIONS, banner, entryPoints: ['infra/cli/main.ts'], outfile: 'dist/hubfn.js' });
  await chmod(join(ROOT, 'dist/hubfn.js'), 0o755);
}

// The types take far longer to build, and so are left to `npm run prepare`.
await mkdir(join(ROOT, 'dist'), { recursive: true });
for (const entry of await readdir(join(ROOT, 'dist'))) {
  if (entry !== 'types') await rm(join(ROOT, 'dist', entry), { recursive: true });
}
await Promise.all([buildCli(), buildLibrary(), ...names.map(buildFunction)]);
