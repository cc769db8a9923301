import { join } from 'node:path';
import * as z from 'zod';
import { describe, TerminalError } from 'hubfn';
import { isRecord } from '../_ocm/json.js';
import type { RbacObject } from '../_ocm/rbac.js';
import { documentsIn, type Path } from './documents.js';
import type { TemplateFiles } from './folder.js';
import { SUPPORTED, type Template } from './kinds.js';

const VARIABLE = /\{\{ *\.Namespace *\}\}/g;
// Stands in for the variable during parsing. Being a plain word, it needs no quotes and never becomes a number.
const STAND_IN = 'hubfn0namespace0variable';

type Located = Template & { readonly where: string };

/** Parses and checks templates, in the lexical order of their files. Throws an error that names file and line. */
export function loadTemplates(files: TemplateFiles, namespace: string, folder = ''): Template[] {
  const templates = Object.entries(files)
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .flatMap(([name, text]) => loadFile(join(folder, name), text, namespace));
  if (templates.length === 0) {
    throw new TerminalError(`${folder || 'The templates setting'} holds no object. To run so would prune everything.`);
  }

  const seen = new Map<string, string>();
  for (const { object, where } of templates) {
    const earlier = seen.get(describe(object));
    if (earlier) throw new TerminalError(`${where}: ${describe(object)} is also at ${earlier}. Remove one of them.`);
    seen.set(describe(object), where);
  }
  return templates;
}

function loadFile(file: string, text: string, namespace: string): Located[] {
  const source = text.replace(VARIABLE, STAND_IN);
  const unknown = /\{\{.{0,60}?(\}\}|$)|\{\{/m.exec(source);
  if (unknown) {
    const line = source.slice(0, unknown.index).split('\n').length;
    throw new TerminalError(`${file}:${line}: ${unknown[0]} is unknown. Only {{.Namespace}} is replaced.`);
  }
  return documentsIn(file, source, (scalar) => scalar.replaceAll(STAND_IN, namespace)).map(({ value, locate }) => ({
    ...check(value, namespace, locate),
    where: locate([]),
  }));
}

function check(value: unknown, namespace: string, locate: (path: Path) => string): Template {
  const kindName = isRecord(value) ? value.kind : undefined;
  const supported = SUPPORTED.find(({ kind }) => kind.kind === kindName);
  if (!supported) {
    const found = typeof kindName === 'string' ? `kind ${kindName} is not supported` : 'this document has no kind';
    const known = SUPPORTED.map(({ kind }) => kind.kind).join(', ');
    throw new TerminalError(`${locate(['kind'])}: ${found}. Templates can hold ${known}.`);
  }

  const { kind, schema } = supported;
  const { data, error } = schema.safeParse(value);
  const [issue] = error?.issues ?? [];
  if (issue?.code === 'unrecognized_keys') {
    const path = [...issue.path, ...issue.keys.slice(0, 1)];
    throw new TerminalError(
      `${locate(path)}: a ${kind.kind} template cannot hold ${z.core.toDotPath(path)}. Correct or remove it.`,
    );
  }
  if (issue) throw new TerminalError(`${locate(issue.path)}: ${z.core.toDotPath(issue.path)}: ${issue.message}.`);

  const object = data as RbacObject;
  const { creationTimestamp, namespace: given = namespace, ...metadata } = object.metadata;
  if (kind.namespaced && given !== namespace) {
    throw new TerminalError(
      `${locate(['metadata', 'namespace'])}: ${describe(object)} is outside namespace ${namespace}, ` +
        'where it could never be pruned. Use {{.Namespace}}.',
    );
  }
  return { kind, object: { ...object, metadata: kind.namespaced ? { namespace, ...metadata } : metadata } };
}
