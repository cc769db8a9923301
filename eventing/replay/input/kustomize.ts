import { execFile } from 'node:child_process';
import { existsSync, readFileSync, statSync } from 'node:fs';
import { isAbsolute, join, normalize, resolve } from 'node:path';
import { promisify } from 'node:util';
import { type Fields, isRecord } from '../../kube/fields.js';
import { UsageError } from '../../support/errors.js';
import { bytesOf, decode } from './disk.js';
import { readDocuments } from './documents.js';
import { MAX_FILE_BYTES } from './limits.js';
import type { InputFile } from './types.js';
import type { Warnings } from './warnings.js';

export const KUSTOMIZATION_FILES = ['kustomization.yaml', 'kustomization.yml', 'Kustomization'];

/** Neither is given a flag, so plugins, exec functions and Helm stay off: the folder may be a stranger's. */
const RENDERERS = [
  ['kustomize', 'build'],
  ['kubectl', 'kustomize'],
] as const;

const LISTS = ['resources', 'bases', 'generators'];
const INERT = ['apiVersion', 'kind', 'metadata', 'sortOptions'];

interface Kustomization {
  readonly file: string;
  readonly fields: Fields;
}

/** The files that a kustomization comes to, and the kustomizations on the way that name a plugin. */
interface Listing {
  readonly files: string[];
  readonly withPlugins: string[];
}

/** Reads the kustomizations of one folder tree, each once. */
export class Kustomizations {
  readonly #byFolder = new Map<string, Kustomization | undefined>();

  constructor(private readonly warnings: Warnings) {}

  /** The absolute paths of all that these kustomizations are made from, and of the components among them. */
  async partsOf(folders: readonly string[]): Promise<Set<string>> {
    const parts = new Set<string>();
    const reached = new Set(folders.map((folder) => normalize(folder)));
    for (const folder of reached) {
      const { fields = {} } = (await this.#in(folder)) ?? {};
      if (fields.kind === 'Component') parts.add(resolve(folder));
      for (const path of [...LISTS, 'components'].flatMap((list) => textsIn(fields[list]))) {
        parts.add(resolve(folder, path));
        reached.add(join(folder, path));
      }
    }
    return parts;
  }

  /** A kustomization that only lists files needs no program, and its objects keep their own files and lines. */
  async *filesOf(folder: string): AsyncGenerator<InputFile> {
    const listing: Listing = { files: [], withPlugins: [] };
    if (!(await this.#list(folder, listing, []))) {
      yield { name: `<kustomize build ${folder}>`, bytes: await render(folder), kustomization: folder };
      return;
    }
    for (const file of listing.withPlugins) {
      const advice = `For what they make, give "-" and the output of: kustomize build --enable-alpha-plugins ${folder}`;
      this.warnings.add({ file, line: 1 }, `its generators are plugins, which are not run. ${advice}`, 'plugins');
    }
    for (const name of listing.files) yield { name, bytes: await bytesOf(name), kustomization: folder };
  }

  /** Says whether the listing is all there is to it. Whatever is odd is left for kustomize to judge. */
  async #list(folder: string, listing: Listing, above: readonly string[]): Promise<boolean> {
    const kustomization = await this.#in(folder);
    if (!kustomization || above.includes(resolve(folder)) || !onlyLists(kustomization.fields)) return false;
    const generators = textsIn(kustomization.fields.generators);
    if (generators.length > 0) listing.withPlugins.push(kustomization.file);

    for (const entry of LISTS.flatMap((list) => textsIn(kustomization.fields[list]))) {
      const path = join(folder, entry);
      if (isAbsolute(entry) || !existsSync(path)) return false;
      if (statSync(path).isDirectory()) {
        if (!(await this.#list(path, listing, [...above, resolve(folder)]))) return false;
      } else if (normalize(entry).startsWith('..') || (generators.includes(entry) && isBuiltIn(path))) {
        return false;
      } else {
        listing.files.push(path);
      }
    }
    return true;
  }

  async #in(folder: string): Promise<Kustomization | undefined> {
    const id = resolve(folder);
    if (!this.#byFolder.has(id)) {
      const file = KUSTOMIZATION_FILES.map((name) => join(folder, name)).find((path) => existsSync(path));
      this.#byFolder.set(id, file === undefined ? undefined : await this.#read(file));
    }
    return this.#byFolder.get(id);
  }

  async #read(file: string): Promise<Kustomization> {
    const [document] = readDocuments(decode(file, await bytesOf(file)), this.warnings);
    if (!document) throw new UsageError(`${file}: this kustomization is empty. For no object, write "resources: []".`);
    if (!isRecord(document.value)) throw document.place.error('a kustomization must be a map.');
    return { file, fields: document.value };
  }
}

function onlyLists(fields: Fields): boolean {
  return Object.entries(fields).every(([field, value]) => {
    if (INERT.includes(field) || value === null) return true;
    return Array.isArray(value) && value.length === (LISTS.includes(field) ? textsIn(value).length : 0);
  });
}

function textsIn(list: unknown): string[] {
  return Array.isArray(list) ? list.filter((item) => typeof item === 'string') : [];
}

function isBuiltIn(generator: string): boolean {
  return /apiVersion\W+builtin\b/.test(readFileSync(generator, 'utf8'));
}

async function render(folder: string): Promise<Buffer> {
  // A kuberc file can add flags to kubectl's command line.
  const options = { encoding: 'buffer', maxBuffer: MAX_FILE_BYTES, env: { ...process.env, KUBERC: 'off' } } as const;
  for (const [program, verb] of RENDERERS) {
    try {
      // An absolute path cannot be taken for a flag or a URL.
      return (await promisify(execFile)(program, [verb, resolve(folder)], options)).stdout;
    } catch (cause) {
      const { code, stderr, message } = cause as NodeJS.ErrnoException & { stderr?: Buffer };
      if (code === 'ENOENT') continue;
      const advice = 'hubfn switches on no plugin and no Helm. If it needs them, render it yourself and give "-".';
      const said = stderr?.toString().trim() || message;
      throw new UsageError(`${folder}: "${program} ${verb}" failed: ${said}\n${advice}`, { cause });
    }
  }
  throw new UsageError(
    `${folder}: its kustomization does more than list local files. Put kustomize or kubectl on PATH.`,
  );
}
