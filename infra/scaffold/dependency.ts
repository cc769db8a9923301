import { execSync } from 'node:child_process';
import { cpSync, existsSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import packageJson from '../../package.json' with { type: 'json' };
import { UsageError } from '../../eventing/support/errors.js';
import { inPackage } from '../project/package.js';
import type { NewFiles } from './files.js';

/** How a project gets hubfn. */
export interface Dependency {
  /** For its package.json. */
  readonly spec: string;
  readonly files?: NewFiles;
}

const TARBALL = 'vendor/hubfn.tgz';

/** A tarball is kept in the project, where its CI and its image build can reach it. By default it is this very hubfn. */
export function dependencyFrom(source: string | undefined): Dependency {
  const vendored = (bytes: Uint8Array) => ({ spec: `file:${TARBALL}`, files: { [TARBALL]: bytes } });
  if (source === undefined) return vendored(ownTarball());

  const path = source.replace(/^file:(\/\/)?/, '');
  if (/\.(tgz|tar\.gz)$/.test(path) && statSync(path, { throwIfNoEntry: false })?.isFile())
    return vendored(readFileSync(path));
  if (/^https?:\/\/[^/]*:[^/]*@/.test(source.replace(/^git\+/, ''))) {
    throw new UsageError('--from holds a password, which would end up in package.json. Give it to git instead.');
  }
  if (/^(git(\+\w+)?:\/\/|git(hub|lab):|https?:\/\/.*\.(tgz|tar\.gz)$)/.test(source)) return { spec: source };
  // npm takes these for git only with the prefix.
  if (/^(https?|ssh):\/\//.test(source)) return { spec: `git+${source}` };
  if (/^\w+@[\w.-]+:/.test(source)) return { spec: `git+ssh://${source}` };
  if (['.git', 'HEAD'].some((sign) => existsSync(join(path, sign))))
    return { spec: `git+${pathToFileURL(resolve(path)).href}` };
  throw new UsageError(
    `--from: there is no tarball or git repository at ${source}. Give what "npm pack" wrote, or a git URL.`,
  );
}

function ownTarball(): Uint8Array {
  if (!existsSync(inPackage('dist/types'))) {
    throw new UsageError(
      'This hubfn was built without its types. Run "npm run prepare" in its folder, or give --from.',
    );
  }
  // A copy without the scripts is packed, since some versions of npm would build it again whatever they are told.
  const { scripts, devDependencies, ...manifest } = packageJson;
  const folder = mkdtempSync(join(tmpdir(), 'hubfn-'));
  try {
    for (const pattern of [...manifest.files, 'README.md']) {
      const [top = ''] = pattern.split('/');
      cpSync(inPackage(top), join(folder, top), { recursive: true });
    }
    writeFileSync(join(folder, 'package.json'), JSON.stringify(manifest, undefined, 2));
    const name = execSync('npm pack --offline --silent --no-update-notifier', { cwd: folder, encoding: 'utf8' });
    return readFileSync(join(folder, name.trim()));
  } finally {
    rmSync(folder, { recursive: true });
  }
}
