import { readdirSync, readFileSync, statSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import packageJson from '../../package.json' with { type: 'json' };
import { inPackage } from '../project/package.js';
import type { Dependency } from './dependency.js';
import type { NewFiles } from './files.js';

/** A file of the project that `hubfn init` copies. */
export function starterFile(...path: string[]): string {
  return inPackage('examples/starter', ...path);
}

/** The starter, and what a package cannot hold: npm drops a .gitignore, and takes a package.json for a boundary. */
export function projectFiles(folder: string, hubfn: Dependency): NewFiles {
  const names = readdirSync(starterFile(), { recursive: true, encoding: 'utf8' });
  const files = names.filter((name) => statSync(starterFile(name)).isFile());
  return {
    ...Object.fromEntries(files.map((name) => [name, readFileSync(starterFile(name))])),
    ...hubfn.files,
    'package.json': `${JSON.stringify(manifestFor(folder, hubfn), undefined, 2)}\n`,
    '.gitignore': 'node_modules\ndist\n',
  };
}

function manifestFor(folder: string, hubfn: Dependency): object {
  const { engines, devDependencies: versions } = packageJson;
  const words =
    basename(resolve(folder))
      .toLowerCase()
      .match(/[a-z0-9]+/g) ?? [];
  return {
    // npm refuses a package that depends on its own name.
    name: words.join('-').replace(/^(hubfn)?$/, 'hub-functions'),
    private: true,
    type: 'module',
    engines,
    scripts: {
      start: 'hubfn replay --state examples/hub.yaml examples/events.yaml',
      test: 'tsc && tsx --test test/*.test.ts',
      build: 'hubfn build',
    },
    dependencies: { hubfn: hubfn.spec, zod: versions.zod },
    devDependencies: { '@types/node': versions['@types/node'], tsx: versions.tsx, typescript: versions.typescript },
  };
}
