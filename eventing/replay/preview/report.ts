import { describe, refOf } from '../../kube/objects.js';
import { timestamp } from '../../kube/time.js';
import type { Redact } from '../../redaction/redact.js';
import { diffOf } from '../report/diff.js';
import { counted, someOf } from '../../support/text.js';
import { type Printer, SIGNS, talliedWrites } from '../report/printer.js';
import { abstracted, type Cause, type Group, type Planned, type Summary } from './groups.js';
import { detailsOf, headlineOf, type Impact, phraseOf } from './impact.js';

export const HEADINGS: Readonly<Record<Cause, string>> = {
  edit: 'Your change',
  proposed: 'What it causes',
  pending: 'Pending anyway',
  averted: 'Pending now, but not with your change',
};
export const CAUSES = Object.keys(HEADINGS) as readonly Cause[];

const MOST_DIFF_LINES = 30;
const MOST_NAMES = 10;

/** What the functions would write, counted by type. */
export function totalsOf(
  { changes }: Summary,
  causes: readonly Cause[] = ['proposed', 'pending'],
): Record<Planned['type'], number> {
  const totals = { create: 0, patch: 0, delete: 0 };
  for (const { type, keys } of causes.flatMap((cause) => changes[cause])) totals[type] += keys.length;
  return totals;
}

export function printPlan(summary: Summary, printer: Printer): void {
  const { changes, statements, impacts, hasProposal, hasBase } = summary;
  if (impacts.length > 0) printImpacts(impacts, printer);
  const depth = hasProposal ? 1 : 0;
  for (const cause of CAUSES.filter((cause) => changes[cause].length > 0)) {
    if (hasProposal) printer.line(0, ['bold', HEADINGS[cause]]);
    const groups = hasBase ? worstFirst(changes[cause]) : changes[cause];
    for (const group of groups) printChange(group, printer, depth, cause !== 'averted');
  }
  for (const { by, keys, ...statement } of statements) printer.statement(0, by, statement, keys);
  if (statements.length > 0) printer.line();

  const failures = failuresIn(summary);
  printer.line(0, ['bold', verdictOf(summary)], failures && ['red', failures]);
}

/** The counts, in a sentence or a few. */
export function verdictOf(summary: Summary): string {
  const tally = (cause: Cause) =>
    talliedWrites(totalsOf(summary, [cause]), ['to create', 'to patch', 'to delete']) ?? 'no changes';
  if (!summary.hasProposal) return `Plan: ${tally('pending')}.`;
  const pending = ` Pending anyway: ${tally('pending')}.`;
  if (!summary.hasBase) return `From your change: ${tally('proposed')}.${pending}`;
  const anyway = summary.changes.pending.length > 0 ? pending : '';
  return `Your change: ${tally('edit')}. What it causes: ${tally('proposed')}.${anyway}`;
}

export function failuresIn({ statements }: Summary): string | undefined {
  const failed = statements.filter(({ type }) => type === 'error').reduce((sum, { keys }) => sum + keys.length, 0);
  return failed > 0 ? `${counted(failed, 'failure')}.` : undefined;
}

/** Deletions, then patches, then new objects, each in the order in which they happen. */
export function worstFirst(groups: readonly Group<Planned>[]): Group<Planned>[] {
  return ['delete', 'patch', 'create'].flatMap((type) => groups.filter((group) => group.type === type));
}

export function titleOf({ type, object, key, keys }: Group<Planned>): string {
  const many = () => `${abstracted(describe(object), key)} × ${keys.length.toLocaleString('en-US')} (${someOf(keys)})`;
  return `${SIGNS[type]} ${keys.length > 1 ? many() : describe(object)}`;
}

function printImpacts(impacts: readonly Impact[], printer: Printer): void {
  printer.line(0, ['bold', headlineOf(impacts)]);
  for (const impact of impacts) {
    printer.line(1, ['yellow', `${phraseOf(impact)}:`], someOf(impact.names, MOST_NAMES));
    for (const { label, items } of detailsOf(impact)) printer.line(2, ['dim', `${label}:`], someOf(items, MOST_NAMES));
  }
  printer.line();
}

function printChange(group: Group<Planned>, printer: Printer, outer: number, withDiff: boolean): void {
  const { by, reason, type } = group;
  if (by !== undefined) printer.line(outer, ['cyan', `${by}:`], reason);
  const depth = by === undefined ? outer : outer + 1;
  printer.signed(depth, [titleOf(group)]);
  // A patch is shown in full. A new object may run to hundreds of lines.
  if (withDiff)
    printer.signed(depth + 2, diffOf(group, printer.redact), type === 'create' ? MOST_DIFF_LINES : Infinity);
  printer.line();
}

/** The same as data, with every key and no diff cut short. `more` holds the caller's own fields. */
export function planData(summary: Summary, now: Date, redact: Redact, more: object = {}): unknown {
  const changesOf = (...causes: Cause[]) =>
    causes.flatMap((cause) =>
      summary.changes[cause].map((group) => ({
        cause,
        function: group.by,
        type: group.type,
        object: refOf(group.object),
        reason: group.reason,
        count: group.keys.length,
        keys: group.keys,
        diff: diffOf(group, redact).join('\n'),
      })),
    );
  return redact({
    now: timestamp(now),
    totals: totalsOf(summary),
    ...more,
    changes: changesOf('proposed', 'pending'),
    ...(summary.hasProposal && { edits: changesOf('edit'), averted: changesOf('averted') }),
    remarks: summary.statements.map(({ by, type, message, keys }) => ({ function: by, type, message, keys })),
  });
}
