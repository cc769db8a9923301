import * as z from 'zod';
import type { Kind, KubeObject } from './types.js';

export const stringMap = z.record(z.string(), z.string());

export const metadataSchema = z.object({
  name: z.string(),
  generateName: z.string().optional(),
  namespace: z.string().optional(),
  uid: z.string().optional(),
  resourceVersion: z.string().optional(),
  generation: z.number().optional(),
  creationTimestamp: z.string().nullish(),
  deletionTimestamp: z.string().optional(),
  labels: stringMap.optional(),
  annotations: stringMap.optional(),
  finalizers: z.array(z.string()).optional(),
  ownerReferences: z
    .array(
      z.object({
        apiVersion: z.string(),
        kind: z.string(),
        name: z.string(),
        uid: z.string().optional(),
        controller: z.boolean().optional(),
        blockOwnerDeletion: z.boolean().optional(),
      }),
    )
    .optional(),
  managedFields: z
    .array(z.object({ manager: z.string().optional(), time: z.string().optional(), fieldsV1: z.unknown().optional() }))
    .optional(),
});

export const conditionSchema = z.object({
  type: z.string(),
  status: z.enum(['True', 'False', 'Unknown']),
  reason: z.string().optional(),
  message: z.string().optional(),
  lastTransitionTime: z.string().nullish(),
  observedGeneration: z.number().optional(),
});

export const conditions = z.array(conditionSchema).nullish();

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
    /** The top-level fields that functions read. Objects are checked against them and never rewritten: no defaults. */
    readonly fields?: Shape;
  };

export function defineKind<Shape extends z.ZodRawShape = z.core.$ZodShape>(
  spec: KindSpec<Shape>,
): Kind<KubeObject & z.infer<z.ZodObject<Shape>>> {
  const { fields, hasStatus = false, needsManagedFields = false, ...names } = spec;
  const schema: z.ZodType = z.object({ metadata: metadataSchema, ...fields });
  return { ...names, hasStatus, needsManagedFields, schema: schema as never };
}
