import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { ENTRY_POINTS } from '../project/package.js';
import { BUNDLE_OPTIONS, ROOT } from './options.js';

/** Builds dist/lib: the entry points, and the host that `hubfn build` puts around a function. zod is the project's. */
export function buildLibrary(): Promise<unknown> {
  // A project's bundler can leave out a whole file, but not a built-in function that shares one with a kind.
  const apart = [...readFileSync(join(ROOT, 'functions/ocm.ts'), 'utf8').matchAll(/from '\.\/(.*)\.js'/g)];
  return build({
    ...BUNDLE_OPTIONS,
    entryPoints: [
      ...ENTRY_POINTS.map(({ name, source }) => ({ in: source, out: name })),
      { in: 'infra/bundle/own-main.ts', out: 'host' },
      ...apart.map(([, path = '']) => ({ in: `functions/${path}.ts`, out: `part-${path.replace(/\W/g, '-')}` })),
    ],
    outdir: 'dist/lib',
    splitting: true,
    minify: false,
    external: ['zod'],
  });
}
