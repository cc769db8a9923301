import * as z from 'zod';
import { describe, TerminalError } from 'hubfn';
import type { ManagedCluster } from '../_ocm/cluster.js';
import { inRegistry } from '../_ocm/images.js';
import { parseJson } from '../_ocm/json.js';

const REGISTRIES = 'open-cluster-management.io/image-registries';

const path = z
  .string()
  .nullish()
  .transform((text) => text?.replace(/\/$/, '') ?? '');
const entry = z.object({ source: path, mirror: path });
const annotationShape = z.object({ registries: z.array(entry).nullish() });

// What may follow a source: more of the path, a digest, or a tag. A colon with a slash after it starts a port.
const BOUNDARY = /^($|[/@]|:[^/]*$)/;

/** How to rewrite an image for this cluster. Undefined if it asks for no mirrors. */
export function mirrorOf(cluster: ManagedCluster): ((image: string) => string) | undefined {
  const text = cluster.metadata.annotations?.[REGISTRIES];
  if (text === undefined) return undefined;
  const annotation = parseJson(text, annotationShape);
  if (!annotation) {
    throw new TerminalError(
      `${describe(cluster)}: annotation ${REGISTRIES} cannot be read. ` +
        'Set it to JSON such as {"registries":[{"source":"a.example/acm","mirror":"b.example/acm"}]}, or remove it.',
    );
  }
  const entries = annotation.registries ?? [];
  return (image) => entries.map((each) => rewrite(image, each)).findLast((result) => result !== image) ?? image;
}

function rewrite(image: string, { source, mirror }: z.infer<typeof entry>): string {
  if (!source) return inRegistry(mirror, image);
  const rest = image.slice(source.length);
  return image.startsWith(source) && BOUNDARY.test(rest) ? mirror + rest : image;
}
