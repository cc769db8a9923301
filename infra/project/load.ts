import type { FunctionDefinition } from '../../eventing/api/function.js';
import { atSite, formatSite, siteIn } from '../../eventing/api/sites.js';
import { isRecord, valueAt } from '../../eventing/kube/fields.js';
import { guard } from '../../eventing/mistakes/guard.js';
import { lineWith } from '../../eventing/mistakes/source.js';
import { asError, UsageError } from '../../eventing/support/errors.js';
import { FUNCTIONS } from '../../functions/index.js';
import type { Catalogue } from '../settings/choice.js';
import { compile, evaluate, forEvaluation } from './compile.js';
import { faultInName } from './names.js';

/** Compiles and runs a project's config. */
export async function loadProject(file: string): Promise<Catalogue> {
  const compiled = await compile({ ...forEvaluation(), entryPoints: [file] });
  return { ...catalogueOf(file, (await evaluate(compiled)).default), code: compiled.outputFiles?.[0]?.hash };
}

/** Checks a config. Its functions come first, and the other built-in ones can still be chosen by name. */
export function catalogueOf(file: string, config: unknown): Catalogue {
  const listed = functionsIn(file, config);
  const checked = listed.map((definition, i) => {
    const twin = listed.slice(0, i).find(({ name }) => name === definition.name);
    if (twin === definition) throw new UsageError(`${file} lists ${definition.name} twice. Remove one.`);
    return FUNCTIONS.includes(definition) ? definition : checkedOwn(definition, twin);
  });
  return {
    definitions: [...checked, ...FUNCTIONS.filter((builtIn) => !listed.includes(builtIn))],
    listed: listed.map(({ name }) => name),
  };
}

function functionsIn(file: string, config: unknown): FunctionDefinition[] {
  const functions = valueAt(config, ['functions']);
  if (!Array.isArray(functions))
    throw new UsageError(`${file} must end in: export default defineConfig({ functions: [...] });`);
  const stray = functions.findIndex((entry) => !isRecord(entry) || typeof entry.configure !== 'function');
  if (stray < 0) return functions as FunctionDefinition[];
  const site = lineWith('functions', { file, line: 1 });
  throw new UsageError(atSite(site, `functions[${stray}] is not a function. List what defineFunction returns.`));
}

function checkedOwn(definition: FunctionDefinition, twin: FunctionDefinition | undefined): FunctionDefinition {
  const nameSite = ({ origin }: FunctionDefinition) => lineWith('name', siteIn(origin));
  const other = twin && nameSite(twin);
  const taken = twin && `The name ${twin.name} is taken${other ? `, at ${formatSite(other)}` : ''}. Choose another.`;
  const fault = faultInName(definition.name) ?? taken;
  if (fault) throw new UsageError(atSite(nameSite(definition), fault));

  const guarded = guard(definition);
  try {
    // One that needs settings is checked once it has them.
    if (guarded.settings.safeParse({}).success) guarded.configure();
  } catch (cause) {
    throw new UsageError(asError(cause).message, { cause });
  }
  return guarded;
}
