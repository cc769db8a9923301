import { existsSync } from 'node:fs';
import type { Kind, KubeObject } from '../../../eventing/kube/types.js';
import { readInputs } from '../../../eventing/replay/input/index.js';
import { UsageError } from '../../../eventing/support/errors.js';
import { OCM_CONVENTIONS } from '../../../functions/_ocm/conventions.js';
import { withRevision } from './revision.js';

/** The manifests before and after a change. */
export interface Sides {
  readonly base: readonly KubeObject[];
  readonly head: readonly KubeObject[];
  readonly warnings: readonly string[];
}

interface Side {
  readonly objects: readonly KubeObject[];
  readonly warnings: readonly string[];
}

const PLACE = /^.*?:\d+: /;

/** Each of `base` is a file, a folder or `-`. One that is none of these is a git revision of `paths`. */
export async function readSides(
  base: readonly string[],
  paths: readonly string[],
  kinds: readonly Kind[],
): Promise<Sides> {
  const [revision = '-', ...more] = base;
  if (more.length > 0 || revision === '-' || existsSync(revision)) {
    return sidesOf(await readSide(base, kinds), await readSide(paths, kinds));
  }
  return withRevision(revision, paths, async ({ paths: then, renamed }) => {
    const old = await readSide(
      then.filter((path) => path !== undefined),
      kinds,
    ).catch((error: unknown) => {
      throw error instanceof UsageError ? new UsageError(renamed(error.message)) : error;
    });
    // A path that the change has deleted is not a misspelt one.
    const left = paths.filter((path, i) => then[i] === undefined || existsSync(path));
    return sidesOf({ ...old, warnings: old.warnings.map(renamed) }, await readSide(left, kinds));
  });
}

async function readSide(paths: readonly string[], kinds: readonly Kind[]): Promise<Side> {
  const { inputs, warnings } = await readInputs(paths, { kinds, ...OCM_CONVENTIONS });
  const objects = inputs.map((input) => {
    if (input.type === 'manifest') return input.object;
    const { file, line } = input.origin;
    throw new UsageError(`${file}:${line}: --base compares manifests, and this is an event or a recording.`);
  });
  return { objects, warnings };
}

function sidesOf(base: Side, head: Side): Sides {
  // Most of what is true of one side's files is true of the other's, and is said once.
  const said = new Set(head.warnings.map((warning) => warning.replace(PLACE, '')));
  const warnings = [...base.warnings.filter((warning) => !said.has(warning.replace(PLACE, ''))), ...head.warnings];
  if (head.objects.length === 0) warnings.push('the new side holds no object, so all of the old side is deleted.');
  return { base: base.objects, head: head.objects, warnings };
}
