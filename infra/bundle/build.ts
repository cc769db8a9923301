// Builds dist/hubfn.js, the CLI, and one self-contained dist/<function>.mjs per function.
import { rm } from 'node:fs/promises';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { build, type BuildOptions, type Plugin } from 'esbuild';
import { FUNCTIONS } from '../../functions/index.js';

const root = fileURLToPath(new URL('../..', import.meta.url));
const names = FUNCTIONS.map(({ name }) => name);

/** A module named `embedded.ts` reads files from its folder. The bundle gets what it read instead. */
const embedFiles: Plugin = {
  name: 'embed-files',
  setup(bundler) {
    bundler.onLoad({ filter: /[\\/]embedded\.ts$/ }, async ({ path }) => {
      const exported = (await import(pathToFileURL(path).href)) as Record<string, unknown>;
      const lines = Object.entries(exported).map(([name, value]) => `export const ${name} = ${JSON.stringify(value)};`);
      return { contents: lines.join('\n') };
    });
  },
};

/** KubeConfig imports client-node's whole generated API, for one method that hubfn never calls. */
const dropGeneratedApi: Plugin = {
  name: 'drop-generated-api',
  setup(bundler) {
    bundler.onLoad({ filter: /client-node[\\/]dist[\\/]gen[\\/]index\.js$/ }, () => ({
      contents: 'export const createConfiguration = undefined, ServerConfiguration = undefined;',
    }));
  },
};

// The CommonJS packages inside an ES module bundle need a `require`.
const REQUIRE =
  "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);";

const common: BuildOptions = {
  absWorkingDir: root,
  bundle: true,
  platform: 'node',
  format: 'esm',
  target: 'node20',
  minify: true,
  logLevel: 'warning',
  plugins: [embedFiles, dropGeneratedApi],
  banner: { js: REQUIRE },
};

function functionEntry(name: string): string {
  return `
    import definition from './functions/${name}/index.ts';
    import { serveAlone } from './infra/bundle/function-main.ts';
    await serveAlone(definition, ${JSON.stringify(names)});`;
}

await rm(`${root}/dist`, { recursive: true, force: true });
await Promise.all([
  build({
    ...common,
    entryPoints: ['infra/cli/main.ts'],
    outfile: 'dist/hubfn.js',
    banner: { js: `#!/usr/bin/env node\n${REQUIRE}` },
  }),
  ...names.map((name) =>
    build({ ...common, stdin: { contents: functionEntry(name), resolveDir: root }, outfile: `dist/${name}.mjs` }),
  ),
]);
