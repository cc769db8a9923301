import type { Condition } from './types.js';

/** The fields that client-node renames, since other languages reserve their names. */
type WireName<Field> = Field extends `_${infer Name}` ? Name : Field;

/** A model of `@kubernetes/client-node` as the API server sends it: times are text, and `_from` is `from`. */
export type Json<Model> = Model extends Date
  ? string
  : Model extends readonly (infer Item)[]
    ? Json<Item>[]
    : Model extends object
      ? {
          [Field in keyof Model as WireName<Field>]: Field extends 'conditions'
            ? (Json<NonNullable<Model[Field]> extends readonly (infer Item)[] ? Item : never> & Condition)[]
            : Json<Model[Field]>;
        }
      : Model;

/** What a model has beside the fields of every object. */
export type BodyOf<Model> = Json<Omit<Model, 'apiVersion' | 'kind' | 'metadata'>>;
