import { type Command, InvalidArgumentError } from 'commander';
import type { ClusterChoice } from '../../eventing/kube/client/kubeconfig.js';
import { UsageError } from '../../eventing/support/errors.js';
import { FUNCTIONS } from '../../functions/index.js';
import { findConfig } from '../project/find.js';
import { type Catalogue, isChosen } from '../settings/choice.js';
import { type Choice, loadSetup, type Setup } from '../settings/settings.js';

/** The options that every command takes. */
export type GlobalOptions = Choice & ClusterChoice & { readonly project?: boolean };

/** The built-in functions, and those of the project in the working folder. */
export async function catalogueFor(command: Command): Promise<Catalogue> {
  const file = command.optsWithGlobals<GlobalOptions>().project === false ? undefined : findConfig();
  return file ? (await import('../project/load.js')).loadProject(file) : { definitions: FUNCTIONS };
}

export async function setupFor(command: Command, catalogue?: Catalogue): Promise<Setup> {
  const { definitions, listed, code } = catalogue ?? (await catalogueFor(command));
  if (listed?.length === 0 && !isChosen(command.optsWithGlobals())) {
    throw new UsageError('This project lists no functions. Add one: hubfn new NAME');
  }
  return { ...(await loadSetup(definitions, { ...command.optsWithGlobals<GlobalOptions>(), listed })), code };
}

/** A list of names, separated by commas. The option may be repeated. */
export function parseNames(text: string, earlier: readonly string[] = []): string[] {
  const names = text.split(',').flatMap((name) => name.trim() || []);
  if (names.length === 0) throw new InvalidArgumentError('Name at least one function.');
  return [...earlier, ...names];
}

/** For an option that would otherwise drop all but its last value. */
export function parseOnce(text: string, earlier?: string): string {
  if (earlier !== undefined) throw new InvalidArgumentError('Give this option only once.');
  return text;
}

export function parseSeconds(text: string): number {
  const seconds = Number(text);
  if (!(seconds > 0 && seconds <= 86_400)) throw new InvalidArgumentError('Give seconds, above 0 and up to 86400.');
  return seconds;
}
