import { FUNCTIONS } from '../../functions/index.js';
import { DEFAULT_FUNCTIONS } from '../../functions/presets.js';
import { runtimeSettings } from '../../infra/settings/settings.js';

const REQUIRED = { 'toolchain-resources': { side: 'member', namespace: 'toolchain-member' } };

/** Just enough settings to configure every function. */
export const SAMPLE_SETTINGS = Object.fromEntries(
  FUNCTIONS.filter(({ settings }) => !settings.safeParse({}).success).map(({ name }) => [name, REQUIRED[name]]),
);

export const DEFAULT_NAMES = [...DEFAULT_FUNCTIONS];
export const ALL_NAMES = FUNCTIONS.map(({ name }) => name);

/** What `loadSetup` gives, without a file. It lets alternatives be chosen together. */
export function setupOf(names, settings = {}) {
  const sections = { ...SAMPLE_SETTINGS, ...settings };
  const functions = FUNCTIONS.filter(({ name }) => names.includes(name));
  return {
    definitions: FUNCTIONS,
    functions: functions.map(({ name, configure }) => configure(sections[name])),
    runtime: runtimeSettings.parse(sections.runtime ?? {}),
    sections,
  };
}
