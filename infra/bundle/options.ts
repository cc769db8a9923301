import { fileURLToPath } from 'node:url';
import type { BuildOptions } from 'esbuild';
import { FOR_NODE } from '../project/compile.js';
import { embedFiles, requireBuiltIns, trimDependencies } from './plugins.js';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));

export const BUNDLE_OPTIONS: BuildOptions = {
  ...FOR_NODE,
  absWorkingDir: ROOT,
  // A native program, which only a project needs.
  external: ['esbuild'],
  minify: true,
  logLevel: 'warning',
  plugins: [embedFiles, requireBuiltIns, trimDependencies],
};
