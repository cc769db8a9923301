import { type Fields, isRecord } from '../kube/fields.js';

/** Happens to be valid base64, so a redacted Secret is still a valid Secret. */
export const REDACTED = 'REDACTED';

/** kubectl keeps a whole copy of the applied object here, data included. */
const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';
/** OpenShift repeats a service account's token here. */
const OPENSHIFT_TOKEN = 'openshift.io/token-secret.value';

// A colon that is followed by digits and a slash starts a port, not a password. One within brackets is an address's.
const URL_PASSWORD = /(:\/\/[^\s"/:[]{0,256}:)(?!\d+\/)[^\s"]{1,4096}@/g;
// Proxy addresses also work without a scheme.
const BARE_PROXY_PASSWORD = /(proxy\\{0,3}["']?\s?[:=]\s?\\{0,3}["']?[^\s"/:]{1,256}:)(?!\/\/)[^\s"]{1,4096}@/gi;
// A proxy's address has no path, so in a field of its own all up to the last @ is the password, whatever it holds.
const WHOLE_PROXY_PASSWORD = /^((?:[^:]*:\/\/)?[^:]*:)(?!\/\/).+@/s;
const PROXY_FIELD = /proxy(?:[-_]?url)?$/i;

const SECRET_IN_TEXT = /\bkind\\*["']?\s*:\s*\\*["']?Secret(?:List)?\b/;
const DATA_LINE = /^([ -]*)["']?(?:data|stringData)["']?:/;
const DATA_IN_BRACES = /[{,]\s*\\*["']?(?:data|stringData)\\*["']?\s*:/;

/** Hides passwords in URLs. Every message passes through here on its way out. */
export function redactText(text: string): string {
  if (!text.includes('@')) return text;
  return text.replace(URL_PASSWORD, `$1${REDACTED}@`).replace(BARE_PROXY_PASSWORD, `$1${REDACTED}@`);
}

/** A place outside a Secret that can repeat what is in one. */
export interface SecretRule {
  readonly field: string;
  /** Whether `field` of this map is such a place. */
  readonly appliesTo: (map: Fields) => boolean;
  /** The fields within it, at any depth, to hide. */
  readonly hides: readonly string[];
}

/**
 * The value without Secret data, at any depth, or passwords in URLs. Every object passes through one on its way out.
 * A Secret is known by its `kind`, so a patch must be applied to its object first. Unchanged parts are shared.
 */
export type Redact = <T>(value: T) => T;

type Rules = readonly SecretRule[];

export function redactorWith(rules: Rules): Redact {
  return <T>(value: T) => redactField('', value, rules) as T;
}

function redactField(field: string, value: unknown, rules: Rules): unknown {
  if (typeof value === 'string') return redactString(field, value, rules);
  if (Array.isArray(value)) {
    const items = value.map((item) => redactField(field, item, rules));
    return items.some((item, index) => item !== value[index]) ? items : value;
  }
  return isRecord(value) ? redactFields(value, value.kind === 'Secret', rules) : value;
}

function redactFields(fields: Fields, isSecret: boolean, rules: Rules): Fields {
  let result = fields;
  for (const key in fields) {
    const value = fields[key];
    const rule = rules.find(({ field, appliesTo }) => field === key && appliesTo(fields));
    let safe: unknown;
    if (rule) safe = maskedWithin(value, rule.hides);
    else if (isSecret && (key === 'data' || key === 'stringData')) safe = masked(value);
    // The items of a SecretList do not say what they are.
    else if (key === 'items' && fields.kind === 'SecretList' && Array.isArray(value)) {
      safe = value.map((item: unknown) => (isRecord(item) ? redactFields(item, true, rules) : item));
    }
    // In a container's environment, the name stands beside the value.
    else safe = redactField(key === 'value' && typeof fields.name === 'string' ? fields.name : key, value, rules);
    if (safe !== value) result = { ...result, [key]: safe };
  }
  return result;
}

function redactString(field: string, text: string, rules: Rules): string {
  if (field === OPENSHIFT_TOKEN) return REDACTED;
  if (field === LAST_APPLIED) return text && (redactJson(text, rules) ?? REDACTED);
  if (text.includes('Secret') && SECRET_IN_TEXT.test(text)) {
    return redactJson(text, rules) ?? redactText(redactYaml(text));
  }
  if (!text.includes('@')) return text;
  const isProxy = PROXY_FIELD.test(field);
  return redactJson(text, rules) ?? redactText(isProxy ? text.replace(WHOLE_PROXY_PASSWORD, `$1${REDACTED}@`) : text);
}

/** Undefined if the text is not JSON. */
function redactJson(text: string, rules: Rules): string | undefined {
  if (!/^\s*[{[]/.test(text)) return undefined;
  try {
    const parsed: unknown = JSON.parse(text);
    const redacted = JSON.stringify(redactField('', parsed, rules));
    return redacted === JSON.stringify(parsed) ? text : redacted;
  } catch {
    return undefined;
  }
}

// Manifests within text, as in a policy, are often templates that no parser takes. So this goes by indentation.
function redactYaml(text: string): string {
  if (DATA_IN_BRACES.test(text)) return REDACTED;
  let dataColumn = Infinity;
  return text
    .split('\n')
    .flatMap((line) => {
      const column = line.search(/\S/);
      if (dataColumn < Infinity && (column < 0 || column > dataColumn || /^\s*(?:#|\{\{)/.test(line))) return [];
      const [opening, indent] = DATA_LINE.exec(line) ?? [];
      dataColumn = indent?.length ?? Infinity;
      return opening ? `${opening} ${REDACTED}` : line;
    })
    .join('\n');
}

// Keys stay, and so do nulls and empty values: they tell what changed, and hide nothing.
function masked(value: unknown): unknown {
  const mask = (item: unknown) => (item === null || item === undefined || item === '' ? item : REDACTED);
  return isRecord(value) ? Object.fromEntries(Object.entries(value).map(([k, item]) => [k, mask(item)])) : mask(value);
}

function maskedWithin(value: unknown, hidden: readonly string[]): unknown {
  if (Array.isArray(value)) return value.map((item) => maskedWithin(item, hidden));
  if (!isRecord(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([k, item]) => [k, hidden.includes(k) ? REDACTED : maskedWithin(item, hidden)]),
  );
}
