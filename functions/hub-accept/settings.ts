import * as z from 'zod';
import { type Context, defineKind, type Kind } from 'hubfn';
import { isDnsSubdomain, isLabelKey, isLabelValue } from 'hubfn/kinds';
import { ManagedClusterAddOn } from '../_ocm/addon.js';
import { CLUSTER_NAME_LABEL, SYSTEM_NAMES } from '../_ocm/cluster.js';
import { ManifestWork } from '../_ocm/work.js';

const KNOWN: readonly Kind[] = [ManagedClusterAddOn, ManifestWork];
const RESOURCE = /^([^/]*)\/(v\d[a-z\d]*)\/([a-z][a-z\d]*)(?:\/([A-Z][A-Za-z\d]*))?$/;

/** The kind in `group/version/resource/Kind`. Nothing is asked of discovery, so only a known one may be left out. */
function kindIn(text: string): Kind | undefined {
  const [, group, version = '', plural = '', named] = RESOURCE.exec(text) ?? [];
  if (group === undefined || (group !== '' && !isDnsSubdomain(group))) return undefined;
  const apiVersion = group ? `${group}/${version}` : version;
  const known = KNOWN.find((kind) => kind.plural === plural && kind.apiVersion.startsWith(`${group}/`));
  if (known?.apiVersion === apiVersion) return known;
  const kind = known?.kind ?? named;
  return kind === undefined ? undefined : defineKind({ apiVersion, kind, plural, namespaced: true });
}

export const settings = z.strictObject({
  autoAccept: z.boolean().default(false).describe('Accept each new cluster once. A later denial stands.'),
  escalate: z
    .boolean()
    .default(false)
    .describe('Give its account the bind and escalate verbs. Joins cost a large hub less, but it can grant any right.'),
  labels: z
    .record(z.string(), z.string().refine(isLabelValue, "must be a label's value"))
    .superRefine((labels, context) => {
      for (const key of Object.keys(labels).filter((key) => !isLabelKey(key) || key === CLUSTER_NAME_LABEL)) {
        context.addIssue({
          code: 'custom',
          path: [key],
          message: `must be a label's key, and not ${CLUSTER_NAME_LABEL}`,
        });
      }
    })
    .default({})
    .describe("Labels for each cluster's namespace, roles and bindings, as OCM's --labels."),
  cleanupResources: z
    .array(z.string().refine(kindIn, 'must be group/version/resource/Kind, such as apps/v1/deployments/Deployment'))
    .default(KNOWN.map(({ apiVersion, plural }) => `${apiVersion}/${plural}`))
    .describe("What a detach deletes from the cluster's namespace, in order, as OCM's --gc-resource-list."),
  reservedNames: z
    .array(z.string().regex(/^[a-z0-9-]+\*?$/, 'must be the name of a namespace, or the start of one and then *'))
    .default([...SYSTEM_NAMES])
    .describe('Names that no new cluster may have, since its agent would get rights in that namespace.'),
});
export type Settings = z.infer<typeof settings>;
export type AcceptContext = Context<Settings>;

const cleanupKinds = new WeakMap<Settings, Kind[]>();

/** The kinds that `cleanupResources` names. Each is built once, since a kind compiles a schema. */
export function kindsToClear(settings: Settings): Kind[] {
  const kinds = cleanupKinds.get(settings) ?? settings.cleanupResources.flatMap((text) => kindIn(text) ?? []);
  cleanupKinds.set(settings, kinds);
  return kinds;
}
