import { load } from 'js-yaml';
import { type JsonExtent, scanJson } from './json-scan.js';
import { MIB } from './limits.js';
import { type Path, Place, type Source, type Span } from './source.js';
import { YAML_OPTIONS } from './yaml-parse.js';

/** Beyond this size, the line on which the value begins must do. */
const LARGEST_PARSE = 32 * MIB;
const SPACE_AND_COMMENTS = /(?:\s|#.*)*/y;

/** The place of a document. Of a long list, only the item in question is ever parsed again. */
export function placeOf(source: Source, span: Span, syntax: 'json' | 'yaml'): Place {
  const { text } = source;
  const findItems = syntax === 'json' ? jsonItems : yamlItems;
  let items: number[] | undefined;
  let whole: OffsetFinder | undefined;
  let extent: JsonExtent | undefined;

  function offsetOf(path: Path): number {
    if (path.length === 0) return span.start;
    // JSON.parse takes any depth in its stride, and the parser that knows positions does not.
    if (syntax === 'json' && (extent ??= scanJson(text, span.start)).ending === 'too deep') return extent.end;
    const inList = path[0] === 'items';
    const [index, ...rest] = path.slice(inList ? 1 : 0);
    if (typeof index === 'number') {
      items ??= findItems(text, span, inList);
      const [start, end = span.end] = items.slice(index, index + 2);
      if (start !== undefined && rest.length === 0) return start;
      if (start !== undefined) return offsetFinder(source, { start, end })(syntax === 'json' ? rest : [0, ...rest]);
    }
    return (whole ??= offsetFinder(source, span))(path);
  }
  return new Place(source.file, (path) => source.originAt(offsetOf(path)).line);
}

type OffsetFinder = (path: Path) => number;

// Where a path leads nowhere, as for a missing field, the answer is the last step that exists.
function offsetFinder(source: Source, { start, end }: Span): OffsetFinder {
  const indent = Math.min(start - source.startOfLine(start), 1000);
  const text = end - start > LARGEST_PARSE ? '' : ' '.repeat(indent) + source.text.slice(start, end);
  const root = outline(text);
  return (path) => {
    let [node, marker] = [root, root];
    for (const step of path) {
      const { children } = unwrapped(node);
      const key = children.findIndex(({ value }, i) => i % 2 === 0 && String(value) === step);
      const [found, value] =
        typeof step === 'number' ? [children[step], children[step]] : [children[key], children[key + 1]];
      if (!found || !value) break;
      [marker, node] = [found, value];
    }
    SPACE_AND_COMMENTS.lastIndex = marker.start;
    return start + marker.start + (SPACE_AND_COMMENTS.exec(text)?.[0].length ?? 0) - indent;
  };
}

/** A list's children are its items. A map's are its keys and values in turn. */
interface Node {
  readonly start: number;
  readonly children: Node[];
  value?: unknown;
}

function outline(text: string): Node {
  const top: Node = { start: 0, children: [] };
  const open = [top];
  try {
    load(text, {
      ...YAML_OPTIONS,
      listener(event, { position, result }) {
        if (event === 'open') {
          const node = { start: position, children: [] };
          open.at(-1)?.children.push(node);
          open.push(node);
        } else {
          (open.pop() ?? top).value = result;
        }
      },
    });
  } catch {
    // An item that was cut out of a list ends in what followed it there.
  }
  return top.children[0] ?? top;
}

// The parser first tries each value as a map's key.
function unwrapped(node: Node): Node {
  const [only, second] = node.children;
  return only && !second && only.value === node.value ? unwrapped(only) : node;
}

function jsonItems(text: string, { start }: Span, inList: boolean): number[] {
  const items: number[] = [];
  let within = !inList;
  scanJson(text, start, (offset, depth) => {
    if (inList && depth === 1) within = /"items"\s*:\s*$/.test(text.slice(Math.max(start, offset - 80), offset));
    else if (within && depth === (inList ? 2 : 1)) items.push(offset);
  });
  return items;
}

// Only block style, as kubectl writes it. There, every line within an item is indented further than its dash.
function yamlItems(text: string, { start, end }: Span, inList: boolean): number[] {
  const document = `\n${text.slice(start, end)}`;
  const opening = (inList ? /\nitems: *(?:\n *(?:#.*)?)*?(?=\n( *)-\s)/ : /^(?=\n()-\s)/).exec(document);
  if (!opening) return [];

  const indent = opening[1]?.length ?? 0;
  const outdented = new RegExp(`\\n {0,${indent}}(?:(-)(?=\\s)|[^\\s#])`, 'g');
  outdented.lastIndex = opening.index + opening[0].length;
  const items: number[] = [];
  for (let line = outdented.exec(document); line?.[1]; line = outdented.exec(document)) {
    items.push(start + line.index + indent);
  }
  return items;
}
