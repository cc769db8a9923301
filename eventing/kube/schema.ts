import * as z from 'zod';
import { metadataSchema } from './metadata.js';
import type { Kind, KubeObject } from './types.js';

/** Compiling a schema would slow a cold start, and pays only over many objects. */
const USES_WORTH_COMPILING = 200;
const checkers = new WeakMap<z.ZodType, { schema: z.ZodType; uses: number }>();

/** Where a value departs from a schema. Every object that is read passes through here. */
export function issuesIn(schema: z.ZodType, value: unknown): z.core.$ZodIssue[] {
  let checker = checkers.get(schema);
  if (!checker) checkers.set(schema, (checker = { schema, uses: 0 }));
  if (++checker.uses === USES_WORTH_COMPILING) checker.schema = z.compile(schema);
  return z.validate(checker.schema, value) ? [] : (schema.safeParse(value).error?.issues ?? []);
}

type KindSpec<Shape> = Pick<Kind, 'apiVersion' | 'kind' | 'plural' | 'namespaced'> &
  Partial<Pick<Kind, 'hasStatus' | 'needsManagedFields'>> & {
    /** The top-level fields that functions read or write. Objects are checked against them and never rewritten: no defaults. */
    readonly fields?: Shape;
  };

/** Declares a kind of object, such as a CRD of your own. */
export function defineKind<Shape extends z.ZodRawShape = z.core.$ZodShape>(
  spec: KindSpec<Shape>,
): Kind<KubeObject & z.infer<z.ZodObject<Shape>>> {
  const { fields, hasStatus = false, needsManagedFields = false, ...names } = spec;
  const schema: z.ZodType = z.object({ metadata: metadataSchema, ...fields });
  return { ...names, hasStatus, needsManagedFields, schema: schema as never };
}
