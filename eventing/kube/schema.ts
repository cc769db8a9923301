import * as z from 'zod';
import { Mistake, refuseUnknown } from '../support/options.js';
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

/** A kind's names and scope, as its CRD states them. */
export type KindSpec = Pick<Kind, 'apiVersion' | 'kind' | 'plural' | 'namespaced'> &
  Partial<Pick<Kind, 'hasStatus' | 'needsManagedFields'>>;

const REQUIRED = { apiVersion: 'string', kind: 'string', plural: 'string', namespaced: 'boolean' };

/**
 * Declares a kind of object, such as a CRD of your own. `fields` holds a zod schema for each top-level field that
 * functions use. It types the objects, and each one that is read is checked against it, but never rewritten.
 */
export function defineKind<Shape extends z.ZodRawShape>(
  spec: KindSpec & { readonly fields: Shape },
): Kind<KubeObject & z.infer<z.ZodObject<Shape>>>;
/** Declares a kind whose top-level fields are given as a type, as `hubfn kind` writes it. Only `fields` are checked. */
export function defineKind<Body extends object = object>(
  spec: KindSpec & { readonly fields?: z.ZodRawShape },
): Kind<KubeObject & Body>;
export function defineKind(spec: KindSpec & { readonly fields?: z.ZodRawShape }): Kind {
  refuseUnknown(spec, [...Object.keys(REQUIRED), 'hasStatus', 'needsManagedFields', 'fields'], 'defineKind');
  for (const [part, type] of Object.entries(REQUIRED)) {
    if (typeof Reflect.get(spec, part) !== type) throw new Mistake(`defineKind: ${part} must be a ${type}.`, part);
  }
  const { fields, hasStatus = false, needsManagedFields = false, ...names } = spec;
  const schema: z.ZodType = z.object({ metadata: metadataSchema, ...fields });
  return { ...names, hasStatus, needsManagedFields, schema: schema as never };
}
