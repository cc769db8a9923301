// `npm run manifests`: brings the committed kustomize bases up to date.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { BASES, committedBases, ROOT } from './bases.js';
import { writeFiles } from './kustomize.js';

const files = await committedBases();
for (const base of Object.values(BASES)) rmSync(join(ROOT, base), { recursive: true, force: true });
writeFiles(ROOT, files);
