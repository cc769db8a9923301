import { type Fields, isRecord, valueAt } from '../kube/fields.js';
import type { KubeObject } from '../kube/types.js';

/** The names of the fields that `ensure` last set, as nested JSON objects. It holds no values. */
export const FIELDS_ANNOTATION = 'hubfn/fields';

/** `wanted`, with a record of its fields, and a `null` for each field in the last record that it no longer has. */
export function withPruning<T extends KubeObject>(wanted: T, live: KubeObject | undefined): T {
  const { apiVersion, kind, metadata, ...body } = wanted;
  const names = namesIn({ ...body, metadata: { labels: metadata.labels, annotations: metadata.annotations } });
  const annotations = { ...metadata.annotations, [FIELDS_ANNOTATION]: JSON.stringify(names) };
  const recorded = { ...wanted, metadata: { ...metadata, annotations } };
  return withRemovals(recorded, lastNames(live), live) as T;
}

function namesIn(fields: Fields): Fields {
  const present = Object.keys(fields).filter((name) => fields[name] !== undefined && fields[name] !== null);
  return Object.fromEntries(present.sort().map((name) => [name, isRecord(fields[name]) ? namesIn(fields[name]) : 1]));
}

function lastNames(live: KubeObject | undefined): unknown {
  try {
    return JSON.parse(live?.metadata.annotations?.[FIELDS_ANNOTATION] ?? '{}');
  } catch {
    // A record that was mangled proves nothing to be ours.
    return {};
  }
}

function withRemovals(wanted: Fields, names: unknown, live: unknown): Fields {
  const removals = Object.entries(isRecord(names) ? names : {}).flatMap(([name, inner]): [string, unknown][] => {
    const [want, have] = [valueAt(wanted, [name]), valueAt(live, [name])];
    if (isRecord(want)) return [[name, withRemovals(want, inner, have)]];
    if (want !== undefined || have === undefined) return [];
    if (!isRecord(inner) || !isRecord(have)) return [[name, null]];
    // A map goes whole only if nobody else has put anything in it.
    const ours = withRemovals({}, inner, have);
    return [[name, Object.keys(have).every((field) => ours[field] === null) ? null : ours]];
  });
  return { ...wanted, ...Object.fromEntries(removals) };
}
