import { asError, UsageError } from '../../support/errors.js';
import { type JsonExtent, hasMoreKeys, scanJson } from './json-scan.js';
import { MAX_ALIAS_GROWTH } from './limits.js';
import { placeOf } from './locate.js';
import { measure } from './measure.js';
import type { Document, Source, Span } from './source.js';
import type { Origin } from './types.js';
import type { Warnings } from './warnings.js';
import { notYetYaml, parseYaml, TOO_DEEP, withMerges } from './yaml-parse.js';

/** The file ends within a JSON value that began on its last line. */
export class TornLineError extends UsageError {
  constructor(readonly origin: Origin) {
    super(`${origin.file}:${origin.line}: the file ends in the middle of this line. Complete the line, or remove it.`);
  }
}

/** Space, a comment, a directive or a document marker. `\s` takes in the byte order marks of joined files too. */
const FILLER = /\s+|#[^\n]*|%(?:YAML|TAG) [^\n]*|(?<![^\n\uFEFF])(?:---|\.\.\.)(?!\S)/y;
const NEXT_YAML_DOCUMENT = /\n\uFEFF?(?:---(?!\S)|%YAML )/g;
/** JSON's keys are quoted. Anything else in braces is YAML's flow style, or a template. */
const JSON_START = /\{\s*(?:["}]|$)|\[\s*(?:\]|\{\s*["}])/y;

/** The top-level values of a file: YAML documents and JSON values, in any mix. Empty documents are left out. */
export function* readDocuments(source: Source, warnings: Warnings): Generator<Document> {
  const { text } = source;
  let aliasRoom = MAX_ALIAS_GROWTH;

  function yamlDocument(span: Span): Document {
    const place = placeOf(source, span, 'yaml');
    const { value, hasMerges } = parseYaml(source, span);
    const written = span.end - span.start;
    aliasRoom -= Math.max(0, measure({ value, place }, written + aliasRoom, warnings).size - written);
    if (!hasMerges) return { value, place };
    return { value: withMerges(value, () => place.error('"<<" can only merge maps. Quote it if it is a key.')), place };
  }

  function jsonDocument(start: number, { ending, end }: JsonExtent): Document {
    if (ending === 'too deep') throw source.errorAt(end, TOO_DEEP);
    const span = { start, end };
    let value: unknown;
    try {
      value = JSON.parse(text.slice(start, end));
    } catch (error) {
      if (ending === 'open') throw unclosed(source, span, error);
      return nearlyJson(span, error);
    }
    return checkedJson(value, span);
  }

  function checkedJson(value: unknown, span: Span): Document {
    const document = { value, place: placeOf(source, span, 'json') };
    const { keys } = measure(document, Infinity, warnings);
    // JSON.parse keeps one of a key that is given twice. The YAML parser names it.
    if (hasMoreKeys(text.slice(span.start, span.end), keys)) parseYaml(source, span);
    return document;
  }

  // kubectl also reads as YAML what fails as JSON, so trailing commas and comments pass.
  function nearlyJson(span: Span, jsonError: unknown): Document {
    try {
      return yamlDocument(span);
    } catch (yamlError) {
      throw syntaxError(source, span, jsonError) ?? yamlError;
    }
  }

  const first = skipFiller(text, 0);
  const whole = soleJson(text, first);
  if (whole) {
    yield checkedJson(whole, { start: first, end: text.length });
    return;
  }

  for (let start = first; start < text.length;) {
    const json = matchAt(JSON_START, text, start) ? scanJson(text, start) : undefined;
    const end = json?.end ?? (matchAt(NEXT_YAML_DOCUMENT, text, start)?.index ?? text.length - 1) + 1;
    const document = json ? jsonDocument(start, json) : yamlDocument({ start, end });
    if (document.value !== null && document.value !== undefined) yield document;
    start = skipFiller(text, end);
  }
}

/** A dump is usually one JSON value. Then there is no need to scan for its end, which takes as long as to parse it. */
function soleJson(text: string, start: number): unknown {
  try {
    return matchAt(JSON_START, text, start) ? JSON.parse(text.slice(start)) : undefined;
  } catch {
    return undefined;
  }
}

function matchAt(pattern: RegExp, text: string, offset: number): RegExpExecArray | null {
  pattern.lastIndex = offset;
  return pattern.exec(text);
}

function skipFiller(text: string, from: number): number {
  let at = from;
  while (matchAt(FILLER, text, at)) at = FILLER.lastIndex;
  return at;
}

function unclosed(source: Source, span: Span, error: unknown): UsageError {
  if (!source.text.slice(span.start).trimEnd().includes('\n')) return new TornLineError(source.originAt(span.start));
  const message = 'the JSON that begins here is never closed. Check that the file is complete.';
  return syntaxError(source, span, error) ?? source.errorAt(span.start, message);
}

// V8 gives a position for most faults. Its other messages quote the text, which may be a Secret's.
function syntaxError(source: Source, span: Span, error: unknown): UsageError | undefined {
  const [, reason, position] = /^([^"]+?)(?: in JSON)? at position (\d+)/.exec(asError(error).message) ?? [];
  if (reason === undefined) return undefined;
  const found = span.start + Number(position);
  if (source.text.slice(found, span.end).trim() === '') return undefined;

  // What is missing belongs after the last thing that was read.
  const offset = reason.includes(' after ')
    ? span.start + source.text.slice(span.start, found).trimEnd().length
    : found;
  const cause = reason.charAt(0).toLowerCase() + reason.slice(1);
  return (
    notYetYaml(source, span, found) ??
    source.errorAt(offset, `not valid JSON: ${cause}. Check the commas, quotes and brackets here.`)
  );
}
