import { FAILSAFE_SCHEMA, load, type LoadOptions, Type, YAMLException } from 'js-yaml';
import type { UsageError } from '../../support/errors.js';
import { isRecord } from '../../kube/fields.js';
import { plainScalar } from '../../support/yaml.js';
import { MAX_NESTING } from './limits.js';
import { UNRENDERED_TEMPLATE } from './placeholders.js';
import type { Source, Span } from './source.js';

export const TOO_DEEP = `this nests deeper than ${MAX_NESTING} levels, which no Kubernetes object does.`;

/** Stands for an unquoted `<<`. A number follows it, as one map may have several. */
const MERGE = '\0<<';
let merges = 0;

/** Lines that come along with pasted text. One that opens a document breaks the parser only some lines later. */
const PASTED = [
  [/^[ \t]*\/[/*]/m, 'neither YAML nor JSON has comments of this kind. Remove it, or begin its lines with "#".'],
  [/^[ \t]*```/m, 'this is a Markdown code fence. Remove it.'],
] as const;

const scalar = (tag: string, resolve: (text: string) => boolean, construct: (text: string) => unknown) =>
  new Type(tag, { kind: 'scalar', resolve: (text: string | null) => resolve(text ?? '~'), construct });
const standard = (name: string) => `tag:yaml.org,2002:${name}`;
const isTyped = (text: string) => plainScalar(text) !== undefined;
const valueOf = (text: string | null) => plainScalar(text ?? '~');
const always = () => true;

export const YAML_OPTIONS: LoadOptions & { maxDepth: number } = {
  // The parser counts a scalar as two more levels. The exact limit is checked on its result.
  maxDepth: MAX_NESTING + 3,
  schema: FAILSAFE_SCHEMA.extend({
    implicit: [
      scalar('!kubernetes', isTyped, valueOf),
      scalar(
        '!merge',
        (text) => text === '<<',
        () => `${MERGE}${merges++}`,
      ),
    ],
    explicit: [
      ...['null', 'bool', 'int', 'float'].map((name) => scalar(standard(name), isTyped, valueOf)),
      scalar(standard('timestamp'), always, String),
      scalar(standard('binary'), always, (text) => Buffer.from(text, 'base64').toString()),
    ],
  }),
};

/** Parses one YAML document with Kubernetes' scalars. Aliases share their values, and merge keys are still in place. */
export function parseYaml(source: Source, span: Span): { value: unknown; hasMerges: boolean } {
  const lineStart = source.startOfLine(span.start);
  const start = /^ *$/.test(source.text.slice(lineStart, span.start)) ? lineStart : span.start;
  try {
    merges = 0;
    const value = load(source.text.slice(start, span.end), YAML_OPTIONS);
    return { value, hasMerges: merges > 0 };
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    const position = (error.mark as YAMLException['mark'] | undefined)?.position ?? span.end - start;
    throw explain(source, span, Math.min(start + position, span.end - 1), error.reason);
  }
}

/** Applies merge keys as go-yaml v2 does: in order, so that one overrides the keys that stand above it. */
export function withMerges(value: unknown, refuse: () => Error): unknown {
  if (typeof value === 'string') return value.startsWith(MERGE) ? '<<' : value;
  if (Array.isArray(value)) return value.map((item) => withMerges(item, refuse));
  if (!isRecord(value)) return value;

  return Object.fromEntries(
    Object.entries(value).flatMap(([key, item]) => {
      const expanded = withMerges(item, refuse);
      if (!key.startsWith(MERGE)) return [[key, expanded]];
      const maps = [expanded].flat().reverse();
      if (!maps.every(isRecord)) throw refuse();
      return maps.flatMap((map) => Object.entries(map));
    }),
  );
}

// Nothing here quotes a value, since the document may be a Secret.
function explain(source: Source, span: Span, offset: number, reason: string): UsageError {
  if (reason.startsWith('nesting exceeded')) return source.errorAt(offset, TOO_DEEP);
  if (reason.startsWith('duplicated mapping key')) {
    const key = /^["']?([-\w./]+)["']?\s*:/.exec(source.text.slice(offset, offset + 400))?.[1];
    const advice = 'Remove one, or put "---" between two objects.';
    if (key) return source.errorAt(offset, `the key ${key} is given twice. ${advice}`);
  }
  const foreign = notYetYaml(source, span, offset);
  if (foreign) return foreign;

  if (/alias|anchor|\btag\b|directive/.test(reason)) {
    return source.errorAt(offset, 'not valid YAML: an unknown alias or tag. Quote text that begins with *, & or !.');
  }
  const advice = reason.includes('tab char') ? 'Indent with spaces.' : 'Check the indentation and quotes up to here.';
  return source.errorAt(offset, `not valid YAML: ${reason}. ${advice}`);
}

/** The error for text that broke the parser at `offset` because it is a template or was pasted, if that is so. */
export function notYetYaml(source: Source, span: Span, offset: number): UsageError | undefined {
  const { text } = source;
  const lineEnd = text.indexOf('\n', offset);
  const upToHere = text.slice(span.start, lineEnd < 0 ? span.end : lineEnd);

  // Escaped, since one character beyond Latin-1 makes V8 hold the whole bundle's text at two bytes each.
  const elision = /^[ \t]*(?:\.\.\.|\u2026)[ \t]*$/m.exec(upToHere);
  if (elision) {
    const message = '"..." stands for lines that were left out, so this is an excerpt. Complete it, or remove them.';
    return source.errorAt(span.start + elision.index, message);
  }
  // A parser often stumbles only on the line after. Further back, a template may be legal text in a block scalar.
  const endOfLineBefore = span.start + text.slice(span.start, source.startOfLine(offset)).trimEnd().length;
  const from = Math.max(span.start, source.startOfLine(endOfLineBefore));
  const nearby = upToHere.slice(from - span.start);
  for (const [pattern, message] of PASTED) {
    if (upToHere.trimStart().search(pattern) === 0) return source.errorAt(span.start, message);
    const found = nearby.search(pattern);
    if (found >= 0) return source.errorAt(from + found, message);
  }
  const template = /(?:^[ \t]*(?:- +)?|^[^'"#\n]*: +|": *)(?:\{\{|\{%|\$\{)/m.exec(nearby);
  return template ? source.errorAt(from + template.index, UNRENDERED_TEMPLATE) : undefined;
}
