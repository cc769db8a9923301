import { UsageError } from '../../eventing/support/errors.js';
import { sameKind } from '../../eventing/kube/objects.js';
import type { Kind } from '../../eventing/kube/types.js';
import { readInputs } from '../../eventing/replay/input/index.js';
import type { Input, ReadOptions } from '../../eventing/replay/input/types.js';
import { Printer } from '../../eventing/replay/report/printer.js';
import { OCM_CONVENTIONS } from '../../functions/_ocm/conventions.js';
import { kindsMissingFrom } from '../../functions/_ocm/dumps.js';
import type { Setup } from '../settings/settings.js';
import { redact } from './redact.js';

/** Where a command writes. Tests pass their own. */
export interface Terminal {
  readonly stdout: Output;
  readonly stderr: Output;
}

export interface Output {
  readonly isTTY?: boolean;
  write(text: string): unknown;
}

export function printerOn(output: Output): Printer {
  const colour = output.isTTY === true && !process.env.NO_COLOR && process.env.TERM !== 'dumb';
  return new Printer((text) => output.write(text), redact, { colour });
}

export function printWarning(stderr: Output, message: string): void {
  printerOn(stderr).line(0, ['yellow', 'warning:'], message);
}

/** The kinds of every function that can be configured, so that a file is checked the same whichever are chosen. */
export function knownKinds({ definitions, sections }: Setup): Kind[] {
  const functions = definitions.flatMap(({ name, settings, configure }) =>
    settings.safeParse(sections[name] ?? {}).success ? [configure(sections[name] ?? {})] : [],
  );
  return [...new Set(functions.flatMap(({ watches, access }) => [...watches, ...access]).map(({ kind }) => kind))];
}

/** Reads and checks files, and prints the warnings about them. Only a replay can take its recordings `streamed`. */
export async function readFiles(
  paths: readonly string[],
  kinds: readonly Kind[],
  stderr: Output,
  recordings: ReadOptions['recordings'] = 'final',
): Promise<readonly Input[]> {
  if (paths.length === 0) return [];
  const { inputs, warnings } = await readInputs(paths, { kinds, recordings, ...OCM_CONVENTIONS });
  for (const warning of warnings) printWarning(stderr, warning);
  return inputs;
}

/** A dump or a recording holds only what it was taken for. Other functions would set about making all that it lacks. */
export function warnOfUnrecorded(inputs: readonly Input[], { functions }: Setup, stderr: Output): void {
  const first = inputs.find(({ type }) => type === 'recording');
  if (!first) warnOfPartialDump(inputs, functions, stderr);
  for (const input of inputs) {
    if (input.type !== 'recording' || !input.functions || (input.part && input !== first)) continue;
    const recorded = input.functions;
    const others = functions.map(({ name }) => name).filter((name) => !recorded.includes(name));
    if (others.length === 0) continue;
    const fault = `${input.origin.file} was not recorded for ${others.join(', ')}, and may lack what they read.`;
    printWarning(stderr, `${fault} Add --only ${recorded.join()}.`);
  }
}

function warnOfPartialDump(inputs: readonly Input[], functions: Setup['functions'], stderr: Output): void {
  const dumped = inputs.flatMap((input) => (input.type === 'manifest' ? input.object : []));
  const isRead = (kind: Kind) => functions.some(({ access }) => access.some((one) => sameKind(one.kind, kind)));
  const missing = kindsMissingFrom(dumped).filter(isRead);
  if (missing.length === 0) return;
  const command = `hubfn record --only ${functions.map(({ name }) => name).join()} --duration 0s hub.jsonl`;
  const fault = `this dump seems partial: it lacks the hub's ${missing.map(({ plural }) => plural).join(', ')}`;
  printWarning(stderr, `${fault}, so changes may be shown that the hub does not need. For a whole one: ${command}`);
}

export function requireOneStandardInput(paths: readonly string[]): void {
  if (paths.filter((path) => path === '-').length > 1) {
    throw new UsageError('Standard input can be read only once. Give "-" once, and files for the rest.');
  }
}
