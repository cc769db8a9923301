// Settings of built-in functions that follow from hubfn's namespace and from the choice of functions.
import type { FunctionDefinition } from '../../eventing/api/function.js';
import { TAKE_OVER } from '../../functions/presets.js';
import type { SettingsFile } from './file.js';

/** A cluster's agent gets rights in the namespace of its name, so no cluster may be named after hubfn's. */
export function reserving(namespace: string, chosen: readonly FunctionDefinition[], file: SettingsFile): SettingsFile {
  const hubAccept = chosen.find(({ name }) => name === 'hub-accept');
  if (!hubAccept) return file;
  // A project may have a function of its own under that name.
  const { reservedNames } = (hubAccept.settings.safeParse({}).data ?? {}) as { reservedNames?: string[] };
  if (!reservedNames || reservedNames.includes(namespace)) return file;
  return file.withDefaults({ [hubAccept.name]: { reservedNames: [...reservedNames, namespace] } });
}

/** take-over runs in a pod of its own, and so has to be told what runs beside it. */
export function informingTakeOver(
  namespace: string,
  chosen: readonly FunctionDefinition[],
  file: SettingsFile,
): SettingsFile {
  const others = chosen.filter(({ name }) => name !== TAKE_OVER);
  if (others.length === chosen.length) return file;
  const functions = Object.fromEntries(others.map(({ name }) => [name, file.sections[name] ?? {}]));
  return file.withOverrides({ [TAKE_OVER]: { beside: { namespace, functions } } });
}
