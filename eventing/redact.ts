import { isRecord } from './kube/fields.js';

/** Happens to be valid base64, so a redacted Secret is still a valid Secret. */
export const REDACTED = 'REDACTED';

const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

// A colon that is followed by digits and a slash starts a port, not a password.
const URL_PASSWORD = /(:\/\/[^\s"/:]{0,256}:)(?!\d+\/)[^\s"]{1,1024}@/g;
// Proxy addresses also work without a scheme.
const BARE_PASSWORD = /^([^\s/:]*:)(?!\/\/).+@/;
const BARE_PROXY_PASSWORD = /(proxy\\?"?\s?[:=]\s?\\?"?[^\s"/:]{1,256}:)(?!\/\/)[^\s"]{1,1024}@/gi;

/** Hides passwords in URLs. Every message passes through here on its way out. */
export function redactText(text: string): string {
  if (!text.includes('@')) return text;
  return text.replace(URL_PASSWORD, `$1${REDACTED}@`).replace(BARE_PROXY_PASSWORD, `$1${REDACTED}@`);
}

/** A copy without Secret data, at any depth, or passwords in URLs. Every object passes through here on its way out. */
export function redact<T>(value: T): T {
  return redactField('', value) as T;
}

function redactField(field: string, value: unknown): unknown {
  if (typeof value === 'string') return redactString(field, value);
  if (Array.isArray(value)) return value.map((item) => redactField(field, item));
  if (!isRecord(value)) return value;

  const holdsSecret = (key: string) => value.kind === 'Secret' && (key === 'data' || key === 'stringData');
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [key, holdsSecret(key) ? maskValues(item) : redactField(key, item)]),
  );
}

function redactString(field: string, text: string): string {
  if (field === LAST_APPLIED) return redactJson(text);
  return redactText(/proxy$/i.test(field) ? text.replace(BARE_PASSWORD, `$1${REDACTED}@`) : text);
}

// kubectl keeps a whole copy of the applied object, data included, in an annotation.
function redactJson(text: string): string {
  try {
    const parsed: unknown = JSON.parse(text);
    const redacted = JSON.stringify(redact(parsed));
    return redacted === JSON.stringify(parsed) ? text : redacted;
  } catch {
    return REDACTED;
  }
}

function maskValues(data: unknown): unknown {
  if (!isRecord(data)) return data && REDACTED;
  return Object.fromEntries(Object.entries(data).map(([key, value]) => [key, value && REDACTED]));
}
