import { isRecord } from '../../kube/fields.js';
import { groupOf } from '../../kube/objects.js';
import type { Kind } from '../../kube/types.js';
import { slipFor } from '../../support/spelling.js';
import { readDocuments } from './documents.js';
import type { Source } from './source.js';
import { Warnings } from './warnings.js';

/**
 * Whether a file that cannot be read as input is some other program's, such as `install-config.yaml`.
 * In doubt it is not: to a preview, a broken manifest that is passed over is an object that was deleted.
 */
export function isSideFile(source: Source, kinds: readonly Kind[]): boolean {
  const { text } = source;
  if (!/apiVersion|specversion|\bkind\b|\bmetadata\b/i.test(text)) return true;
  try {
    for (const { value } of readDocuments(source, new Warnings())) if (isMeantAsInput(value, kinds)) return false;
    return true;
  } catch {
    return !/specversion/i.test(text) && !(/apiVersion/i.test(text) && /\bkind\b/i.test(text));
  }
}

function isMeantAsInput(value: unknown, kinds: readonly Kind[]): boolean {
  if (Array.isArray(value)) return value.some((item) => isMeantAsInput(item, kinds));
  // Lines that have run together for want of a colon.
  if (typeof value === 'string') return /apiVersion/.test(value);
  if (!isRecord(value)) return false;
  if ('specversion' in value || [value.items, value.object].some((inner) => isMeantAsInput(inner ?? 0, kinds))) {
    return true;
  }

  const [apiVersion, kind, metadata, spec] = ['apiVersion', 'kind', 'metadata', 'spec'].map(
    (field) => value[slipFor(field, Object.keys(value)) ?? field],
  );
  if (kinds.some((known) => known.kind === kind) && (apiVersion ?? metadata) !== undefined) return true;
  if (typeof apiVersion !== 'string') return kind !== undefined && metadata !== undefined;
  const group = groupOf({ apiVersion });
  if (group !== '' && kinds.some((known) => groupOf(known) === group)) return true;
  return metadata !== undefined && (kind ?? spec) !== undefined;
}
