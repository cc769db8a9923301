import { UsageError } from '../../support/errors.js';
import { formatPath, isRecord, valueAt } from '../../kube/fields.js';
import { sameKind } from '../../kube/objects.js';
import type { Kind, KubeObject } from '../../kube/types.js';
import { readDocuments } from '../input/documents.js';
import { valueDownTo } from '../input/faults.js';
import { readSources } from '../input/files.js';
import { kindRecogniser } from '../input/known-kinds.js';
import { tidy } from '../input/shape.js';
import type { Place } from '../input/source.js';
import { Warnings } from '../input/warnings.js';

/** Marks an object, or an item of a list, that must not be there. For a field, `null` says the same. */
export const ABSENT = '$absent';

export interface Expectation {
  readonly place: Place;
  readonly object: KubeObject;
}

/** Reads `--expect`. Its objects are trimmed and their nulls have meaning, so they are not taken in as manifests are. */
export async function readExpectations(path: string, kinds: readonly Kind[]): Promise<Expectation[]> {
  const expectations: Expectation[] = [];
  const take = (value: unknown, place: Place): void => {
    const items = valueAt(value, ['kind']) === 'List' ? valueAt(value, ['items']) : undefined;
    if (Array.isArray(items)) items.forEach((item, i) => take(item, place.at('items', i)));
    else expectations.push({ place, object: checked(value, place, kinds) });
  };
  for await (const source of readSources([path])) {
    for (const { value, place } of readDocuments(source, new Warnings())) take(value, place);
  }
  if (expectations.length === 0) throw new UsageError(`${path} expects nothing. Fill it from the output of -o yaml.`);
  return expectations;
}

// A slip in what names an object would make its absence pass for ever.
function checked(value: unknown, place: Place, kinds: readonly Kind[]): KubeObject {
  for (const path of [['apiVersion'], ['kind'], ['metadata', 'name']]) {
    if (typeof valueAt(value, path) !== 'string')
      throw place.error(`an expected object needs ${path.join('.')}, as text.`);
  }
  const object = value as KubeObject;
  const known = kinds.find((kind) => sameKind(kind, object)) ?? kinds.find(({ kind }) => kind === object.kind);
  if (known && !sameKind(known, object) && object[ABSENT]) {
    throw place.error(`the apiVersion of ${known.kind} is ${known.apiVersion}.`);
  }
  if (known && sameKind(known, object) && known.namespaced !== (typeof object.metadata.namespace === 'string')) {
    const advice = known.namespaced
      ? 'needs metadata.namespace, as text'
      : 'has no namespace. Remove metadata.namespace';
    throw place.error(`a ${known.kind} ${advice}.`);
  }
  const { warning } = kindRecogniser(kinds)(object);
  if (!known && warning && object[ABSENT]) throw place.error(warning);
  if (known && sameKind(known, object)) checkSpelling(object, known, place);
  checkMarks(value, place, true);
  return object;
}

// A misspelt field is always absent. One that is expected to hold something fails by itself.
function checkSpelling(object: KubeObject, { schema }: Kind, place: Place): void {
  for (const { path, meant } of tidy(structuredClone(object), schema)) {
    const value = valueDownTo(object, path);
    if (!expectsAbsence(value) && !path.some((step) => typeof step === 'number')) continue;
    throw place
      .at(...path)
      .error(`${object.kind} has no field ${formatPath(path)}. Did you mean ${formatPath(meant)}?`);
  }
}

function expectsAbsence(value: unknown): boolean {
  if (Array.isArray(value)) return value.length === 0 || value.some(expectsAbsence);
  return isRecord(value) ? ABSENT in value || Object.values(value).some(expectsAbsence) : value === null;
}

function checkMarks(value: unknown, place: Place, markable: boolean): void {
  if (Array.isArray(value)) value.forEach((item, i) => checkMarks(item, place.at(i), true));
  if (!isRecord(value)) return;
  if (ABSENT in value && !(markable && value[ABSENT] === true)) {
    throw place.at(ABSENT).error(`"${ABSENT}: true" marks an object or a list's item. For a field, give null.`);
  }
  for (const [field, inner] of Object.entries(value))
    if (typeof inner === 'object') checkMarks(inner, place.at(field), false);
}
