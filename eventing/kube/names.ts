const DNS_LABEL = /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/;
const DNS_SUBDOMAIN = /^[a-z0-9]+(?:(?:\.|-+)[a-z0-9]+)*$/;
const LABEL_NAME = /^[A-Za-z0-9]([-\w.]{0,61}[A-Za-z0-9])?$/;

/** The form of a namespace's name. */
export function isDnsLabel(text: string): boolean {
  return DNS_LABEL.test(text);
}

/** The form of most objects' names. */
export function isDnsSubdomain(text: string): boolean {
  return text.length <= 253 && DNS_SUBDOMAIN.test(text);
}

/** What every kind demands of a name, even the lenient RBAC kinds: that it is one segment of a URL path. */
export function isObjectName(text: string): boolean {
  return text !== '.' && text !== '..' && /^[^/%\p{Cc}\p{Cs}]{1,512}$/u.test(text);
}

/** The form of the key of a label or an annotation. */
export function isLabelKey(text: string): boolean {
  const slash = text.indexOf('/');
  return LABEL_NAME.test(text.slice(slash + 1)) && (slash < 0 || isDnsSubdomain(text.slice(0, slash)));
}

/** The form of a label's value, which may be empty. */
export function isLabelValue(text: string): boolean {
  return text === '' || LABEL_NAME.test(text);
}
