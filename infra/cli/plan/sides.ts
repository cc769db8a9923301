import { existsSync } from 'node:fs';
import type { Kind, KubeObject } from '../../../eventing/kube/types.js';
import type { Input } from '../../../eventing/replay/input/types.js';
import { UsageError } from '../../../eventing/support/errors.js';
import { type Output, printWarning, readFiles } from '../files.js';
import { withRevision } from './revision.js';

/** The manifests before and after a change. */
export interface Sides {
  readonly base: readonly KubeObject[];
  readonly head: readonly KubeObject[];
}

/** Each of `base` is a file, a folder or `-`. One that is none of these is a git revision of `paths`. */
export async function readSides(
  base: readonly string[],
  paths: readonly string[],
  kinds: readonly Kind[],
  stderr: Output,
): Promise<Sides> {
  const read = async (files: readonly string[], output = stderr) => manifestsIn(await readFiles(files, kinds, output));
  const [revision = '-', ...more] = base;
  const isRevision = more.length === 0 && revision !== '-' && !existsSync(revision);
  const sides = !isRevision
    ? { base: await read(base), head: await read(paths) }
    : await withRevision(revision, paths, async ({ paths: old, renamed }) => ({
        base: await read(
          old.filter((path) => path !== undefined),
          { isTTY: stderr.isTTY, write: (text) => stderr.write(renamed(text)) },
        ).catch((error: unknown) => {
          throw error instanceof UsageError ? new UsageError(renamed(error.message)) : error;
        }),
        // A path that the change has deleted is not a misspelt one.
        head: await read(paths.filter((path, i) => old[i] === undefined || existsSync(path))),
      }));

  if (sides.head.length === 0) printWarning(stderr, 'the new side holds no object, so all of the old side is deleted.');
  return sides;
}

function manifestsIn(inputs: readonly Input[]): KubeObject[] {
  return inputs.map((input) => {
    if (input.type === 'manifest') return input.object;
    const { file, line } = input.origin;
    throw new UsageError(`${file}:${line}: --base compares manifests, and this is an event or a recording.`);
  });
}
