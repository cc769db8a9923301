import { fileURLToPath } from 'node:url';
import type { BuildOptions } from 'esbuild';
import { embedFiles, requireBuiltIns, trimDependencies } from './plugins.js';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));

/** The CommonJS packages inside an ES module bundle need a `require`. */
export const BANNER =
  "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);";

export const BUNDLE_OPTIONS: BuildOptions = {
  absWorkingDir: ROOT,
  bundle: true,
  platform: 'node',
  format: 'esm',
  target: 'node20',
  minify: true,
  logLevel: 'warning',
  plugins: [embedFiles, requireBuiltIns, trimDependencies],
  banner: { js: BANNER },
};
