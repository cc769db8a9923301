import { readDocuments } from './documents.js';
import { type Document, Place, Source } from './source.js';
import type { Warnings } from './warnings.js';

/** What `kubectl logs` puts before each line with `--prefix` and `--timestamps`. */
const PREFIX = /^(\[[^\]]*\] ?)?(?:\d{4}-\d\d-\d\dT\S+(?: |$))?/;
// The cloud that begins this line seldom survives a Windows console.
const HEADING = /^(?:\S.*)?cloudevents\.Event\s*$/;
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
    /^(?:[^\s#].*)?cloudevents\.Event *$/m.test(text) &&
    /Context Attributes, *$/m.test(text)
  );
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
    } else if (line.text === '  }') {
      const message = 'the log begins within an event, which is left out. Fetch more of it with --tail=-1.';
      warnings.add({ file: source.file, line: line.number }, message);
    }
  }
  return events.map((lines) => toDocument(source.file, lines, warnings));
}

function toDocument(file: string, [heading, ...lines]: [Line, ...Line[]], warnings: Warnings): Document {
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
