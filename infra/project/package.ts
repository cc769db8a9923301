import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

/** What the package exports, and each one's source. It is built as `dist/lib/NAME.js` and `dist/types/NAME.d.ts`. */
export const ENTRY_POINTS = [
  { specifier: 'hubfn', name: 'index', source: 'eventing/api/index.ts' },
  { specifier: 'hubfn/kinds', name: 'kinds', source: 'eventing/api/kinds.ts' },
  { specifier: 'hubfn/ocm', name: 'ocm', source: 'functions/ocm.ts' },
  { specifier: 'hubfn/testing', name: 'testing', source: 'eventing/testing/index.ts' },
] as const;

/** A path in the installed package. It holds once this module is part of `dist/hubfn.js`. */
export function inPackage(...path: string[]): string {
  return join(fileURLToPath(new URL('..', import.meta.url)), ...path);
}
