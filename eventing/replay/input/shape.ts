import * as z from 'zod';
import { type Fields, isRecord } from '../../kube/fields.js';
import { slipFor } from '../../support/spelling.js';
import type { Path } from './source.js';

/** A field that functions will not see, though it was most likely meant for them. */
export interface Slip {
  readonly path: Path;
  readonly meant: Path;
}

/** Does to nulls what the API server does, in place, and notes the slips. `path` is a stack that it leaves as it was. */
type Tidier = (value: unknown, path: PropertyKey[], slips: Slip[]) => void;

// Dumps are large, so each schema is taken apart only once.
const tidiers = new WeakMap<z.ZodType, Tidier | undefined>();

/** Tidies the parts of an object that `schema` describes. What lies beyond them, such as embedded manifests, stays. */
export function tidy(object: Fields, schema: z.ZodType): Slip[] {
  if (!tidiers.has(schema)) tidiers.set(schema, tidierFor(schema, true));
  const slips: Slip[] = [];
  tidiers.get(schema)?.(object, [], slips);
  return slips;
}

function unwrapped(schema: unknown): unknown {
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodNullable) return unwrapped(schema.unwrap());
  return schema instanceof z.ZodPipe ? unwrapped(schema.in) : schema;
}

function tidierFor(wrapped: unknown, isRoot = false): Tidier | undefined {
  const schema = unwrapped(wrapped);
  if (schema instanceof z.ZodObject) return objectTidier(schema.shape, isRoot);
  if (schema instanceof z.ZodRecord) return schema.valueType instanceof z.ZodString ? tidyStringMap : undefined;

  const tidyItem = schema instanceof z.ZodArray ? tidierFor(schema.element) : undefined;
  if (!tidyItem) return undefined;
  return (value, path, slips) => {
    if (!Array.isArray(value)) return;
    value.forEach((item, index) => {
      path.push(index);
      tidyItem(item, path, slips);
      path.pop();
    });
  };
}

// Go decodes a null in a map of strings, such as a label without a value, as the empty string.
function tidyStringMap(value: unknown): void {
  if (isRecord(value)) for (const key in value) value[key] ??= '';
}

function objectTidier(shape: Fields, isRoot: boolean): Tidier {
  const fields = new Map(Object.entries(shape).map(([name, schema]) => [name, tidierFor(schema)]));
  const verdicts = new Map<string, Path | undefined>();
  const meantBy = (key: string): Path | undefined => {
    if (verdicts.has(key)) return verdicts.get(key);
    const spelling = slipFor(key, [...fields.keys()]);
    verdicts.set(key, spelling !== undefined ? [spelling] : isRoot ? outdented(key, shape) : undefined);
    return verdicts.get(key);
  };

  return (value, path, slips) => {
    if (!isRecord(value)) return;
    for (const key in value) {
      const meant = fields.has(key) ? undefined : meantBy(key);
      if (meant) slips.push({ path: [...path, key], meant: [...path, ...meant] });
      if (value[key] === null) Reflect.deleteProperty(value, key);
      path.push(key);
      fields.get(key)?.(value[key], path, slips);
      path.pop();
    }
  };
}

// A field that has lost its indentation, and so stands beside its parent.
function outdented(key: string, shape: Fields): Path | undefined {
  const parent = ['metadata', 'spec'].find((name) => {
    const schema = unwrapped(shape[name]);
    return schema instanceof z.ZodObject && Object.hasOwn(schema.shape, key);
  });
  return parent === undefined ? undefined : [parent, key];
}
