import type * as z from 'zod';
import { isRecord } from '../../kube/fields.js';
import { RBAC_GROUP } from '../../kube/kinds.js';
import { isDnsLabel, isDnsSubdomain, isLabelKey, isObjectName } from '../../kube/names.js';
import { groupOf } from '../../kube/objects.js';
import { issuesIn } from '../../kube/schema.js';
import type { Kind, KubeObject } from '../../kube/types.js';
import { suggest } from '../../support/spelling.js';
import { placeholderAdvice } from './placeholders.js';
import type { Path } from './source.js';

/** Something that the API server would refuse. The complaint reads on from the field's name. */
export interface Fault {
  readonly path: Path;
  readonly complaint: string;
}

const EXPECTED: Partial<Record<string, string>> = {
  string: 'text',
  boolean: 'true or false',
  number: 'a number',
  int: 'a whole number',
  array: 'a list',
  object: 'a map',
  record: 'a map',
};

const LENIENT_GROUPS = [RBAC_GROUP, 'certificates.k8s.io'];
const NAME_RULE = 'Use lower-case letters, digits and "-", and begin and end with a letter or digit.';
const LABEL_RULE = 'Use at most 63 letters, digits, "-", "_" and ".", and begin and end with a letter or digit.';

/** Unlike `valueAt`, it also steps into lists. */
export function valueDownTo(object: unknown, path: readonly PropertyKey[]): unknown {
  return path.reduce<unknown>((parent, step) => (Object(parent) as never)[step], object);
}

/** Where an object departs from `schema`. No value of a Secret is quoted, apart from its metadata. */
export function typeFaults(object: { readonly kind: string }, schema: z.ZodType): Fault[] {
  return issuesIn(schema, object).map((issue) => {
    const value = valueDownTo(object, issue.path);
    const secret = object.kind === 'Secret' && issue.path[0] !== 'metadata';
    return { path: issue.path, complaint: placeholderAdvice(value, { secret }) ?? complain(issue, value, secret) };
  });
}

function complain(issue: z.core.$ZodIssue, value: unknown, secret: boolean): string {
  if (value === undefined) return 'is missing. Add it.';
  const found = describeValue(value, secret);

  if (issue.code === 'invalid_type') {
    return `must be ${EXPECTED[issue.expected] ?? issue.expected}, but is ${found}.${repairing(issue.expected, value)}`;
  }
  if (issue.code === 'invalid_value') {
    const given = typeof value === 'string' ? value : '';
    const advice = typeof value === 'boolean' ? 'Put it in quotes.' : suggest(given, issue.values.map(String));
    return `cannot be ${found}. ${advice}`;
  }
  const isTime = issue.code === 'invalid_format' && issue.format === 'datetime';
  return isTime
    ? `must be a time like 2030-01-01T12:00:00Z, but is ${found}.`
    : `cannot be ${found}. ${issue.message}.`;
}

function repairing(expected: string, value: unknown): string {
  if (expected === 'string' && typeof value !== 'object') return ' Put it in quotes.';
  if (expected === 'array') return ' Begin each item with "- ".';
  if (typeof value !== 'string') return '';
  const unquoted = expected === 'boolean' ? /^(true|false|yes|no|on|off)$/i : /^-?\d+$/;
  return unquoted.test(value) ? ' Remove the quotes.' : '';
}

export function describeValue(value: unknown, secret = false): string {
  if (value === null) return 'empty';
  if (typeof value === 'object') return isRecord(value) ? 'a map' : 'a list';
  if (secret) return typeof value === 'string' ? 'text' : `a ${typeof value}`;
  // Text with a space in it may be whole lines, run together by a missing colon or quote.
  if (typeof value === 'string') return /^\S{0,80}$/.test(value) ? `the text "${value}"` : 'text';
  return `the ${typeof value} ${JSON.stringify(value)}`;
}

/** Faults in an object's name, namespace and labels. `kind` is absent if functions do not read it. */
export function nameFaults(object: KubeObject, kind: Kind | undefined): Fault[] {
  const { name, namespace, labels = {} } = object.metadata;
  const faults: Fault[] = [];
  const refuse = (path: Path, text: string, what: string, rule: string) => {
    const complaint = placeholderAdvice(text) ?? `${JSON.stringify(text.slice(0, 80))} is not a valid ${what}. ${rule}`;
    faults.push({ path: ['metadata', ...path], complaint });
  };

  if (!isValidName(name, kind)) refuse(['name'], name, 'name', NAME_RULE);
  if (namespace && !isDnsLabel(namespace)) refuse(['namespace'], namespace, 'namespace', NAME_RULE);
  if (kind?.namespaced && !namespace) {
    faults.push({ path: ['metadata', 'namespace'], complaint: 'is missing. Add it: there is no default namespace.' });
  }
  for (const [key, value] of Object.entries(labels)) {
    if (!isLabelKey(key)) refuse(['labels', key], key, 'label key', LABEL_RULE);
    else if (value !== '' && (value.includes('/') || !isLabelKey(value))) {
      refuse(['labels', key], value, 'label value', LABEL_RULE);
    }
  }
  return faults;
}

function isValidName(name: string, kind: Kind | undefined): boolean {
  if (kind?.kind === 'Namespace') return isDnsLabel(name);
  const lenient = !kind || kind.kind === 'Event' || LENIENT_GROUPS.includes(groupOf(kind));
  return lenient ? isObjectName(name) && !placeholderAdvice(name) : isDnsSubdomain(name);
}

/** Secret data that is not base64. */
export function encodingFaults(data: Readonly<Record<string, string>> = {}): Fault[] {
  const advice = 'is not base64. Encode it, or move it to stringData.';
  return Object.entries(data)
    .filter(([, value]) => !isBase64(value.replace(/[\r\n]/g, '')))
    .map(([key, value]) => ({ path: ['data', key], complaint: placeholderAdvice(value, { secret: true }) ?? advice }));
}

function isBase64(text: string): boolean {
  return text.length % 4 === 0 && /^[A-Za-z\d+/]*={0,2}$/.test(text);
}
