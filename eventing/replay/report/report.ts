import type { HubFunction } from '../../api/function.js';
import { formatDuration, secondsBetween, timestamp } from '../../kube/time.js';
import type { Write } from '../../controller/apply.js';
import { diffOf } from './diff.js';
import { type RunResult, idOf, lastRunsOf, madeIn, WHOLE_SWEEP } from '../engine/loop.js';
import { counted } from '../../support/text.js';
import { type Printer, type Statement, statementsOf, talliedWrites } from './printer.js';
import { timeless, waitsIn } from '../engine/messages.js';
import type { Step } from '../engine/replay.js';
import { printDiffs, printFields, printWrites } from './writes.js';

export interface ReportOptions {
  /** Shows every write as a diff, and every input too. */
  readonly diff?: boolean;
  /** Those whose writes are told in brief, and not counted. */
  readonly actors?: readonly HubFunction[];
  /** Counts the steps, and tells none. */
  readonly totalsOnly?: boolean;
}

interface News {
  readonly run: RunResult;
  readonly statement: Statement;
}

/** Tells a replay as it goes: each event, what it led to and why, and what is being waited for. */
export class Report {
  readonly #printer: Printer;
  readonly #options: ReportOptions;
  /** What each key has said and still holds to, so that it is not repeated. */
  readonly #said = new Map<string, Set<string>>();
  readonly #waiting = new Set<string>();
  readonly #totals = { events: 0, create: 0, patch: 0, delete: 0, failures: 0 };
  #untold = 0;
  #span?: { readonly start: Date; readonly end: Date };
  #day?: string;

  constructor(printer: Printer, options: ReportOptions = {}) {
    this.#printer = printer;
    this.#options = options;
  }

  get failed(): boolean {
    return this.#totals.failures > 0;
  }

  step(step: Step): void {
    const { time, origin, routine, change, runs } = step;
    this.#span = { start: this.#span?.start ?? time, end: time };
    if (origin) this.#totals.events++;
    const wrote = runs.filter((run) => madeIn(run).length > 0);
    for (const run of wrote.filter(({ fn }) => !this.#options.actors?.includes(fn))) {
      for (const write of madeIn(run)) this.#totals[write.change.type]++;
    }
    const news = this.#newsIn(runs);
    const idle = wrote.length === 0 && news.length === 0;
    if (idle && routine) {
      if (origin) this.#untold++;
      return;
    }
    if (this.#options.totalsOnly) return;

    this.#heading(step);
    this.cause(step);
    for (const run of wrote) this.#writes(run);
    // Under the heading of one object's change, a single key goes without saying.
    const obvious = change && new Set([...wrote, ...news.map(({ run }) => run)].map(({ key }) => key)).size === 1;
    this.#statements(news, { withKeys: !obvious });
    if (idle) this.#nothingToDo(runs);
    this.#printer.line();
  }

  /** What the step's own cause changed in an object that was already there. */
  cause({ change }: Step): void {
    if (!change?.before || !change.after) return;
    if (this.#options.diff) this.#printer.signed(4, diffOf(change, this.#printer.redact));
    else printFields(change, this.#printer);
  }

  close(): void {
    const { events, failures } = this.#totals;
    const seconds = this.#span ? secondsBetween(this.#span.start, this.#span.end) : 0;
    const span = seconds >= 1 ? ` over ${formatDuration(seconds)}` : '';
    const writes = talliedWrites(this.#totals, ['created', 'patched', 'deleted']) ?? 'nothing written';
    this.#printer.line(
      0,
      ['bold', `${counted(events, 'event')}${span}: ${writes}.`],
      this.#untold > 0 ? `${counted(this.#untold, 'recorded event')} led to nothing new.` : undefined,
      this.#waiting.size > 0 ? ['yellow', `${counted(this.#waiting.size, 'wait')} still open.`] : undefined,
      failures > 0 ? ['red', `${counted(failures, 'failure')}.`] : undefined,
    );
  }

  #heading({ time, title, origin }: Step): void {
    const [day = '', clock = ''] = timestamp(time).slice(0, -1).split('T');
    if (day !== this.#day) this.#printer.line(0, ['dim', `${day} (UTC)`]);
    this.#day = day;
    this.#printer.line(0, ['dim', clock], ['bold', title], origin && ['dim', `(${origin.file}:${origin.line})`]);
  }

  #writes(run: RunResult): void {
    const byActor = this.#options.actors?.includes(run.fn);
    const byReason = new Map<string, Write[]>();
    for (const write of madeIn(run)) {
      const { reason } = write.change;
      byReason.set(reason, [...(byReason.get(reason) ?? []), write]);
    }
    for (const [reason, writes] of byReason) {
      this.#printer.line(1, ['cyan', `${run.fn.name}:`], reason);
      if (this.#options.diff) printDiffs(writes, this.#printer);
      else printWrites(writes, this.#printer, { fields: !byActor });
    }
  }

  #statements(news: readonly News[], { withKeys }: { withKeys: boolean }): void {
    const alike = new Map<string, News & { keys: string[] }>();
    for (const { run, statement } of news) {
      const likeness = `${run.fn.name} ${statement.type} ${statement.message}`;
      const group = alike.get(likeness) ?? { run, statement, keys: [] };
      alike.set(likeness, group);
      if (withKeys && run.key !== WHOLE_SWEEP) group.keys.push(run.key);
    }
    for (const { run, statement, keys } of alike.values()) this.#printer.statement(1, run.fn.name, statement, keys);
  }

  // Here a note is welcome, since it says why. Those of a sweep would be too many.
  #nothingToDo(runs: readonly RunResult[]): void {
    const woken = runs.filter(({ fn }) => !this.#options.actors?.includes(fn));
    const names = [...new Set(woken.map(({ fn }) => fn.name))].join(', ');
    this.#printer.line(1, ['dim', names ? `nothing new for ${names}` : 'wakes no function']);
    for (const { fn, messages } of woken.filter(({ screened }) => !screened)) {
      for (const note of messages.filter(({ type }) => type === 'note')) this.#printer.statement(1, fn.name, note);
    }
  }

  /** Every error, and of each key's messages those that it ended the step with. Less what has been told before. */
  #newsIn(runs: readonly RunResult[]): News[] {
    return lastRunsOf(runs).flatMap((run) => {
      const id = idOf(run);
      const statements = statementsOf(run).filter(({ type }) => type !== 'note');
      const byGist = new Map(statements.map((statement) => [timeless(statement.message), statement]));
      const fresh = [...byGist].filter(([gist]) => !this.#said.get(id)?.has(gist));
      this.#said.set(id, new Set(byGist.keys()));
      if (waitsIn(run.messages).length > 0) this.#waiting.add(id);
      else this.#waiting.delete(id);
      this.#totals.failures += fresh.filter(([, { type }]) => type === 'error').length;
      return fresh.map(([, statement]) => ({ run, statement }));
    });
  }
}
