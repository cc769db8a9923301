import picocolors from 'picocolors';
import type { Message } from '../../api/plan.js';
import { describeEmit } from '../../controller/emitter.js';
import type { Run } from '../../controller/reconcile.js';
import { type Redact, redactText } from '../../redaction/redact.js';
import { printable, someOf } from '../../support/text.js';

export type Style = 'bold' | 'dim' | 'cyan' | 'green' | 'yellow' | 'red';
export type Span = string | readonly [Style, string];

export const SIGNS = { create: '+', patch: '~', delete: '-' } as const;
const SIGN_STYLES: Partial<Record<string, Style>> = { '+': 'green', '~': 'yellow', '-': 'red' };

/** A message, an event, a function's error, or why it cannot run at all. */
export interface Statement {
  readonly type: Message['type'] | 'emit' | 'idle' | 'error';
  readonly message: string;
}

const STATEMENTS = {
  wait: ['yellow', 'waits for'],
  warning: ['yellow', 'warns:'],
  note: ['dim', 'notes:'],
  emit: ['green', 'would send'],
  idle: ['yellow', 'is idle:'],
  error: ['red', 'failed:'],
} as const;

/** The one way out for a report. Text is redacted and made harmless first, and coloured afterwards. */
export class Printer {
  readonly #write: (text: string) => void;
  readonly #colours: ReturnType<typeof picocolors.createColors>;

  constructor(
    write: (text: string) => void /** For the objects that a report shows. */,
    readonly redact: Redact,
    { colour = false } = {},
  ) {
    this.#write = write;
    this.#colours = picocolors.createColors(colour);
  }

  line(depth = 0, ...spans: readonly (Span | undefined)[]): void {
    const indent = '  '.repeat(depth);
    // Further lines are indented, so that no text can pass for a line of the report.
    const clean = (text: string) => printable(redactText(text)).replaceAll('\n', `\n${indent}    `);
    const parts = spans.flatMap((span) => {
      if (!span) return [];
      return typeof span === 'string' ? clean(span) : this.#colours[span[0]](clean(span[1]));
    });
    this.#write(`${indent}${parts.join(' ')}\n`);
  }

  /** Lines that begin with a sign, in its colour. Those beyond `limit` are only counted. */
  signed(depth: number, lines: readonly string[], limit = Infinity): void {
    const shown = lines.length > limit + 1 ? lines.slice(0, limit) : lines;
    for (const line of shown) this.line(depth, [SIGN_STYLES[line.charAt(0)] ?? 'dim', line]);
    if (shown.length < lines.length) this.line(depth, ['dim', `… and ${lines.length - shown.length} more`]);
  }

  statement(depth: number, speaker: string, { type, message }: Statement, keys: readonly string[] = []): void {
    this.line(
      depth,
      ['cyan', speaker],
      STATEMENTS[type],
      message,
      keys.length > 0 ? ['dim', `(${someOf(keys)})`] : undefined,
    );
  }
}

export function statementsOf({
  emitted = [],
  messages,
  errors,
}: Pick<Run, 'emitted' | 'messages' | 'errors'>): Statement[] {
  const events = emitted.map((emit) => ({ type: 'emit', message: `${describeEmit(emit)}: ${emit.reason}` }) as const);
  return [...events, ...messages, ...errors.map(({ message }) => ({ type: 'error', message }) as const)];
}

/** `3 created, 1 deleted`, or nothing if all are zero. */
export function talliedWrites(
  totals: Readonly<Record<keyof typeof SIGNS, number>>,
  words: readonly [string, string, string],
): string | undefined {
  const counts = [totals.create, totals.patch, totals.delete];
  const parts = counts.flatMap((count, i) => (count > 0 ? `${count.toLocaleString('en-US')} ${words[i] ?? ''}` : []));
  return parts.length > 0 ? parts.join(', ') : undefined;
}
