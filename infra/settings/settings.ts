import * as z from 'zod';
import { UsageError } from '../../eventing/support/errors.js';
import type { FunctionDefinition, HubFunction } from '../../eventing/api/function.js';
import { DEFAULT_CONCURRENCY } from '../../eventing/kube/client/transport.js';
import { CONTROLLER_DEFAULTS } from '../../eventing/controller/controller.js';
import { suggest } from '../../eventing/support/spelling.js';
import { SettingsFile } from './file.js';

const count = z.int().min(1);
const seconds = z.number().positive().max(86_400);

/** The `runtime` section: the one that is not a function's. */
export const runtimeSettings = z.strictObject({
  concurrency: count.default(DEFAULT_CONCURRENCY).describe('Requests in flight to the API server, per process.'),
  concurrentKeys: count.default(CONTROLLER_DEFAULTS.concurrentKeys).describe('Keys in progress at once, per function.'),
  maxWaitingKeys: count
    .default(CONTROLLER_DEFAULTS.maxWaitingKeys)
    .describe('Keys that events may queue, per function. Beyond it the answer is 503.'),
  requestTimeoutSeconds: seconds.default(30).describe('Time allowed for one request to the API server.'),
  sweepDeadlineSeconds: seconds
    .default(CONTROLLER_DEFAULTS.sweepDeadlineSeconds)
    .describe('Time allowed for one sweep. What is left over goes to the next.'),
  logLevel: z.enum(['debug', 'info', 'warn', 'error']).default('info').describe('The least severe level to log.'),
});
export type RuntimeSettings = z.infer<typeof runtimeSettings>;

export interface Choice {
  readonly only?: readonly string[];
  /** The path of the settings file. */
  readonly config?: string;
}

export interface Setup {
  readonly functions: readonly HubFunction[];
  readonly runtime: RuntimeSettings;
  /** The settings file's sections, as written. */
  readonly sections: Readonly<Record<string, unknown>>;
}

/**
 * Chooses the functions and applies the settings file, all of which is checked first.
 * `sectionNames` is for a bundle that holds one function: the others' sections are known, but not its business.
 */
export async function loadSetup(
  definitions: readonly FunctionDefinition[],
  { only, config }: Choice,
  sectionNames: readonly string[] = definitions.map(({ name }) => name),
): Promise<Setup> {
  const chosen = only ? chooseByName(definitions, only) : definitions.filter(({ byDefault }) => byDefault);
  const file = await SettingsFile.read(config, ['runtime', ...sectionNames]);
  const configure = ({ name, settings, configure }: FunctionDefinition) => file.parseSection(name, settings, configure);

  for (const { name, settings } of definitions) {
    if (name in file.sections) file.parseSection(name, settings, (section) => settings.parse(section));
  }
  return {
    functions: chosen.map(configure),
    runtime: file.parseSection('runtime', runtimeSettings, (section) => runtimeSettings.parse(section)),
    sections: file.sections,
  };
}

export function chooseByName(
  definitions: readonly FunctionDefinition[],
  names: readonly string[],
): FunctionDefinition[] {
  const known = definitions.map(({ name }) => name);
  const unknown = names.find((name) => !known.includes(name));
  if (unknown !== undefined) throw new UsageError(`There is no function ${unknown}. ${suggest(unknown, known)}`);

  const chosen = definitions.filter(({ name }) => names.includes(name));
  for (const { name, alternativeTo } of chosen) {
    const alternative = alternativeTo.find((other) => names.includes(other));
    if (alternative)
      throw new UsageError(`${name} and ${alternative} do the same job in different ways. Choose one of them.`);
  }
  return chosen;
}
