import type { NewFiles } from './files.js';

// The words that JavaScript keeps to itself, and that a Service could be named.
const KEYWORDS = new Set(
  `arguments await break case catch class const continue debugger default delete do else enum eval export extends false
   finally for function if implements import in instanceof interface let new null package private protected public
   return static super switch this throw true try typeof var void while with yield`.split(/\s+/),
);

/** A function that does nothing yet, and its test. */
export function functionFiles(name: string): NewFiles {
  return {
    [`functions/${name}.ts`]: `import { defineFunction, note } from 'hubfn';
import { ManagedCluster } from 'hubfn/ocm';

export default defineFunction({
  name: '${name}',
  summary: 'Does nothing yet',
  // It runs for each of these, when one changes and at every sweep.
  for: ManagedCluster,
  // The kinds of the objects that it creates.
  owns: [],
  // What else it reads or writes, such as { kind: ManagedCluster, verbs: ['patch'] }.
  access: [],

  // Read what is there, and return what should change: ensure(...), patch(...), setLabels(...), remove(...).
  async plan({ name }, { kube }) {
    const cluster = await kube.get(ManagedCluster, { name });
    if (!cluster) return [];
    return [note('there is nothing to do yet')];
  },
});
`,
    [`test/${name}.test.ts`]: `import assert from 'node:assert/strict';
import { test } from 'node:test';
import { objectOf } from 'hubfn';
import { ManagedCluster } from 'hubfn/ocm';
import { testHub } from 'hubfn/testing';
import definition from '../functions/${name}.js';

test('${name} writes what a cluster needs', async () => {
  const hub = await testHub(definition, { objects: [objectOf(ManagedCluster, { name: 'east' })] });

  const { writes } = await hub.run('east');

  // List them as you add them, such as 'patch ManagedCluster east'.
  assert.deepEqual(writes, []);
});
`,
  };
}

export interface Listing {
  readonly importLine: string;
  readonly identifier: string;
  /** The config with the function in it. Absent if its list is not written out where it can be added to. */
  readonly config?: string;
}

const LIST = /^((?!\s*\/\/).*?\bfunctions:\s*\[)([^\]]*)\]/m;
const IMPORT = /^import\b[^'"]*['"].*\r?\n/gm;

export function listingOf(name: string, config: string): Listing {
  const camel = name.replace(/-+(.)/g, (_, letter: string) => letter.toUpperCase());
  const identifier = KEYWORDS.has(camel) || config.split(/\W+/).includes(camel) ? `${camel}Function` : camel;
  const importLine = `import ${identifier} from './functions/${name}.js';`;
  if (!LIST.test(config)) return { importLine, identifier };

  const newline = config.includes('\r\n') ? '\r\n' : '\n';
  // At the front, where no comment or missing comma can be in the way.
  const listed = config.replace(LIST, (_, opening: string, entries: string) => {
    const [gap = ''] = /^\r?\n\s*/.exec(entries) ?? [];
    return entries.trim() === ''
      ? `${opening}${identifier}]`
      : `${opening}${gap}${identifier},${gap ? '' : ' '}${entries}]`;
  });
  const last = [...listed.matchAll(IMPORT)].at(-1);
  const at = last ? last.index + last[0].length : 0;
  return { importLine, identifier, config: listed.slice(0, at) + importLine + newline + listed.slice(at) };
}
