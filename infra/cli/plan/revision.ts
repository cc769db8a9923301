import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { mkdtemp, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { isAbsolute, join, relative, resolve, sep } from 'node:path';
import { promisify } from 'node:util';
import { UsageError } from '../../../eventing/support/errors.js';

const SUBMODULE = /^160000 \S+ \d+\t([^\0]*)/;

export interface Checkout {
  /** Where each of the paths is as of the revision, if it was there at all. */
  readonly paths: readonly (string | undefined)[];
  /** Calls its files as git does, `main:clusters/east.yaml`, in a message that names them. */
  readonly renamed: (message: string) => string;
}

/** Lends `work` the tree of a git revision. All of it, since a kustomization may refer to any part. */
export async function withRevision<T>(
  revision: string,
  paths: readonly string[],
  work: (checkout: Checkout) => Promise<T>,
): Promise<T> {
  const tree = await git(['rev-parse', '--verify', '--quiet', '--end-of-options', `${revision}^{tree}`]).catch(() => {
    throw new UsageError(
      `--base ${revision} is neither a file, a folder nor a git revision here. A shallow clone may have to fetch it.`,
    );
  });
  const top = await git(['rev-parse', '--show-toplevel']);
  const places = await Promise.all(paths.map((path) => placeIn(top, path)));

  const scratch = await realpath(await mkdtemp(join(tmpdir(), 'hubfn-base-')));
  const root = join(scratch, 'tree') + sep;
  try {
    // With an index of its own, so that the repository is left as it is.
    const options = { cwd: top, env: { ...process.env, GIT_INDEX_FILE: join(scratch, 'index') } };
    await git(['read-tree', tree], options);
    refuseSubmodules(await git(['ls-files', '--stage', '-z'], options), places);
    await git(['checkout-index', '--all', `--prefix=${root}`], options);
    return await work({
      paths: places.map((place) => (existsSync(join(root, place)) ? join(root, place) : undefined)),
      renamed: (message) => message.replaceAll(root, `${revision}:`),
    });
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

async function placeIn(top: string, path: string): Promise<string> {
  const place = relative(top, await realpath(path).catch(() => resolve(path)));
  if (path !== '-' && place.split(sep)[0] !== '..' && !isAbsolute(place)) return place;
  throw new UsageError(
    `${path} is not in this git repository, so it has no revisions. Give --base a file or a folder.`,
  );
}

// Its files would be missing from the old side alone, and all would look new.
function refuseSubmodules(index: string, places: readonly string[]): void {
  const within = (inner: string, outer: string) => outer === '' || `${inner}/`.startsWith(`${outer}/`);
  for (const entry of index.split('\0')) {
    const submodule = SUBMODULE.exec(entry)?.[1];
    if (submodule === undefined || !places.some((place) => within(submodule, place) || within(place, submodule)))
      continue;
    throw new UsageError(`${submodule} is a git submodule. Check out the old side, and give --base its folder.`);
  }
}

async function git(args: readonly string[], options = {}): Promise<string> {
  const { stdout } = await promisify(execFile)('git', args, { ...options, maxBuffer: Infinity });
  return stdout.trimEnd();
}
