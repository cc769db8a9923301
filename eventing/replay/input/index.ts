import { isDeepStrictEqual } from 'node:util';
import { describe, objectId } from '../../kube/objects.js';
import type { KubeObject } from '../../kube/types.js';
import { UsageError } from '../../support/errors.js';
import type { Conventions } from './conventions.js';
import { decode } from './disk.js';
import { FileReader, NO_INPUT } from './file-reader.js';
import { filesAt } from './files.js';
import { unpacked } from './gzip.js';
import { ObjectReader } from './objects.js';
import { collect, isStreamed, openRecording } from './recordings.js';
import { isSideFile } from './side-files.js';
import type { Input, Inputs, ReadOptions } from './types.js';
import { Warnings } from './warnings.js';

export type { Conventions } from './conventions.js';
export type { Input, Inputs, Origin, ReadOptions } from './types.js';

/**
 * Reads files, folders and `-` for standard input, in order. Throws a UsageError that names the file and line.
 * An input's `origin.line` is worked out when it is first read, so leave it alone unless it is to be shown.
 */
export async function readInputs(paths: readonly string[], options: ReadOptions & Conventions): Promise<Inputs> {
  const inputs: Input[] = [];
  const warnings = new Warnings();
  const objects = new ObjectReader(options, warnings);
  const rendered: Rendered = new Map();

  for await (const file of filesAt(paths, warnings)) {
    if (await isStreamed(file)) {
      inputs.push(
        await openRecording(
          file,
          options,
          warnings,
          inputs.findLast((input) => input.type === 'recording'),
        ),
      );
      continue;
    }
    const { name, mayBeOther, kustomization } = file;
    const source = decode(name, await unpacked(file));
    const start = inputs.length;
    try {
      new FileReader(inputs, objects, warnings).read(source);
    } catch (error) {
      const passes = error instanceof UsageError && mayBeOther && inputs.length === start;
      if (!passes || !isSideFile(source, options.kinds)) throw error;
      warnings.add({ file: name, line: 1 }, NO_INPUT);
    }
    if (kustomization !== undefined) warnOfRivals(inputs.slice(start), kustomization, rendered, warnings);
  }
  const { recordings } = options;
  const wanted = recordings === 'streamed' ? inputs : await collect(inputs, { final: recordings === 'final' });
  return { inputs: wanted, warnings: warnings.list() };
}

type Rendered = Map<string, { readonly kustomization: string; readonly object: KubeObject }>;

// Overlays for several hubs, side by side in the folder that was given.
function warnOfRivals(inputs: readonly Input[], kustomization: string, rendered: Rendered, warnings: Warnings): void {
  for (const { object, origin } of inputs.filter((input) => input.type === 'manifest')) {
    const id = objectId(object, object.metadata);
    const earlier = rendered.get(id);
    rendered.set(id, { kustomization, object });
    if (!earlier || isDeepStrictEqual(earlier.object, object)) continue;
    const advice = 'The later one counts. Name only the folders that this hub applies.';
    warnings.add(origin, `${describe(object)} also comes from ${earlier.kustomization}. ${advice}`, 'rivals');
  }
}
