import { type Fields, isRecord } from './json.js';

/** Where OCM's objects can repeat what is in a Secret. Whatever hubfn prints or records is redacted by these too. */
export const OCM_SECRETS = [
  // A ManifestWork's status can report fields of the Secrets that it applied.
  {
    field: 'statusFeedback',
    appliesTo: ({ resourceMeta }: Fields): boolean => isRecord(resourceMeta) && resourceMeta.kind === 'Secret',
    hides: ['string', 'jsonRaw'],
  },
] as const;
