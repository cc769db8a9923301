import { CORE_SCHEMA, loadAll, type State, Type, YAMLException } from 'js-yaml';
import { TerminalError } from 'hubfn';

export type Path = readonly PropertyKey[];

export interface Document {
  readonly value: unknown;
  /** File and line. Where a path leads nowhere, those of its last step that exists. */
  readonly locate: (path: Path) => string;
}

interface Node {
  readonly value: unknown;
  readonly line: number;
}

// To Kubernetes, as to YAML 1.1, these are booleans too.
const olderBoolean = new Type('!boolean', {
  kind: 'scalar',
  resolve: (text: string) => /^(yes|on|no|off|y|n)$/i.test(text),
  construct: (text: string) => /^(yes|on|y)$/i.test(text),
});
const merge = new Type('tag:yaml.org,2002:merge', { kind: 'scalar', resolve: (text: string) => text === '<<' });
const schema = CORE_SCHEMA.extend({ implicit: [olderBoolean, merge] });

/** A file's documents, less the empty ones. `expand` rewrites each text once it is known to be one. */
export function documentsIn(file: string, source: string, expand: (text: string) => string): Document[] {
  // A list's children are its items. A map's are its keys and values in turn.
  const childrenOf = new Map<unknown, Node[]>();
  const roots: Node[] = [];
  const open = [roots];
  let firstLine = 1;
  const listener = (event: string, state: State): void => {
    if (open.length === 1) firstLine = state.line + 1;
    if (event === 'open') return void open.push([]);
    if (typeof state.result === 'string') state.result = expand(state.result);
    const [value, children = []] = [state.result as unknown, open.pop()];
    if (typeof value === 'object' && !childrenOf.has(value)) childrenOf.set(value, children);
    open.at(-1)?.push({ value, line: open.length === 1 ? firstLine : (children[0]?.line ?? state.line + 1) });
  };
  try {
    loadAll(source, null, { schema, listener });
  } catch (cause) {
    if (!(cause instanceof YAMLException)) throw cause;
    throw new TerminalError(`${file}:${cause.mark.line + 1}: ${cause.reason}`, { cause });
  }

  function locate({ value, line }: Node, [step, ...rest]: Path): string {
    const children = childrenOf.get(value) ?? [];
    const at = typeof step === 'number' ? step : children.findIndex((key, i) => i % 2 === 0 && key.value === step);
    const [marker, child] = [children[at], children[typeof step === 'number' ? at : at + 1]];
    return marker && child ? locate({ value: child.value, line: marker.line }, rest) : `${file}:${line}`;
  }
  return roots
    .filter(({ value }) => value !== null)
    .map((root) => ({ value: root.value, locate: (path) => locate(root, path) }));
}
