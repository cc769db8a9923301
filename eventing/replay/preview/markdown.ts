import { type Redact, redactText } from '../../redaction/redact.js';
import { printable, someOf } from '../../support/text.js';
import { diffOf } from '../report/diff.js';
import { Printer } from '../report/printer.js';
import type { Group, Planned, Said, Summary } from './groups.js';
import { detailsOf, headlineOf, type Impact, phraseOf } from './impact.js';
import { CAUSES, failuresIn, HEADINGS, titleOf, verdictOf, worstFirst } from './report.js';

/** GitHub takes 65,536 characters. Bytes are never fewer, and the rest is for headings and the poster's own marks. */
const MOST_BYTES = 60_000;
/** No section may take more of what is left, so that the later ones show too. */
const SECTION_SHARE = 0.6;
const MOST_NAMES = 10;
const MOST_DIFF_LINES = 20;
const LONGEST_LINE = 400;

/**
 * The plan as a comment on a pull request, with the warnings about its files, which nobody would look for in a log.
 * All text that is not ours stands in a code span or a fence.
 */
export function planMarkdown(summary: Summary, redact: Redact, warnings: readonly string[] = []): string {
  const { impacts, changes, statements } = summary;
  let room = MOST_BYTES;

  /** As many as fit, and a count of the rest. */
  function fitted<T>(items: readonly T[], render: (item: T, previous?: T) => string): { text: string; rest: string[] } {
    const floor = room * (1 - SECTION_SHARE);
    const shown: string[] = [];
    for (const item of items) {
      const text = render(item, items[shown.length - 1]);
      if (room - Buffer.byteLength(text) < floor) break;
      room -= Buffer.byteLength(text);
      shown.push(text);
    }
    const left = items.length - shown.length;
    const rest = left > 0 ? [`${left.toLocaleString('en-US')} more did not fit. \`-o json\` lists them all.`] : [];
    return { text: shown.join('').trimEnd(), rest };
  }

  function section<T>(
    heading: string,
    items: readonly T[],
    render: (item: T, previous?: T) => string,
    open = false,
  ): string[] {
    if (items.length === 0) return [];
    const { text, rest } = fitted(items, render);
    return [`<details${open ? ' open' : ''}><summary>${heading}</summary>`, fenced(text), ...rest, '</details>'];
  }

  const heading = `### hubfn plan${impacts.length > 0 ? `: ${headlineOf(impacts, code)}` : ''}`;
  const listed = fitted(impacts, impactItem);
  const failures = statements.filter(({ type }) => type === 'error');
  const remarks = [
    ...warnings.map((message) => ({ by: 'plan', type: 'warning', message, key: '', keys: [] }) as const),
    ...statements.filter(({ type }) => type === 'warning'),
    ...statements.filter(({ type }) => type !== 'error' && type !== 'warning'),
  ];
  const blocks = [
    heading,
    listed.text,
    ...listed.rest,
    [verdictOf(summary), failuresIn(summary) && `**${failuresIn(summary) ?? ''}**`].filter(Boolean).join(' '),
    ...section('Failures', failures, statementText, true),
    ...section(
      'Warnings and waits',
      remarks,
      statementText,
      remarks.some(({ type }) => type === 'warning'),
    ),
    ...CAUSES.flatMap((cause) =>
      section(summary.hasProposal ? HEADINGS[cause] : 'Changes', worstFirst(changes[cause]), (group, previous) =>
        changeText(group, previous, cause === 'averted' ? [] : diffOf(group, redact)),
      ),
    ),
  ];
  return `${blocks.filter(Boolean).join('\n\n')}\n`;

  function changeText(group: Group<Planned>, previous: Planned | undefined, diff: readonly string[]): string {
    return printed((printer) => {
      if (group.by !== previous?.by || group.reason !== previous?.reason) {
        if (previous) printer.line();
        printer.line(0, `# ${group.by ?? ''}:`, group.reason);
      }
      printer.line(0, titleOf(group));
      printer.signed(
        0,
        diff.map((line) => `${line.charAt(0)}   ${line.slice(1)}`),
        MOST_DIFF_LINES,
      );
    });
  }

  function statementText({ by, keys, ...statement }: Group<Said>): string {
    return printed((printer) => printer.statement(0, by, statement, keys));
  }

  function printed(print: (printer: Printer) => void): string {
    let text = '';
    print(new Printer((line) => (text += `${shortened(line.slice(0, -1))}\n`), redact));
    return text;
  }
}

function impactItem(impact: Impact): string {
  const some = (items: readonly string[]) => someOf(items.map(code), MOST_NAMES);
  const details = detailsOf(impact).map(({ label, items }) => `  - ${label}: ${some(items)}\n`);
  return `- **${phraseOf(impact, code)}**: ${some(impact.names)}\n${details.join('')}`;
}

// No run of backticks within is as long as the one around, so nothing can end the span early.
function code(raw: string): string {
  const text = shortened(printable(redactText(raw)).replace(/\s/g, ' '));
  const ticks = '`'.repeat(longestTicks(text) + 1);
  return ticks.length > 1 ? `${ticks} ${text} ${ticks}` : `\`${text || ' '}\``;
}

function fenced(text: string): string {
  const ticks = '`'.repeat(Math.max(3, longestTicks(text) + 1));
  return `${ticks}diff\n${text}\n${ticks}`;
}

function longestTicks(text: string): number {
  return (text.match(/`+/g) ?? []).reduce((longest, { length }) => Math.max(longest, length), 0);
}

// Only ever after redaction, which a cut could blind.
function shortened(text: string): string {
  return text.length > LONGEST_LINE ? `${text.slice(0, LONGEST_LINE)}…` : text;
}
