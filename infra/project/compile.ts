import { mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { BuildFailure, BuildOptions, BuildResult, Message, Plugin } from 'esbuild';
import { located } from '../../eventing/mistakes/guard.js';
import { UsageError } from '../../eventing/support/errors.js';
import { catchRunaways } from './runaways.js';

/** What every bundle has in common, hubfn's and a project's. The CommonJS packages inside one need a `require`. */
export const FOR_NODE = {
  bundle: true,
  platform: 'node',
  format: 'esm',
  target: 'node20',
  banner: {
    js: "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);",
  },
} as const satisfies BuildOptions;

const OWN_MODULES: Partial<Record<string, () => Promise<object>>> = {
  hubfn: () => import('../../eventing/api/index.js'),
  'hubfn/kinds': () => import('../../eventing/api/kinds.js'),
  'hubfn/ocm': () => import('../../functions/ocm.js'),
};

/** Gives a project's code this program's own modules, so that nothing is loaded twice and no two versions meet. */
const ownModules: Plugin = {
  name: 'own-modules',
  setup(bundler) {
    bundler.onResolve({ filter: /^hubfn(\/|$)/ }, ({ path }) => {
      if (OWN_MODULES[path]) return { path, namespace: 'package' };
      return {
        errors: [{ text: `A function cannot import ${path}. Choose from ${Object.keys(OWN_MODULES).join(', ')}` }],
      };
    });
    bundler.onLoad({ filter: /./, namespace: 'package' }, async ({ path }) => {
      const exported = (await OWN_MODULES[path]?.()) ?? {};
      Reflect.set(globalThis, Symbol.for(path), exported);
      return { contents: `export const { ${Object.keys(exported).join()} } = globalThis[Symbol.for('${path}')];` };
    });
  },
};

/** How to compile a project for `evaluate`. Its source map holds for any folder directly inside the temporary one. */
export function forEvaluation(): BuildOptions & { write: false } {
  const outfile = join(realpathSync(tmpdir()), 'hubfn', 'project.mjs');
  return {
    ...FOR_NODE,
    outfile,
    write: false,
    sourcemap: 'inline',
    sourcesContent: false,
    logLevel: 'silent',
    plugins: [ownModules],
  };
}

/** Runs esbuild. What it finds wrong is a UsageError at the project's file and line. */
export async function compile(options: BuildOptions): Promise<BuildResult> {
  const { build } = await import('esbuild');
  return build(options).catch((error: unknown) => {
    const { errors } = error as Partial<BuildFailure>;
    throw errors ? compileError(errors) : error;
  });
}

export function compileError(errors: readonly Message[]): Error {
  const lines = errors.map(({ location, text, notes }) => {
    const missingPackage = /^Could not resolve "[^.]/.test(text);
    const advice = missingPackage
      ? 'Install it with npm.'
      : notes.find((note) => note.text.startsWith('Did you'))?.text;
    return `${location ? `${location.file}:${location.line}: ` : ''}${text.replaceAll('"package:', '"')}. ${advice ?? ''}`.trim();
  });
  return new UsageError(lines.join('\n'));
}

/** Runs compiled code, and returns what it exports. Stack traces then name the project's own files. */
export async function evaluate({ outputFiles: [output] = [] }: BuildResult): Promise<Record<string, unknown>> {
  const folder = mkdtempSync(join(realpathSync(tmpdir()), 'hubfn-'));
  const file = join(folder, basename(output?.path ?? ''));
  process.setSourceMapsEnabled(true);
  catchRunaways();
  try {
    writeFileSync(file, output?.contents ?? '');
    return (await import(pathToFileURL(file).href)) as Record<string, unknown>;
  } catch (cause) {
    throw new UsageError(located(cause).message, { cause });
  } finally {
    rmSync(folder, { recursive: true });
  }
}
