import { type Fields, isRecord, valueAt } from '../../kube/fields.js';
import type { KubeObject } from '../../kube/types.js';

const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

/** The field managers of the tools that apply people's files. */
const APPLIERS = /^(kubectl|kustomize-controller|argocd|helm|terraform)/i;

/**
 * What the last apply of these manifests set on `live`, and so what the next one removes by leaving it out.
 * Nothing if the object does not say.
 */
export function lastAppliedTo(live: KubeObject, manifests: readonly KubeObject[]): KubeObject | undefined {
  const annotated = annotatedOn(live);
  const entries = live.metadata.managedFields ?? [];
  // A manifest does not name its manager. Controllers apply too, but not the manifest's own fields.
  const [applier] = entries
    .filter((entry) => valueAt(entry, ['operation']) === 'Apply' && !valueAt(entry, ['subresource']))
    .map((entry) => ({
      entry,
      shared: Math.max(...manifests.map((manifest) => sharedFields(entry.fieldsV1, manifest))),
      likely: 2 * Number(APPLIERS.test(entry.manager ?? '')) + Number(Boolean(valueAt(entry.fieldsV1, ['f:spec']))),
    }))
    .filter(({ shared, likely }) => shared > 0 || (likely > 0 && !annotated))
    .sort((a, b) => b.shared - a.shared || b.likely - a.likely);
  if (!applier) return annotated;

  const others = entries.filter((entry) => entry !== applier.entry).map(({ fieldsV1 }) => fieldsV1);
  return { metadata: {}, ...(ownedAlone(live, applier.entry.fieldsV1, others) as Fields | undefined) } as KubeObject;
}

function annotatedOn({ metadata }: KubeObject): KubeObject | undefined {
  const applied = jsonIn(metadata.annotations?.[LAST_APPLIED] ?? 'null');
  return isRecord(applied) && isRecord(applied.metadata) ? (applied as KubeObject) : undefined;
}

/** The members of a FieldsV1 set: `f:name` is a field, `k:{...}` a list's item by its keys, and `v:...` by its value. */
function membersOf(set: unknown): [string, unknown][] {
  return isRecord(set) ? Object.entries(set).filter(([member]) => member !== '.') : [];
}

function sharedFields(set: unknown, value: unknown): number {
  if (value === undefined) return 0;
  const members = membersOf(set);
  if (members.length === 0 || !isRecord(value)) return 1;
  return members.reduce((sum, [member, inner]) => sum + sharedFields(inner, valueAt(value, [member.slice(2)])), 0);
}

/** The part of `value` that is in `set` and in none of `others`: a field stays for as long as anybody owns it. */
function ownedAlone(value: unknown, set: unknown, others: readonly unknown[]): unknown {
  const members = membersOf(set);
  if (members.length === 0) return others.length === 0 ? value : undefined;
  const sharers = (member: string) => others.flatMap((other) => valueAt(other, [member]) ?? []);

  if (Array.isArray(value)) {
    const items = value.filter((item) =>
      members.some(([member]) => namesItem(member, item) && sharers(member).length === 0),
    );
    return items.length > 0 ? items : undefined;
  }
  const fields = members
    .map(([member, inner]) => [member.slice(2), ownedAlone(valueAt(value, [member.slice(2)]), inner, sharers(member))])
    .filter(([, part]) => part !== undefined);
  return fields.length > 0 ? Object.fromEntries(fields) : undefined;
}

function namesItem(member: string, item: unknown): boolean {
  if (member.startsWith('v:')) return member.slice(2) === JSON.stringify(item);
  const keys = member.startsWith('k:') ? jsonIn(member.slice(2)) : undefined;
  return isRecord(keys) && Object.entries(keys).every(([key, part]) => valueAt(item, [key]) === part);
}

// A redacted or mangled record tells of no dropped field, so nothing is removed.
function jsonIn(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
