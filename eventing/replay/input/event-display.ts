import { readDocuments } from './documents.js';
import { type Document, Place, Source } from './source.js';
import type { Warnings } from './warnings.js';

/** What `kubectl logs` puts before each line with `--prefix` and `--timestamps`. */
const PREFIX = /^(\s*\[[^\]]*\] ?)?(?:\s*\d{4}-\d\d-\d\dT\S+(?: |$))?/;
// The cloud that begins this line seldom survives a Windows console.
const HEADING = /cloudevents\.Event$/;
const ATTRIBUTES_HEADING = 'Context Attributes,';
const ATTRIBUTE = /^ {2}([a-z\d]+):(?: (.*))?$/;
const DATA_HEADING = /^Data(?: \(binary\))?,\s*$/;

type Attributes = Partial<Record<string, string>>;

interface Line {
  readonly number: number;
  readonly text: string;
}

/** Whether this is the log of Knative's event_display. One that is quoted within a manifest is not. */
export function isEventDisplay({ text }: Source): boolean {
  return (
    text.includes('cloudevents.Event') &&
    /^(?![ \t]*#).*cloudevents\.Event *$/m.test(text) &&
    /Context Attributes, *$/m.test(text) &&
    !/^(?:- )?(?:apiVersion|specversion):/m.test(text)
  );
}

/** A log of JSON events, less what `kubectl logs` has put before each line, and less the pod's other remarks. */
export function withoutLogPrefixes(source: Source): Source {
  if (!/^(?:Defaulted container .*)?\s*(?:\[pod\/\S+\] |\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[-+][\d:]+) )/.test(source.text)) {
    return source;
  }
  const lines = source.text.split('\n').map((line) => line.replace(PREFIX, ''));
  return new Source(source.file, lines.map((line) => (/^[\s{}]/.test(line) ? line : '')).join('\n'));
}

/** Each event in an event_display log, in the CloudEvents JSON format. Other log lines are passed over. */
export function readEventDisplay(source: Source, warnings: Warnings): Document[] {
  const events: [Line, ...Line[]][] = [];
  // The lines of several pods may interleave.
  const latestByPod = new Map<string, Line[]>();

  for (const [index, whole] of source.text.split('\n').entries()) {
    const [prefix = '', pod = ''] = PREFIX.exec(whole) ?? [];
    const line = { number: index + 1, text: whole.slice(prefix.length).trimEnd() };
    const latest = latestByPod.get(pod.trim());
    if (HEADING.test(line.text)) {
      const event: [Line] = [line];
      events.push(event);
      latestByPod.set(pod.trim(), event);
    } else if (latest) {
      latest.push(line);
    } else if (/^ {2,3}}$/.test(line.text)) {
      const message = 'the log begins within an event, which is left out. Fetch more of it with --tail=-1.';
      warnings.add({ file: source.file, line: line.number }, message);
    }
  }
  return events.map((lines) => toDocument(source.file, lines, warnings));
}

function toDocument(file: string, [heading, ...whole]: [Line, ...Line[]], warnings: Warnings): Document {
  // Whatever stands before this heading, such as indentation or a pod's name, stands before each line.
  const margin =
    whole.find(({ text }) => text.endsWith(ATTRIBUTES_HEADING))?.text.slice(0, -ATTRIBUTES_HEADING.length) ?? '';
  const lines = whole
    .filter(({ text }) => text.startsWith(margin))
    .map((line) => ({ ...line, text: line.text.slice(margin.length) }));
  const dataAt = lines.findIndex(({ text }) => DATA_HEADING.test(text));
  const attributes: Attributes = {};
  for (const { text } of dataAt < 0 ? lines : lines.slice(0, dataAt)) {
    const [, name, value = ''] = ATTRIBUTE.exec(text) ?? [];
    if (name) attributes[name] ??= value;
  }
  const data = dataAt < 0 ? undefined : readData(file, attributes, lines.slice(dataAt + 1), warnings);
  const place = new Place(file, ([first, ...rest]) =>
    first === 'data' && data ? data.place.at(...rest).line : heading.number,
  );
  return { value: { ...attributes, data: data?.value }, place };
}

// Data is printed two spaces in, so a line that is not belongs to something else.
function readData(file: string, attributes: Attributes, lines: Line[], warnings: Warnings): Document | undefined {
  const own = lines.filter(({ text }) => text.startsWith('  '));
  const [first] = own;
  if (!first) return undefined;
  const { datacontenttype = 'application/json' } = attributes;
  if (!/^ {2}[{[]/.test(first.text) || !datacontenttype.includes('json')) {
    return { value: own.map(({ text }) => text.slice(2)).join('\n'), place: new Place(file, () => first.number) };
  }
  const text = own.map((line) => line.text).join('\n');
  const numbers = own.map(({ number }) => number);
  const [document] = readDocuments(new Source(file, text, numbers), warnings);
  return document;
}
