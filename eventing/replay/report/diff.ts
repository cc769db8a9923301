import { isDeepStrictEqual } from 'node:util';
import { structuredPatch } from 'diff';
import { isRecord, valueAt } from '../../kube/fields.js';
import type { HubChange } from '../../kube/memory/memory-hub.js';
import type { KubeObject } from '../../kube/types.js';
import type { Redact } from '../../redaction/redact.js';
import { toYaml } from '../../support/yaml.js';

const SERVER_METADATA = ['uid', 'resourceVersion', 'generation', 'creationTimestamp', 'managedFields', 'selfLink'];

/** An object without what the API server fills in, which differs from one hub and one run to the next. */
export function withoutServerMetadata(object: KubeObject): KubeObject {
  const kept = Object.entries(object.metadata).filter(([field]) => !SERVER_METADATA.includes(field));
  const metadata = Object.fromEntries(kept) as KubeObject['metadata'];
  if (Array.isArray(metadata.ownerReferences)) {
    metadata.ownerReferences = metadata.ownerReferences.map(({ uid, ...owner }) => owner);
  }
  return { ...object, metadata };
}

/** Both sides of a change, fit to show: redacted, but so that a change to a hidden value is still a change. */
export function showable({ before, after }: HubChange, redact: Redact): HubChange {
  const [old, now] = [before, after].map((object) => object && withoutServerMetadata(object));
  const hidden = redact(old);
  return { before: hidden, after: marked(redact(now), { now, old, hidden }) as KubeObject | undefined };
}

function marked(shown: unknown, versions: Record<'now' | 'old' | 'hidden', unknown>): unknown {
  const { now, old, hidden } = versions;
  if (old === undefined || isDeepStrictEqual(old, now)) return shown;
  const within = (value: unknown, part: string) =>
    marked(value, { now: partOf(now, part), old: partOf(old, part), hidden: partOf(hidden, part) });
  if (Array.isArray(shown)) return shown.map((item, i) => within(item, String(i)));
  if (isRecord(shown)) return Object.fromEntries(Object.entries(shown).map(([key, item]) => [key, within(item, key)]));
  return typeof shown === 'string' && shown === hidden ? `${shown} (changed)` : shown;
}

function partOf(value: unknown, part: string): unknown {
  return Array.isArray(value) ? value[Number(part)] : valueAt(value, [part]);
}

/** A change as a diff of YAML, redacted. A deleted object's contents are not repeated. */
export function diffOf(change: HubChange, redact: Redact): string[] {
  const { before, after } = showable(change, redact);
  return after ? diffLines(before, after) : [];
}

/** Lines that begin with `+`, `-` or a space. The context of a changed line is the fields and items that it lies in. */
export function diffLines(before: unknown, after: unknown): string[] {
  const [old = '', now = ''] = [before, after].map((value) => (value === undefined ? '' : toYaml(inOrder(value))));
  const [hunk] = structuredPatch('', '', old, now, '', '', { context: Number.MAX_SAFE_INTEGER }).hunks;
  const shown: string[] = [];
  let enclosing = 0;
  for (const line of hunk?.lines.toReversed() ?? []) {
    const depth = line.slice(1).search(/\S/);
    const changed = !line.startsWith(' ');
    if (!changed && (depth < 0 || depth >= enclosing)) continue;
    shown.push(`${line.charAt(0)} ${line.slice(1)}`);
    enclosing = depth;
  }
  return shown.reverse();
}

// What names an item goes first, where it serves as context. The rest is sorted, so that order is no difference.
const LEADING = ['apiVersion', 'kind', 'type', 'key', 'name', 'namespace', 'metadata'];

function inOrder(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(inOrder);
  if (!isRecord(value)) return value;
  const fields = new Set([...LEADING.filter((field) => Object.hasOwn(value, field)), ...Object.keys(value).sort()]);
  return Object.fromEntries([...fields].map((field) => [field, inOrder(value[field])]));
}
