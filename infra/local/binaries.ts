import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';

export interface Binaries {
  readonly apiServer: string;
  readonly etcd: string;
}

export const HOW_TO_GET_BINARIES =
  'kube-apiserver and etcd were not found. Put them on PATH, point KUBEBUILDER_ASSETS at their folder, ' +
  'or install micromamba, mamba or conda so that they can be fetched from conda-forge.';

const PACKAGES = ['kubernetes-server=1.34', 'etcd'];
const CACHE = join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'hubfn');
const PREFIX = join(CACHE, 'kubernetes-1.34');

export function findBinaries(): Binaries | undefined {
  const folders = [process.env.KUBEBUILDER_ASSETS ?? [], pathFolders(), join(PREFIX, 'bin')].flat();
  const [apiServer, etcd] = [findIn(folders, 'kube-apiserver'), findIn(folders, 'etcd')];
  return apiServer && etcd ? { apiServer, etcd } : undefined;
}

/** Finds the binaries, else installs them from conda-forge into the user's cache. */
export function obtainBinaries(): Binaries | undefined {
  const installer = ['micromamba', 'mamba', 'conda'].map((name) => findIn(pathFolders(), name)).find(Boolean);
  if (installer && !findBinaries()) {
    process.stderr.write(`Installing kube-apiserver and etcd from conda-forge into ${PREFIX}\n`);
    const channel = ['--override-channels', '--channel', 'conda-forge'];
    spawnSync(installer, ['create', '--yes', '--quiet', '--prefix', PREFIX, ...channel, ...PACKAGES], {
      stdio: ['ignore', 2, 2],
    });
  }
  return findBinaries();
}

/** A program on PATH, or one that `.ci/tools` installed. */
export function findProgram(name: string): string | undefined {
  return findIn([...pathFolders(), join(CACHE, 'tools', 'bin')], name);
}

function pathFolders(): string[] {
  return process.env.PATH?.split(delimiter) ?? [];
}

function findIn(folders: readonly string[], program: string): string | undefined {
  return folders.map((folder) => join(folder, program)).find((path) => existsSync(path));
}
