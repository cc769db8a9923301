import { existsSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { findBinaries } from '../../infra/local/binaries.js';

// The package that brings kube-apiserver has kubectl too.
const folders = [findBinaries()?.apiServer ?? []].flat().map(dirname).concat(process.env.PATH.split(delimiter));
export const KUBECTL = folders.map((folder) => join(folder, 'kubectl')).find((path) => existsSync(path));

/** The reason to skip, if there is one. CI must not skip. */
export const NEEDS_KUBECTL = !KUBECTL && process.env.CI !== 'true' && 'kubectl was not found';

/** A PATH that has it. */
export const withKubectl = () => dirname(KUBECTL);
