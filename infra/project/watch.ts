import { resolve as absolute } from 'node:path';
import type { Plugin } from 'esbuild';
import { asError } from '../../eventing/support/errors.js';
import type { Catalogue } from '../settings/choice.js';
import { compileError, evaluate, forEvaluation } from './compile.js';
import { catalogueOf } from './load.js';

export interface WatchOptions {
  /** Files that count as part of the project, though it does not import them. */
  readonly alsoWatch: readonly string[];
  /** Called at the start and after each save, one call at a time. */
  readonly onLoad: (catalogue: Catalogue) => Promise<void>;
  /** A later version could not be loaded, or `onLoad` threw. A fault in the first is thrown instead. */
  readonly onError: (error: Error) => void;
}

/** Loads a project anew whenever a file of it changes. Resolves with the way to stop. */
export async function watchProject(
  file: string,
  { alsoWatch, onLoad, onError }: WatchOptions,
): Promise<() => Promise<void>> {
  let firstLoad: ((fault?: Error) => void) | undefined;
  const firstFault = new Promise<Error | undefined>((resolve) => (firstLoad = resolve));

  const reloading: Plugin = {
    name: 'reload',
    setup(bundler) {
      const watchFiles = alsoWatch.map((path) => absolute(path));
      bundler.onLoad({ filter: /hubfn\.config\./ }, () => ({ watchFiles }));
      bundler.onEnd(async (result) => {
        try {
          if (result.errors.length > 0) throw compileError(result.errors);
          await onLoad(catalogueOf(file, (await evaluate(result)).default));
          firstLoad?.();
        } catch (error) {
          (firstLoad ?? onError)(asError(error));
        }
        firstLoad = undefined;
      });
    },
  };
  // Not at the top, where it would keep the CLI from starting in an image, which has no node_modules.
  const { context } = await import('esbuild');
  const options = forEvaluation();
  const watcher = await context({ ...options, entryPoints: [file], plugins: [...(options.plugins ?? []), reloading] });
  await watcher.watch();
  const fault = await firstFault;
  if (!fault) return () => watcher.dispose();
  await watcher.dispose();
  throw fault;
}
