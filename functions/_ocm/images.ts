import { distance } from 'fastest-levenshtein';
import type SemVer from 'semver/classes/semver.js';
import parseVersion from 'semver/functions/parse.js';
import * as z from 'zod';
import { type AccessSpec, describe, type Reader, type WatchSpec } from 'hubfn';
import { ConfigMap, isDnsLabel } from 'hubfn/kinds';

const IMAGE_MANIFESTS = { matchLabels: { 'ocm-configmap-type': 'image-manifest' } };
const VERSION_LABEL = 'ocm-release-version';

export const namespaceName = z.string().refine(isDnsLabel, 'must be the name of a namespace');

const HOST = String.raw`(?:[a-z\d][a-z\d.-]*|\[[a-f\d:]+\])(?::\d+)?`;
const PATH = String.raw`(?:/[a-z\d][a-z\d._-]*)*`;
const REGISTRY = new RegExp(`^${HOST}${PATH}/?$`);
const IMAGE = new RegExp(String.raw`^(?:${HOST}|[a-z\d][a-z\d._-]*)${PATH}(?::\w[\w.-]*)?(?:@[a-z\d]+:[a-f\d]+)?$`);

// A placeholder that nobody filled in would go out to every cluster, and fail there.
export const registryAddress = z
  .string()
  .regex(REGISTRY, 'must be a registry such as registry.example:5000/acm, with no scheme or placeholder');
const image = z
  .string()
  .regex(IMAGE, 'must be an image such as registry.example/acm/search:2.4, with no scheme or placeholder');

/** Every key that addon-render or addon-enable asks for. */
const IMAGE_KEYS = [
  'cert_policy_controller',
  'config_policy_controller',
  'governance_policy_framework_addon',
  'governance_policy_spec_sync',
  'governance_policy_status_sync',
  'governance_policy_template_sync',
  'iam_policy_controller',
  'klusterlet_addon_operator',
  'kube_rbac_proxy',
  'multicloud_manager',
  'multicluster_operators_subscription',
  'search_collector',
] as const;
export type ImageKey = (typeof IMAGE_KEYS)[number];

const isImageKey = (key: string) => (IMAGE_KEYS as readonly string[]).includes(key);
const lettersOf = (key: string) => key.toLowerCase().replace(/[^a-z]/g, '');

// Other keys are let through, since a whole image manifest may have been pasted in.
function refuseSlips(images: Record<string, string>, context: z.RefinementCtx): void {
  for (const key of Object.keys(images).filter((key) => !isImageKey(key))) {
    const meant = IMAGE_KEYS.find((known) => !(known in images) && distance(lettersOf(key), lettersOf(known)) <= 2);
    if (meant) context.addIssue({ code: 'custom', path: [key], message: `is no image key. Did you mean ${meant}?` });
  }
}

export const imageSettings = {
  images: z
    .record(z.string(), image)
    .superRefine(refuseSlips)
    .default({})
    .describe('Images by key, such as search_collector. A key that is not here comes from the image manifest.'),
  hubVersion: z
    .string()
    .refine((text) => parseVersion(text) !== null, 'must be a version such as 2.4.9')
    .optional()
    .describe('Picks the image manifest by its ocm-release-version label. Unset, the highest is taken.'),
  imageManifestNamespace: namespaceName
    .optional()
    .describe('The only namespace whose image manifest ConfigMaps count. Unset, all do.'),
};
export type ImageSettings = z.infer<z.ZodObject<typeof imageSettings>>;

export function imageManifestWatch({ imageManifestNamespace: namespace }: ImageSettings): WatchSpec {
  return { kind: ConfigMap, namespace, selector: IMAGE_MANIFESTS, key: 'all' };
}

export function imageManifestAccess({ imageManifestNamespace: namespace }: ImageSettings): AccessSpec {
  return { kind: ConfigMap, verbs: ['list'], namespace, selector: IMAGE_MANIFESTS };
}

export function imageCautions({ images, imageManifestNamespace }: ImageSettings): string[] {
  const unused = Object.keys(images).filter((key) => !isImageKey(key));
  return [
    ...(imageManifestNamespace
      ? []
      : ['Whoever can create a ConfigMap in any namespace can choose the add-on images. Set imageManifestNamespace.']),
    ...(unused.length > 0 ? [`No add-on uses these keys of the images setting: ${unused.join(', ')}.`] : []),
  ];
}

/** Whether the image manifest of `release` will do for a hub. Of those that will, the lowest is taken. */
export type ReleaseRule = (release: SemVer, hub: SemVer) => boolean;

export const sameRelease: ReleaseRule = (release, hub) => release.compare(hub) === 0;
export const compatibleRelease: ReleaseRule = (release, hub) =>
  release.major === hub.major && release.compare(hub) >= 0;

export interface Images {
  /** The images of these keys, each passed through `rewrite`. Ask `lacking` first. */
  readonly pick: (keys: readonly string[], rewrite: (image: string) => string) => Record<string, string>;
  /** Says which of these keys have no image, and how to supply them. Undefined if all have one. */
  readonly lacking: (keys: readonly string[]) => string | undefined;
}

/** Reads the image manifests only if the settings leave one of the `needed` keys open. */
export async function readImages(
  kube: Reader,
  settings: ImageSettings,
  needed: readonly string[],
  rule: ReleaseRule,
): Promise<Images> {
  const manifests = needed.every((key) => key in settings.images) ? [] : await kube.list(ConfigMap);
  const manifest = chooseManifest(manifests, settings.hubVersion, rule);
  const imageOf = (key: string) => settings.images[key] ?? manifest?.data?.[key] ?? '';
  return {
    pick: (keys, rewrite) => Object.fromEntries(keys.map((key) => [key, rewrite(imageOf(key))])),
    lacking(keys) {
      const missing = keys.filter((key) => !imageOf(key));
      if (missing.length === 0) return undefined;
      const labels = `ocm-configmap-type=image-manifest and ${VERSION_LABEL}=${settings.hubVersion ?? '<version>'}`;
      const place = manifest ? describe(manifest) : `a ConfigMap labelled ${labels}`;
      return `images for ${missing.join(', ')}: put them in ${place}, or in the images setting`;
    },
  };
}

function chooseManifest(
  manifests: readonly ConfigMap[],
  hubVersion: string | undefined,
  rule: ReleaseRule,
): ConfigMap | undefined {
  const hub = parseVersion(hubVersion);
  const candidates = manifests.flatMap((manifest) => {
    const release = parseVersion(manifest.metadata.labels?.[VERSION_LABEL]);
    return release && (!hub || rule(release, hub)) ? [{ manifest, release }] : [];
  });
  // A tie goes by name, so that every replica chooses alike.
  candidates.sort(
    (a, b) => a.release.compare(b.release) * (hub ? 1 : -1) || (describe(a.manifest) < describe(b.manifest) ? -1 : 1),
  );
  return candidates[0]?.manifest;
}

/** The image's last path segment, with its tag or digest, in another registry. */
export function inRegistry(registry: string, image: string): string {
  const segment = image.slice(image.lastIndexOf('/') + 1);
  return registry ? `${registry.replace(/\/$/, '')}/${segment}` : segment;
}
