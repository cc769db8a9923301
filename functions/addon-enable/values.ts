import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import { type Fields, isRecord } from '../_ocm/json.js';
import { parseJson } from '../_ocm/json.js';

export const VALUES_ANNOTATION = 'addon.open-cluster-management.io/values';
/** The keys of each section that were written here. Without it, a key to withdraw would look like the user's own. */
export const OWNED_ANNOTATION = 'hubfn/owned-values';

const SECTIONS = ['imageOverrides', 'nodeSelector', 'proxyConfig'] as const;
type Section = (typeof SECTIONS)[number];

/** What goes under `global`. A section is absent or has keys. */
export type Values = Partial<Record<Section, Record<string, string>>>;
type Owned = Partial<Record<Section, string[]>>;

const section = z.record(z.string(), z.unknown()).nullish();
const valuesShape = z.looseObject({
  global: z.looseObject({ imageOverrides: section, nodeSelector: section, proxyConfig: section }).nullish(),
});
const ownedShape = z.partialRecord(z.enum(SECTIONS), z.array(z.string()));

/** The annotations of a new add-on. */
export function ownValues(values: Values): Record<string, string> {
  const owned = keysOf(values);
  return isEmpty(owned) ? {} : { [VALUES_ANNOTATION]: goJson({ global: values }), [OWNED_ANNOTATION]: goJson(owned) };
}

/**
 * The annotations to set, so that an add-on has these values beside the user's own and none that were withdrawn.
 * Undefined if what it has now cannot be read, and so cannot be kept.
 */
export function mergeValues(
  annotations: Readonly<Record<string, string>>,
  values: Values,
): Record<string, string | null> | undefined {
  const text = annotations[VALUES_ANNOTATION] ?? '';
  const marker = annotations[OWNED_ANNOTATION];
  const before = marker === undefined ? inherited(text) : (parseJson(marker, ownedShape) ?? {});
  const after = keysOf(values);
  if (isEmpty(before) && isEmpty(after)) return { [OWNED_ANNOTATION]: null };

  const present = text ? parseJson(text, valuesShape) : {};
  if (!present) return undefined;
  let global: Fields = present.global ?? {};
  for (const name of SECTIONS.filter((name) => name in before || name in after)) {
    const theirs = Object.entries(present.global?.[name] ?? {}).filter(([key]) => !before[name]?.includes(key));
    global = withField(global, name, { ...Object.fromEntries(theirs), ...values[name] });
  }
  const merged = withField(present, 'global', global);
  const mergedText = isDeepStrictEqual(merged, present) ? text : goJson(merged);
  return {
    [VALUES_ANNOTATION]: isEmpty(merged) ? null : mergedText,
    [OWNED_ANNOTATION]: isEmpty(after) ? null : goJson(after),
  };
}

const GO_PROXY = /"proxyConfig":\{"HTTPS_PROXY":"[^"]*","HTTP_PROXY":"[^"]*","NO_PROXY":"[^"]*"\}\}\}$/;

/** The Go controller leaves no record of what it wrote, but its proxy section is told by its exact form. */
function inherited(text: string): Owned {
  return GO_PROXY.test(text) ? { proxyConfig: ['HTTPS_PROXY', 'HTTP_PROXY', 'NO_PROXY'] } : {};
}

function keysOf(values: Values): Owned {
  return Object.fromEntries(
    SECTIONS.flatMap((name) => (values[name] ? [[name, Object.keys(values[name]).sort()]] : [])),
  );
}

/** Sets a field, or leaves it out if it would be empty. */
function withField(object: Fields, name: string, value: Fields): Fields {
  const others = Object.fromEntries(Object.entries(object).filter(([key]) => key !== name));
  return isEmpty(value) ? others : { ...others, [name]: value };
}

function isEmpty(object: object): boolean {
  return Object.keys(object).length === 0;
}

/** JSON as Go's encoding/json writes it: compact, with sorted keys, and safe to put in HTML. */
function goJson(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(goJson).join(',')}]`;
  if (isRecord(value)) {
    // JSON.stringify would put keys that look like integers first.
    const keys = Object.keys(value).filter((key) => value[key] !== undefined);
    const members = keys.sort().map((key) => `${goJson(key)}:${goJson(value[key])}`);
    return `{${members.join(',')}}`;
  }
  return JSON.stringify(value).replace(
    /[<>&\u2028\u2029]/g,
    (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}
