import type { Condition, KubeObject } from './types.js';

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

/** The objects of a kind, from its model. */
export type ObjectFrom<Model> = KubeObject & Json<Omit<Model, 'apiVersion' | 'kind' | 'metadata'>>;
