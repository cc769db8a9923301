import { copyFileSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { valueAt } from '../../eventing/kube/fields.js';
import { asError, UsageError } from '../../eventing/support/errors.js';
import { FUNCTIONS } from '../../functions/index.js';
import { compile, evaluate, FOR_NODE, forEvaluation } from './compile.js';
import { ENTRY_POINTS, inPackage } from './package.js';

export interface BuildRequest {
  /** The config's file. */
  readonly config: string;
  readonly names: readonly string[];
  /** Every function that a settings file may have a section for. */
  readonly allNames: readonly string[];
  readonly out: string;
}

/** Writes `NAME.mjs` for each function, and `hubfn.mjs`, which the watcher runs. Returns their paths. */
export async function buildProject({ config, names, allNames, out }: BuildRequest): Promise<string[]> {
  const pathOf = (name: string) => join(out, `${name}.mjs`);
  const builtIn = names.filter((name) => FUNCTIONS.some((definition) => definition.name === name));
  try {
    mkdirSync(out, { recursive: true });
    copyFileSync(inPackage('dist/hubfn.js'), pathOf('hubfn'));
    for (const name of builtIn) copyFileSync(inPackage('dist', `${name}.mjs`), pathOf(name));
  } catch (cause) {
    throw new UsageError(`Cannot write to ${out}: ${asError(cause).message}. Choose another --out.`, { cause });
  }

  const importOf = await importsIn(config);
  const alias = Object.fromEntries(
    ENTRY_POINTS.map(({ specifier, name }) => [specifier, inPackage('dist/lib', `${name}.js`)]),
  );
  for (const name of names.filter((name) => !builtIn.includes(name))) {
    const contents = `
      import { serveOwn } from ${JSON.stringify(inPackage('dist/lib/host.js'))};
      ${importOf(name)}
      await serveOwn(definition, ${JSON.stringify(allNames)});`;
    const stdin = { contents, resolveDir: '.' };
    await compile({ ...FOR_NODE, stdin, alias, minify: true, logLevel: 'silent', outfile: pathOf(name) });
  }
  return [...names, 'hubfn'].map(pathOf);
}

/**
 * How a bundle gets one function as `definition`. From the file that exports it, so that it carries none of the others'
 * code. One that no file exports, such as one made in the config, brings the whole config along.
 */
async function importsIn(config: string): Promise<(name: string) => string> {
  const { metafile } = await compile({ ...forEvaluation(), entryPoints: [config], metafile: true });
  const inputs = Object.entries(metafile?.inputs ?? {});
  const files = inputs
    .filter(([file, { format }]) => format === 'esm' && file !== config && !/^package:|node_modules/.test(file))
    .map(([file]) => JSON.stringify(`./${file}`));
  const fromConfig = `import config from ${JSON.stringify(`./${config}`)};`;
  const contents = [
    fromConfig,
    'export { config };',
    ...files.map((file, i) => `export * as m${i} from ${file};`),
  ].join('\n');
  const modules = await evaluate(await compile({ ...forEvaluation(), stdin: { contents, resolveDir: '.' } }));
  const listed = valueAt(modules.config, ['functions']) as { name: string }[];

  return (name) => {
    const index = listed.findIndex((definition) => definition.name === name);
    // A file comes after those that it imports, so this is never one that merely passes the function on.
    for (const [i, file] of files.entries()) {
      const [exported] = Object.entries(modules[`m${i}`] as object).find(([, value]) => value === listed[index]) ?? [];
      if (exported) return `import { ${exported} as definition } from ${file};`;
    }
    return `${fromConfig} const definition = config.functions[${index}];`;
  };
}
