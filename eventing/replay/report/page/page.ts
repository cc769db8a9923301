import { createHash } from 'node:crypto';
import type { Redact } from '../../../redaction/redact.js';
import { printable } from '../../../support/text.js';
import type { RunResult } from '../../engine/loop.js';
import type { Step } from '../../engine/replay.js';
import { type Fleet, memberOfObject, runsByMember } from '../fleet.js';
import type { Excerpt } from '../focus.js';
import { Printer } from '../printer.js';
import { Report, type ReportOptions } from '../report.js';
import { MARKUP, SCRIPT, STYLE } from './embedded.js';

/** Stands for the member's name in a text, so that a fleet shares its texts. A Printer lets no such character out. */
const NAME = '\0';
/** Once the page's texts are this long, further events go without diffs. */
const MOST_TEXT = 32 * 1024 * 1024;

/** A member's name, and the numbers of the texts that tell what happened to it. */
type Part = readonly [member: string, texts: readonly number[]];

interface PageEvent {
  readonly time: number;
  readonly title: string;
  readonly origin: string;
  /** The member whose object changed, and the diff. */
  readonly cause: Part;
  readonly parts: readonly Part[];
}

/** A replay as one web page. Its texts are the Report's own, so they say the same and are redacted the same. */
export class Page {
  readonly #events: PageEvent[] = [];
  readonly #texts = new Map<string, number>();
  readonly #printer: Printer;
  readonly #report: Report;
  #lines: string[] = [];
  #room: number;
  #abridgedFrom?: number;

  constructor(
    private readonly fleet: Fleet,
    redact: Redact,
    { mostText = MOST_TEXT, ...options }: ReportOptions & { readonly mostText?: number } = {},
  ) {
    this.#printer = new Printer((line) => this.#lines.push(line), redact);
    this.#report = new Report(this.#printer, { ...options, diff: true });
    this.#room = mostText;
  }

  step(step: Step): void {
    const { time, change, origin, routine } = step;
    const tell = (runs: readonly RunResult[], routine: boolean) => () =>
      this.#report.step({ ...step, change: undefined, runs, routine });
    const parts = [...runsByMember(step.runs, this.fleet)]
      .map(([member, runs]) => this.#part(member, tell(runs, true)))
      .filter(([, texts]) => texts.length > 0);
    if (parts.length === 0 && routine) return;

    const owner = memberOfObject(change?.after ?? change?.before, this.fleet) ?? '';
    if (parts.length === 0) parts.push(this.#part(owner, tell(step.runs, false)));
    const cause = this.#part(owner, () => this.#report.cause(step));
    const [title = '', place = ''] = this.#capture(() => {
      this.#printer.line(0, step.title);
      this.#printer.line(0, origin && `${origin.file}:${origin.line}`);
    });
    this.#events.push({ time: time.getTime(), title: title.trim(), origin: place.trim(), cause, parts });
    if (this.#room < 0) this.#abridgedFrom ??= time.getTime();
  }

  render({ start, end, lives }: Excerpt): string {
    const { noun, states } = this.fleet;
    const numberOf = (state?: string) => states.findIndex(({ name }) => name === state);
    const members = [...lives].map(([name, { initial, transitions }]) => ({
      name: printable(name),
      initial: numberOf(initial),
      moves: transitions.map(({ time, state }) => [time.getTime(), numberOf(state)]),
    }));
    const [events, texts, abridgedFrom] = [this.#events, [...this.#texts.keys()], this.#abridgedFrom];
    return htmlOf({ noun, states, start: start.getTime(), end: end.getTime(), members, events, texts, abridgedFrom });
  }

  /** One text for each reason or statement that `print` tells, with the lines under it. Headings are left out. */
  #part(member: string, print: () => void): Part {
    const name = printable(member);
    const kept = this.#abridgedFrom === undefined ? /^ / : /^ {2,4}\S/;
    const told = this.#capture(print).filter((line) => kept.test(line));
    const texts = told.length > 0 ? told.join('').split(/^(?= {2}\S)/m) : [];
    return [name, texts.map((text) => this.#numberOf(name ? text.replaceAll(name, NAME) : text))];
  }

  #capture(print: () => void): string[] {
    this.#lines = [];
    print();
    return this.#lines;
  }

  #numberOf(text: string): number {
    const known = this.#texts.get(text);
    if (known !== undefined) return known;
    this.#room -= text.length;
    return this.#texts.set(text, this.#texts.size).size - 1;
  }
}

// The policy lets the page fetch nothing, and run nothing but its own script, whatever its data may hold.
function htmlOf(data: object): string {
  const allow = (text: string) => `'sha256-${createHash('sha256').update(text).digest('base64')}'`;
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src ${allow(STYLE)}; script-src ${allow(SCRIPT)}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>hubfn replay</title>
<style>${STYLE}</style>
${MARKUP}
<script id="data" type="application/json">${JSON.stringify(data).replaceAll('<', '\\u003c')}</script>
<script type="module">${SCRIPT}</script>
</html>
`;
}
