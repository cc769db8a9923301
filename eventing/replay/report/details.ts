import { isDeepStrictEqual } from 'node:util';
import { formatPath, isRecord, valueAt } from '../../kube/fields.js';
import { itemsOf } from '../engine/items.js';
import { someOf } from '../../support/text.js';

/** One field that differs. In a shared list, such as conditions, the path ends with the item's identity. */
export interface FieldChange {
  readonly path: readonly (string | number)[];
  readonly from: unknown;
  readonly to: unknown;
}

const NOUNS = new Map([
  ['metadata.labels', 'label'],
  ['metadata.annotations', 'annotation'],
  ['metadata.finalizers', 'finalizer'],
  ['metadata.ownerReferences', 'owner'],
  ['spec.taints', 'taint'],
  ['status.conditions', 'condition'],
]);
const LONGEST_VALUE = 90;

export function fieldChanges(from: unknown, to: unknown, path: FieldChange['path'] = []): FieldChange[] {
  if (isDeepStrictEqual(from, to)) return [];
  const field = String(path.at(-1));
  const [old, now] = [itemsOf(field, from), itemsOf(field, to)];
  if (old && now) {
    return [...new Set([...old.keys(), ...now.keys()])]
      .map((id) => ({ path: [...path, id], from: old.get(id), to: now.get(id) }))
      .filter((item) => !isDeepStrictEqual(item.from, item.to));
  }
  if (Array.isArray(from) && Array.isArray(to) && from.length === to.length) {
    return to.flatMap((item, i) => fieldChanges(from[i], item, [...path, i]));
  }
  // A whole new map is one change, unless it is one of those near the top that only hold other things.
  const opens = path.length < 2 || NOUNS.has(formatPath(path));
  if (![from, to].every((side) => isRecord(side) || (opens && side === undefined))) return [{ path, from, to }];
  const fields = new Set([from, to].flatMap((side) => Object.keys(side ?? {})));
  return [...fields].flatMap((name) => fieldChanges(valueAt(from, [name]), valueAt(to, [name]), [...path, name]));
}

/** Changes in a few words each: `+ label vendor: OpenShift`. Those with no short value to show share a line. */
export function describeFields(changes: readonly FieldChange[]): string[] {
  const lines: string[] = [];
  const unshown = new Map<string, string[]>();
  for (const { path, from, to } of changes) {
    const sign = from === undefined ? '+' : to === undefined ? '-' : '~';
    const noun = NOUNS.get(formatPath(path.slice(0, -1)));
    const name = noun ? `${noun} ${String(path.at(-1))}` : formatPath(path);
    const [old, now] = [from, to].map(noun === 'condition' ? conditionText : valueText);
    if (now !== undefined && noun !== 'finalizer') {
      lines.push(`${sign} ${name}: ${old === undefined || old === now ? now : `${old} → ${now}`}`);
    } else if (noun) lines.push(`${sign} ${name}`);
    else unshown.set(sign, [...(unshown.get(sign) ?? []), name]);
  }
  return [...lines, ...[...unshown].map(([sign, names]) => `${sign} ${someOf(names, 4)}`)];
}

function conditionText(condition: unknown): string | undefined {
  const [status, reason] = ['status', 'reason'].map((field) => valueText(valueAt(condition, [field])));
  return status && (reason ? `${status} (${reason})` : status);
}

function valueText(value: unknown): string | undefined {
  if (value === undefined || (typeof value === 'object' && value !== null)) return undefined;
  const text = typeof value === 'string' && /^[^\n\t]+$/.test(value) ? value : JSON.stringify(value);
  return text.length > LONGEST_VALUE ? `${text.slice(0, 30)}…${text.slice(30 - LONGEST_VALUE)}` : text;
}
