import type { Fields } from '../../kube/fields.js';
import { describe, sameKind } from '../../kube/objects.js';
import type { KubeObject, TypeMeta } from '../../kube/types.js';
import type { Place } from './source.js';
import type { ReadOptions } from './types.js';
import type { Warnings } from './warnings.js';

/** What the reader's caller knows of its own kinds. */
export interface Conventions {
  readonly conversions?: readonly Conversion[];
  readonly wrappers?: readonly Wrapper[];
}

/** Stands in for a conversion webhook. `convert` gets an object that has not been checked yet. */
export interface Conversion {
  readonly from: TypeMeta;
  readonly convert: (object: Fields) => Fields;
}

/** A kind that stands for other objects, which some controller or tool makes of it. The version does not matter. */
export interface Wrapper extends TypeMeta {
  readonly contents: (object: KubeObject) => readonly Wrapped[];
  /** Why they are left out, and how to bring them in. It reads on from "which". */
  readonly advice: string;
}

export interface Wrapped {
  readonly kind: string;
  readonly name?: string;
}

/** One warning for each kind within that functions read, and one for all the rest. */
export function warnOfWrapped(
  object: KubeObject,
  place: Place,
  { wrappers = [], kinds }: ReadOptions & Conventions,
  warnings: Warnings,
): void {
  const wrapper = wrappers.find((candidate) => sameKind(candidate, object));
  if (!wrapper) return;
  const groups = new Map<string, string[]>();
  for (const { kind, name } of wrapper.contents(object)) {
    const group = kinds.some((known) => known.kind === kind) ? kind : '';
    groups.set(group, [...(groups.get(group) ?? []), name === undefined ? `a ${kind}` : `${kind} ${name}`]);
  }
  for (const [group, names] of groups) {
    const listed = names.slice(0, 3).join(', ') + (names.length > 3 ? ` and ${names.length - 3} more` : '');
    warnings.add(place, `${describe(object)} stands for ${listed}, which ${wrapper.advice}`, `${object.kind} ${group}`);
  }
}
