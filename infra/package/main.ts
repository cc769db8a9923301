// Builds dist/types. With --update it then rewrites the surface's reports and the reference; --check fails if it would.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parseArgs } from 'node:util';
import { createTwoFilesPatch } from 'diff';
import { ROOT } from '../bundle/options.js';
import { ENTRY_POINTS } from '../project/package.js';
import { buildTypes, REPORTS } from './types.js';

const { update, check } = parseArgs({ options: { update: { type: 'boolean' }, check: { type: 'boolean' } } }).values;

buildTypes();
if (update ?? check) {
  const { reference } = await import('./reference.js');
  for (const { name } of ENTRY_POINTS)
    keep(`infra/package/surface/${name}.api.md`, readFileSync(join(REPORTS, `${name}.api.md`), 'utf8'));
  keep('docs/reference.md', await reference());
}

function keep(file: string, wanted: string): void {
  const path = join(ROOT, file);
  const present = existsSync(path) ? readFileSync(path, 'utf8') : '';
  if (update) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, wanted);
  } else if (present !== wanted) {
    console.error(createTwoFilesPatch(file, file, present, wanted));
    console.error(`${file} is not what the source gives. If the change is meant, run: npm run surface`);
    process.exitCode = 1;
  }
}
