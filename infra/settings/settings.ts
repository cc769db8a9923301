import * as z from 'zod';
import type { FunctionDefinition, HubFunction } from '../../eventing/api/function.js';
import { DEFAULT_CONCURRENCY } from '../../eventing/kube/client/transport.js';
import { CONTROLLER_DEFAULTS } from '../../eventing/controller/controller.js';
import { isDnsLabel } from '../../eventing/kube/names.js';
import { rolloutPolicy } from '../../eventing/rollout/policy.js';
import { sweepLeaseGrant } from '../../eventing/telemetry/sweep-leases.js';
import { braked, exceptingOnly } from './brakes.js';
import type { Preset } from '../../functions/presets.js';
import { type Catalogue, choose, type FunctionChoice } from './choice.js';
import { SettingsFile } from './file.js';
import { informingTakeOver, reserving } from './implied.js';

export const DEFAULT_NAMESPACE = 'hubfn';
export const NAMESPACE_RULE = 'A namespace has up to 63 lowercase letters, digits and inner hyphens.';

const count = z.int().min(1);
const seconds = z.number().positive().max(86_400);

/** The `runtime` section: the one that is not a function's. */
export const runtimeSettings = z.strictObject({
  namespace: z
    .string()
    .refine(isDnsLabel, NAMESPACE_RULE)
    .default(DEFAULT_NAMESPACE)
    .describe("hubfn's own namespace, where it is deployed and keeps its state. --namespace overrides it."),
  sweepLeases: z
    .boolean()
    .default(false)
    .describe('After each sweep, renew a Lease that shows the function to be at work. A preset turns it on.'),
  sweepLeaseSeconds: count
    .max(86_400)
    .optional()
    .describe('How long that Lease holds without a good sweep. By default two ticks and two minutes.'),
  rollout: rolloutPolicy.prefault({}).describe('The brake on fleet-wide changes.'),
  concurrency: count.default(DEFAULT_CONCURRENCY).describe('Requests in flight to the API server, per process.'),
  concurrentKeys: count.default(CONTROLLER_DEFAULTS.concurrentKeys).describe('Keys in progress at once, per function.'),
  maxWaitingKeys: count
    .default(CONTROLLER_DEFAULTS.maxWaitingKeys)
    .describe('Keys that events may queue, per function. Beyond it the answer is 503.'),
  requestTimeoutSeconds: seconds.default(30).describe('Time allowed for one request to the API server.'),
  sweepDeadlineSeconds: seconds
    .default(CONTROLLER_DEFAULTS.sweepDeadlineSeconds)
    .describe('Time allowed for one sweep. What is left over goes to the next.'),
  sink: z
    .url({ protocol: /^https?$/ })
    .optional()
    .describe("Where functions' CloudEvents go. By default K_SINK, which the manifests bind to the Broker."),
  logLevel: z.enum(['debug', 'info', 'warn', 'error']).default('info').describe('The least severe level to log.'),
});
export type RuntimeSettings = z.infer<typeof runtimeSettings>;

export interface Choice extends FunctionChoice {
  /** The path of the settings file. */
  readonly config?: string;
  /** Overrides `runtime.namespace`. */
  readonly namespace?: string;
}

export interface Setup extends Catalogue {
  readonly preset?: Preset;
  readonly functions: readonly HubFunction[];
  readonly runtime: RuntimeSettings;
  /** The settings file's sections as written, with what the preset and the flags add. It is all that a pod is told. */
  readonly sections: Readonly<Record<string, unknown>>;
}

/**
 * Chooses the functions and applies the settings file, all of which is checked first.
 * `sectionNames` is for a bundle that holds one function: the others' sections are known, but not its business.
 */
export async function loadSetup(
  definitions: readonly FunctionDefinition[],
  choice: Choice,
  sectionNames: readonly string[] = definitions.map(({ name }) => name),
): Promise<Setup> {
  const { config, namespace } = choice;
  const { preset, chosen } = choose(definitions, choice);
  let file = (await SettingsFile.read(config, ['runtime', ...sectionNames]))
    .withDefaults(preset?.settings ?? {})
    .withOverrides(namespace === undefined ? {} : { runtime: { namespace } });
  const configure = ({ name, settings, configure }: FunctionDefinition) => file.parseSection(name, settings, configure);

  for (const { name, settings } of definitions) {
    if (name in file.sections) file.parseSection(name, settings, (section) => settings.parse(section));
  }
  // A built-in function's bundle cannot know the names of the project that it is deployed with.
  const knowsAll = sectionNames.length === definitions.length;
  const schema = knowsAll ? runtimeSettings.superRefine(exceptingOnly(sectionNames)) : runtimeSettings;
  const runtime = file.parseSection('runtime', runtimeSettings, (section) => schema.parse(section));
  file = reserving(runtime.namespace, chosen, file);
  if (preset) file = informingTakeOver(runtime.namespace, chosen, file);
  if (chosen.some(({ name }) => name === 'notify'))
    file = file.withDefaults({ notify: { namespace: runtime.namespace } });
  return {
    definitions,
    listed: choice.listed,
    preset,
    functions: chosen.map((definition) => underRuntime(configure(definition), runtime, file.sections[definition.name])),
    runtime,
    sections: file.sections,
  };
}

/** Adds what the runtime does in a function's name, with the rights that this takes. */
export function underRuntime(configured: HubFunction, runtime: RuntimeSettings, section: unknown): HubFunction {
  const fn = braked(configured, runtime, section);
  return runtime.sweepLeases ? { ...fn, grants: [...fn.grants, sweepLeaseGrant(fn, runtime.namespace)] } : fn;
}
