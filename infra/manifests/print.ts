import { printable } from '../../eventing/support/text.js';
import type { Setup } from '../settings/settings.js';
import { adviceOn } from './advice.js';
import { baseOf, kustomization, toDocuments, writeFiles } from './kustomize.js';
import { type ManifestOptions, objectsIn, renderManifests } from './render.js';

/** `hubfn manifests`: YAML on standard output or a kustomize folder, and advice on standard error. */
export function printManifests(setup: Setup, options: ManifestOptions & { readonly out?: string }): void {
  const manifests = renderManifests(setup, options);
  const objects = objectsIn(manifests);
  const say = (line: string) => process.stderr.write(`${printable(line)}\n`);

  if (options.out === undefined) {
    process.stdout.write(toDocuments(objects));
  } else {
    const { infra, eventing } = manifests;
    const root = kustomization('.', ['infra', 'eventing']);
    writeFiles(options.out, { ...root, ...baseOf('infra', infra), ...baseOf('eventing', eventing) });
    say(`Wrote ${objects.length} objects. Apply them with: kubectl apply -k ${options.out}`);
  }
  adviceOn(objects, setup.functions, options).forEach(say);
}
