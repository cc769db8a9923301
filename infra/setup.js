// Brings a fresh or outdated checkout up to date before `npm start` and `npm test`. It can rely on Node alone.
import { spawnSync } from 'node:child_process';
import { statSync } from 'node:fs';
import process from 'node:process';

const modified = (file) => statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;

// Installing also builds, through the `prepare` script.
const installed = modified('node_modules/.package-lock.json') >= modified('package-lock.json');
const command = installed ? 'npm run --silent build' : 'npm ci --include=dev --no-audit --no-fund';

process.exitCode = spawnSync(command, { shell: true, stdio: ['ignore', 2, 2] }).status ?? 1;
