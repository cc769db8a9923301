import { fileURLToPath } from 'node:url';
import * as z from 'zod';
import type { FunctionDefinition, HubFunction } from '../api/function.js';
import type { Kind, KubeObject } from '../kube/types.js';
import { guard } from '../mistakes/guard.js';
import { redactorWith } from '../redaction/redact.js';
import { objectIn } from '../replay/engine/intake.js';
import { FileReader } from '../replay/input/file-reader.js';
import { type Input, readInputs } from '../replay/input/index.js';
import { ObjectReader } from '../replay/input/objects.js';
import { Source } from '../replay/input/source.js';
import { Warnings } from '../replay/input/warnings.js';
import { refuseUnknown } from '../support/options.js';
import type { Answers } from './wire.js';

export type Functions = FunctionDefinition | readonly FunctionDefinition[];

/** An object, YAML text, or a list of either. They are checked as a replay's files are. */
export type Manifests = KubeObject | string | readonly Manifests[];

/** Files or folders, as paths from the working folder or as `file:` URLs. */
export type Files = readonly (string | URL)[];

export interface HubOptions {
  /** What the hub holds beforehand. */
  readonly files?: Files;
  /** More of that. Nothing runs until the test says so. */
  readonly objects?: Manifests;
  /** By function name, as in the settings file. */
  readonly settings?: Readonly<Record<string, unknown>>;
  /** Where the clock starts: by default 2030-01-01T12:00:00Z. */
  readonly now?: Date | string;
  /** What `http.fetch` gets. A request that has no answer fails its key. */
  readonly answers?: Answers;
}

/** `HubOptions`, read and checked. */
export interface Fixture {
  readonly functions: readonly HubFunction[];
  readonly kinds: readonly Kind[];
  readonly state: readonly Input[];
  readonly now: Date;
  readonly answers?: Answers;
}

export const HUB_OPTIONS = ['files', 'objects', 'settings', 'now', 'answers'];

/** A failure's message ends up in the logs of CI. */
export const redact = redactorWith([]);

export async function loadFixture(definitions: Functions, options: HubOptions): Promise<Fixture> {
  const { files = [], objects = [], settings = {}, now = '2030-01-01T12:00:00Z', answers } = options;
  const functions = configured([definitions].flat(), settings);
  const kinds = [...new Set(functions.flatMap(({ access }) => access.map(({ kind }) => kind)))];
  const state = [...(await inputsAt(files, kinds)), ...inputsIn(objects, kinds)];
  if (Number.isNaN(new Date(now).getTime())) throw new Error('now must be a time, such as 2030-01-01T12:00:00Z.');
  return { functions, kinds, state, now: new Date(now), answers };
}

function configured(definitions: readonly FunctionDefinition[], settings: Record<string, unknown>): HubFunction[] {
  refuseUnknown(settings, ['runtime', ...definitions.map(({ name }) => name)], 'settings');
  return definitions.map(guard).map(({ name, settings: schema, configure }) => {
    const { error } = schema.safeParse(settings[name] ?? {});
    if (error) throw new Error(`The settings of ${name} do not fit:\n${z.prettifyError(error)}`);
    return configure(settings[name]);
  });
}

export function pathOf(file: string | URL): string {
  return typeof file === 'string' ? file : fileURLToPath(file);
}

export async function inputsAt(files: Files, kinds: readonly Kind[]): Promise<readonly Input[]> {
  const { inputs, warnings } = await readInputs(files.map(pathOf), { kinds });
  warnOf(warnings);
  return inputs;
}

export function inputsIn(manifests: Manifests, kinds: readonly Kind[]): Input[] {
  const [inputs, warnings]: [Input[], Warnings] = [[], new Warnings()];
  const objects = new ObjectReader({ kinds }, warnings);
  for (const item of ([manifests] as unknown[]).flat(Infinity)) {
    const source = typeof item === 'string' ? new Source('<yaml>', item) : new Source('<object>', JSON.stringify(item));
    new FileReader(inputs, objects, warnings).read(source);
  }
  warnOf(warnings.list());
  return inputs;
}

export function objectsIn(manifests: Manifests, kinds: readonly Kind[]): KubeObject[] {
  return inputsIn(manifests, kinds).flatMap((input) => objectIn(input) ?? []);
}

function warnOf(warnings: readonly string[]): void {
  for (const warning of warnings) process.emitWarning(warning, 'HubfnWarning');
}
