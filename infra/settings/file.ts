import * as z from 'zod';
import { asError, isTerminal, UsageError } from '../../eventing/support/errors.js';
import { type Fields, formatPath, isRecord, valueAt } from '../../eventing/kube/fields.js';
import { bytesOf, decode } from '../../eventing/replay/input/disk.js';
import { readDocuments } from '../../eventing/replay/input/documents.js';
import { Warnings } from '../../eventing/replay/input/warnings.js';
import { suggest } from '../../eventing/support/spelling.js';

type Path = readonly PropertyKey[];

/** A parsed settings file that can say on which line a wrong setting stands. */
export class SettingsFile {
  private constructor(
    readonly sections: Fields,
    private readonly locate: (path: Path) => string,
  ) {}

  static async read(file: string | undefined, sectionNames: readonly string[]): Promise<SettingsFile> {
    if (file === undefined) return new SettingsFile({}, () => 'in the settings file that --config names');
    const [document, second] = readDocuments(decode(file, await bytesOf(file)), new Warnings());
    if (second) throw second.place.error('settings must be one YAML document. Remove the "---".');
    const locate = (path: Path) => (document ? `${file}:${document.place.at(...path).line}` : file);

    const sections = document?.value ?? {};
    if (!isRecord(sections)) throw new UsageError(`${file}: settings must be a map with one section per function.`);
    const unknown = Object.keys(sections).find((name) => !sectionNames.includes(name));
    if (unknown !== undefined) {
      throw new UsageError(`${locate([unknown])}: there is no function ${unknown}. ${suggest(unknown, sectionNames)}`);
    }
    return new SettingsFile(sections, locate);
  }

  /** With these settings wherever the file has none. */
  withDefaults(defaults: Fields): SettingsFile {
    return new SettingsFile(merged(defaults, this.sections), this.locate);
  }

  withOverrides(overrides: Fields): SettingsFile {
    return new SettingsFile(merged(this.sections, overrides), this.locate);
  }

  /** Runs `parse` on one section, and turns its complaints against `schema` into ones that name file and line. */
  parseSection<T>(name: string, schema: z.ZodType, parse: (section: unknown) => T): T {
    try {
      return parse(this.sections[name] ?? {});
    } catch (error) {
      if (isTerminal(error)) throw new UsageError(asError(error).message, { cause: error });
      if (!(error instanceof z.ZodError)) throw error;
      throw new UsageError(error.issues.flatMap((issue) => this.#explain(name, schema, issue)).join('\n'));
    }
  }

  #explain(section: string, schema: z.ZodType, issue: z.core.$ZodIssue): string[] {
    const path = [section, ...issue.path];
    if (issue.code === 'unrecognized_keys') {
      const known = keysAt(schema, issue.path);
      return issue.keys.map(
        (key) => `${this.locate([...path, key])}: ${formatPath(path)} has no setting ${key}. ${suggest(key, known)}`,
      );
    }
    const missing = issue.code !== 'custom' && valueAt(this.sections, path.slice(0, 2).map(String)) === undefined;
    const choices = issue.code === 'invalid_value' ? ` Choose from ${issue.values.join(', ')}.` : '';
    if (missing) return [`${formatPath(path)} must be set (${this.locate(path)}).${choices}`];
    return [`${this.locate(path)}: ${formatPath(path)}: ${issue.message}`];
  }
}

// Unlike in a merge patch, a null removes nothing: it is what a heading with nothing under it reads as.
function merged(under: Fields, over: Fields): Fields {
  const entries = Object.entries(over).map(([key, value]) => {
    const below = under[key];
    return [key, isRecord(below) && isRecord(value) ? merged(below, value) : (value ?? below ?? null)] as const;
  });
  return { ...under, ...Object.fromEntries(entries) };
}

function keysAt(schema: unknown, path: Path): string[] {
  if (schema instanceof z.ZodPipe) return keysAt(schema.in, path);
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodDefault || schema instanceof z.ZodPrefault) {
    return keysAt(schema.unwrap(), path);
  }
  if (schema instanceof z.ZodArray) return keysAt(schema.element, path.slice(1));
  if (!(schema instanceof z.ZodObject)) return [];
  return path.length === 0 ? Object.keys(schema.shape) : keysAt(schema.shape[String(path[0])], path.slice(1));
}
