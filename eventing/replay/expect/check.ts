import { isDeepStrictEqual } from 'node:util';
import { type Fields, isRecord, valueAt } from '../../kube/fields.js';
import { describe, objectId } from '../../kube/objects.js';
import type { KubeObject } from '../../kube/types.js';
import type { Redact } from '../../redaction/redact.js';
import { diffLines, withoutServerMetadata } from '../report/diff.js';
import { ABSENT, type Expectation } from './read.js';
import { isSharedList, itemsOf } from '../engine/items.js';
import { counted } from '../../support/text.js';
import type { Printer } from '../report/printer.js';

/** Compares the hub's objects with the expected ones, prints the outcome, and says whether all were met. */
export function checkExpectations(
  expectations: readonly Expectation[],
  objects: readonly KubeObject[],
  printer: Printer,
): boolean {
  const byId = new Map(objects.map((object) => [objectId(object, object.metadata), object]));
  let unmet = 0;
  for (const { place, object } of expectations) {
    const fault = faultOf(object, byId.get(objectId(object, object.metadata)), printer.redact);
    if (!fault) continue;
    unmet++;
    printer.line();
    printer.line(0, ['bold', `${describe(object)} ${fault.verdict}`], ['dim', `(${place.file}:${place.line})`]);
    printer.signed(1, fault.diff ?? []);
  }

  const all = counted(expectations.length, 'expectation');
  if (unmet > 0) printer.line();
  printer.line(0, unmet > 0 ? ['red', `${unmet} of ${all} not met.`] : ['green', `${all} met.`]);
  return unmet === 0;
}

function faultOf(
  wanted: KubeObject,
  live: KubeObject | undefined,
  redact: Redact,
): { verdict: string; diff?: string[] } | undefined {
  if (isAbsence(wanted)) return live && { verdict: 'should be absent, and is there' };
  if (!live) return { verdict: 'is missing' };
  // `-o yaml` prints redacted objects, so that is what an expectation is made from.
  const [expected, actual] = [wanted, live].map((object) => redact(withoutServerMetadata(object)));
  const found = seenAs('', expected, actual);
  if (isDeepStrictEqual(expected, found)) return undefined;
  return { verdict: 'differs: - expected, + found', diff: diffLines(expected, found) };
}

/** `actual`, cut down to what `expected` speaks of. Where it meets the expectation, the two are equal. */
function seenAs(field: string, expected: unknown, actual: unknown): unknown {
  if (expected === null) return actual ?? null;
  if (Array.isArray(expected)) {
    const items = actual ?? [];
    return Array.isArray(items) ? itemsSeenAs(field, expected, items) : actual;
  }
  if (!isRecord(expected) || !isRecord(actual ?? {})) return actual;
  const fields = Object.entries(expected).map(([name, value]) => [name, seenAs(name, value, valueAt(actual, [name]))]);
  return Object.fromEntries(fields.filter(([, value]) => value !== undefined));
}

function itemsSeenAs(field: string, expected: readonly unknown[], actual: readonly unknown[]): unknown[] {
  // An empty list, or one of plain values such as a rule's verbs, is meant in full.
  if (expected.length === 0 || (!isSharedList(field) && !expected.some(isRecord))) return [...actual];

  const meets = (wanted: unknown) => (item: unknown) => isDeepStrictEqual(wanted, seenAs('', wanted, item));
  const spare = [...actual];
  const take = (index: number) => (index < 0 ? undefined : spare.splice(index, 1)[0]);
  const matches = expected.map((wanted) => (isAbsence(wanted) ? undefined : take(spare.findIndex(meets(wanted)))));

  return expected.flatMap((wanted, i) => {
    if (isAbsence(wanted)) {
      const { [ABSENT]: absent, ...pattern } = wanted;
      return [actual.find(meets(pattern)) ?? wanted];
    }
    if (matches[i] !== undefined) return [wanted];
    const counterpart = take(spare.findIndex((item) => isCounterpart(field, wanted, item)));
    return counterpart === undefined ? [] : [seenAs('', wanted, counterpart)];
  });
}

// Which item to show beside an expected one that nothing meets.
function isCounterpart(field: string, wanted: unknown, item: unknown): boolean {
  if (isSharedList(field)) return itemsOf(field, [wanted, item]) === undefined;
  return ['kind', 'name'].every((part) => [undefined, valueAt(item, [part])].includes(valueAt(wanted, [part])));
}

function isAbsence(value: unknown): value is Fields & { [ABSENT]: true } {
  return valueAt(value, [ABSENT]) === true;
}
