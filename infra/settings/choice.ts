import type { FunctionDefinition } from '../../eventing/api/function.js';
import { UsageError } from '../../eventing/support/errors.js';
import { suggest } from '../../eventing/support/spelling.js';
import { ALTERNATIVES, DEFAULT_FUNCTIONS, type Preset, PRESETS, TAKE_OVER } from '../../functions/presets.js';

/** The functions that there are to choose from. */
export interface Catalogue {
  readonly definitions: readonly FunctionDefinition[];
  /** In a project, those that its config lists. They take the place of the built-in defaults. */
  readonly listed?: readonly string[];
  /** A digest of the project's code, where that is not part of the running program. */
  readonly code?: string;
}

/** The flags that choose functions. */
export interface FunctionChoice extends Pick<Catalogue, 'listed'> {
  readonly preset?: string;
  /** With a preset, these are added to it. */
  readonly only?: readonly string[];
  readonly takeOver?: boolean;
}

export function isChosen({ preset, only, takeOver = false }: FunctionChoice): boolean {
  return preset !== undefined || only !== undefined || takeOver;
}

export function choose(
  definitions: readonly FunctionDefinition[],
  choice: FunctionChoice,
): { preset?: Preset; chosen: FunctionDefinition[] } {
  const names = isChosen(choice) ? namesIn(choice) : (choice.listed ?? DEFAULT_FUNCTIONS);
  const chosen = names.map((name) => named(definitions, name, 'function'));
  for (const group of ALTERNATIVES) {
    const both = group.filter((name) => names.includes(name));
    if (both.length < 2) continue;
    throw new UsageError(`${both.join(' and ')} do the same job in different ways. Choose one of them.`);
  }
  return { preset: presetIn(choice), chosen: definitions.filter((definition) => chosen.includes(definition)) };
}

/** The functions that the flags name, each once. */
export function namesIn(choice: FunctionChoice): string[] {
  const { only = [], takeOver } = choice;
  const preset = presetIn(choice);
  if (takeOver && !preset) {
    const flags = PRESETS.map(({ name }) => `--preset ${name}`).join(' or ');
    throw new UsageError(`--take-over needs all the jobs of a Go controller to be done. Add ${flags}.`);
  }
  return [...new Set([...(preset?.functions ?? []), ...only, ...(takeOver ? [TAKE_OVER] : [])])];
}

function presetIn({ preset }: FunctionChoice): Preset | undefined {
  return preset === undefined ? undefined : named(PRESETS, preset, 'preset');
}

export function named<T extends { readonly name: string }>(candidates: readonly T[], name: string, noun: string): T {
  const found = candidates.find((candidate) => candidate.name === name);
  if (found) return found;
  const known = candidates.map((candidate) => candidate.name);
  throw new UsageError(`There is no ${noun} ${name}. ${suggest(name, known)}`);
}
