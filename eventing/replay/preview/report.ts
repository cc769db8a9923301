import { describe, refOf } from '../../kube/objects.js';
import { timestamp } from '../../kube/time.js';
import type { Redact } from '../../redaction/redact.js';
import { diffOf } from '../report/diff.js';
import { counted, type Printer, SIGNS, someOf, talliedWrites } from '../report/printer.js';
import { abstracted, type Cause, type Group, type Planned, type Summary } from './groups.js';

const HEADINGS: Readonly<Record<Cause, string>> = {
  edit: 'Your change',
  proposed: 'What it causes',
  pending: 'Pending anyway',
  averted: 'Pending now, but not with your change',
};
const CAUSES = Object.keys(HEADINGS) as readonly Cause[];

const MOST_DIFF_LINES = 30;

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
  const { changes, statements, hasProposal } = summary;
  const depth = hasProposal ? 1 : 0;
  for (const cause of CAUSES.filter((cause) => changes[cause].length > 0)) {
    if (hasProposal) printer.line(0, ['bold', HEADINGS[cause]]);
    for (const group of changes[cause]) printChange(group, printer, depth, cause !== 'averted');
  }
  for (const { by, keys, ...statement } of statements) printer.statement(0, by, statement, keys);
  if (statements.length > 0) printer.line();

  const tally = (...causes: Cause[]) =>
    talliedWrites(totalsOf(summary, causes), ['to create', 'to patch', 'to delete']) ?? 'no changes';
  const failed = statements.filter(({ type }) => type === 'error').reduce((sum, { keys }) => sum + keys.length, 0);
  printer.line(
    0,
    [
      'bold',
      hasProposal
        ? `From your change: ${tally('proposed')}. Pending anyway: ${tally('pending')}.`
        : `Plan: ${tally('pending')}.`,
    ],
    failed > 0 ? ['red', `${counted(failed, 'failure')}.`] : undefined,
  );
}

function printChange(group: Group<Planned>, printer: Printer, outer: number, withDiff: boolean): void {
  const { by, reason, type, object, key, keys } = group;
  if (by !== undefined) printer.line(outer, ['cyan', `${by}:`], reason);
  const depth = by === undefined ? outer : outer + 1;
  const many = `${abstracted(describe(object), key)} × ${keys.length.toLocaleString('en-US')} (${someOf(keys)})`;
  printer.signed(depth, [`${SIGNS[type]} ${keys.length > 1 ? many : describe(object)}`]);
  // A patch is shown in full. A new object may run to hundreds of lines.
  if (withDiff)
    printer.signed(depth + 2, diffOf(group, printer.redact), type === 'create' ? MOST_DIFF_LINES : Infinity);
  printer.line();
}

/** The same as data, with every key and no diff cut short. */
export function planData(summary: Summary, now: Date, redact: Redact): unknown {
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
    changes: changesOf('proposed', 'pending'),
    ...(summary.hasProposal && { edits: changesOf('edit'), averted: changesOf('averted') }),
    remarks: summary.statements.map(({ by, type, message, keys }) => ({ function: by, type, message, keys })),
  });
}
