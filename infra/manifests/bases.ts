import { join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { format, resolveConfig } from 'prettier';
import { FUNCTIONS } from '../../functions/index.js';
import { DEFAULT_NAMESPACE, loadSetup } from '../settings/settings.js';
import { baseOf, type Files, kustomization } from './kustomize.js';
import { renderManifests } from './render.js';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const BASES = { infra: 'infra/manifests/base', eventing: 'eventing/knative/base' } as const;

/** The default output as it is committed: two bases, and `infra/kustomization.yaml`, which joins them. */
export async function committedBases(): Promise<Files> {
  const options = { image: 'hubfn', namespace: DEFAULT_NAMESPACE, source: 'apiserver' } as const;
  const { infra, eventing } = renderManifests(await loadSetup(FUNCTIONS, {}), options);
  const both = Object.values(BASES).map((base) => relative('infra', base));
  const files = { ...kustomization('infra', both), ...baseOf(BASES.infra, infra), ...baseOf(BASES.eventing, eventing) };

  const formatted = Object.entries(files).map(async ([name, text]) => {
    const style = await resolveConfig(join(ROOT, name));
    return [name, await format(text, { ...style, parser: 'yaml' })] as const;
  });
  return Object.fromEntries(await Promise.all(formatted));
}
