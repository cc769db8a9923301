import type { KubeObject } from '../../kube/types.js';
import { UsageError } from '../../support/errors.js';
import { nearest } from '../../support/spelling.js';
import { timestamp } from '../../kube/time.js';
import type { Step } from '../engine/replay.js';
import { type Fleet, FleetHistory } from './fleet.js';
import { excerptOf, type Focus, inWindow, stepFor } from './focus.js';
import { Page } from './page/page.js';
import type { Printer } from './printer.js';
import { Report, type ReportOptions } from './report.js';
import { Summary } from './summary.js';

export interface StoryOptions extends ReportOptions, Focus {
  readonly fleet: Fleet;
  /** Prints a summary instead of the steps. */
  readonly summary?: boolean;
  /** Takes the steps as a web page, which are then not printed. */
  readonly onPage?: (html: string) => void;
}

/** Tells the part of a replay that was asked for, in the forms that were asked for. It keeps no step. */
export class Story {
  readonly #printer: Printer;
  readonly #options: StoryOptions;
  readonly #history: FleetHistory;
  readonly #report: Report;
  readonly #summary?: Summary;
  readonly #page?: Page;
  #failed = false;
  #sawKey = false;
  #sawWindow = false;

  constructor(printer: Printer, options: StoryOptions) {
    const { fleet, actors, summary = false, onPage } = options;
    this.#printer = printer;
    this.#options = options;
    this.#history = new FleetHistory(fleet);
    this.#report = new Report(printer, { ...options, totalsOnly: summary || onPage !== undefined });
    if (summary) this.#summary = new Summary(fleet, ({ fn }) => actors?.includes(fn) ?? false);
    if (onPage) this.#page = new Page(fleet, printer.redact, { actors });
  }

  /** Whether a function failed, within the focus or not. */
  get failed(): boolean {
    return this.#failed;
  }

  step(whole: Step): void {
    const { key, fleet } = this.#options;
    this.#history.step(whole);
    this.#failed ||= whole.runs.some(({ errors }) => errors.length > 0);
    const step = key === undefined ? whole : stepFor(key, whole, fleet);
    this.#sawKey ||= step !== undefined;
    if (!inWindow(whole.time, this.#options)) return;
    this.#sawWindow = true;
    if (step) for (const teller of [this.#report, this.#summary, this.#page]) teller?.step(step);
  }

  /** Takes the final hub. Throws if the focus misses the replay, so that a slip does not pass for a quiet night. */
  close(objects: readonly KubeObject[]): void {
    this.#history.close(objects);
    this.#requireKey();
    this.#requireWindow();
    const excerpt = excerptOf(this.#history, this.#options);
    this.#summary?.print(excerpt, this.#printer);
    if (this.#page) this.#options.onPage?.(this.#page.render(excerpt));
    this.#report.close();
    if (this.#failed && !this.#report.failed) {
      this.#printer.line(0, ['red', 'A function failed in a part of the replay that is not shown.']);
    }
  }

  #requireKey(): void {
    const { key, fleet } = this.#options;
    if (key === undefined || this.#sawKey || this.#history.lives.has(key)) return;
    const match = nearest(key, [...this.#history.lives.keys()]);
    const advice = match === undefined ? 'Check --key and --only.' : `Did you mean ${match}?`;
    throw new UsageError(`The replay has no ${fleet.noun} or key ${key}. ${advice}`);
  }

  #requireWindow(): void {
    const { start, end } = this.#history.span;
    const { since = start, until = end } = this.#options;
    if (this.#sawWindow || (since <= end && until >= start)) return;
    throw new UsageError(`The replay runs from ${timestamp(start)} to ${timestamp(end)}. Check --since and --until.`);
  }
}
