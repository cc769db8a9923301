// Go, Helm and Jinja templates; shell variables; and the <NAME> of instructions.
const PLACEHOLDER = /\{\{.{0,200}?\}\}|\{%.{0,200}?%\}|\$\{[^}]{1,80}\}|\$\(\w+\)|\$[A-Za-z_]\w*|<\w[-\w .]{0,80}>/;

export const UNRENDERED_TEMPLATE =
  'this looks like an unrendered template. Render it first, as with "helm template", and read the result.';

/** Advice for a value that is wrong where it stands, if the reason is that it was never filled in. */
export function placeholderAdvice(value: unknown, { secret = false } = {}): string | undefined {
  const found = typeof value === 'string' ? PLACEHOLDER.exec(value)?.[0] : undefined;
  if (found === undefined) return undefined;
  const shown = secret ? '' : ` ${found}`;
  return found.startsWith('{')
    ? `holds the unrendered template${shown}. Render the file first, as with "helm template".`
    : `holds the placeholder${shown}. Put the real value in its place.`;
}
