import { timestamp } from '../../kube/time.js';
import { lastRunsOf, madeIn, type RunResult } from '../engine/loop.js';
import { timeless } from '../engine/messages.js';
import type { Step } from '../engine/replay.js';
import type { Fleet } from './fleet.js';
import type { Excerpt } from './focus.js';
import { counted, someOf } from '../../support/text.js';
import { type Printer, type Statement, statementsOf } from './printer.js';

const MOST_LINES = 12;

/** Things that are alike, and the keys that they happened to. */
class Groups<T> {
  readonly #groups = new Map<string, { first: T; keys: Set<string> }>();

  add(likeness: string, first: T, key: string): void {
    const group = this.#groups.get(likeness) ?? { first, keys: new Set<string>() };
    this.#groups.set(likeness, group);
    if (key) group.keys.add(key);
  }

  /** The groups with the most keys, in the order in which they began. */
  print(printer: Printer, title: string, printOne: (first: T, keys: string[]) => void): void {
    const all = [...this.#groups.values()];
    if (all.length === 0) return;
    const largest = new Set(all.toSorted((a, b) => b.keys.size - a.keys.size).slice(0, MOST_LINES));
    printer.line(0, ['bold', title]);
    for (const { first, keys } of all.filter((group) => largest.has(group))) printOne(first, [...keys]);
    if (all.length > MOST_LINES) printer.line(1, ['dim', `… and ${all.length - MOST_LINES} more`]);
    printer.line();
  }
}

/** A replay on one screen: how the fleet moved, what was written and why, and what went wrong. */
export class Summary {
  readonly #reasons = new Groups<{ fn: string; reason: string }>();
  readonly #troubles = { error: new Groups<Trouble>(), warning: new Groups<Trouble>() };

  constructor(
    private readonly fleet: Fleet,
    private readonly isActor: (run: RunResult) => boolean,
  ) {}

  step({ runs }: Step): void {
    for (const run of runs.filter((run) => !this.isActor(run))) {
      for (const { reason } of madeIn(run).map(({ change }) => change)) {
        this.#reasons.add(likenessOf(run, reason), { fn: run.fn.name, reason }, run.key);
      }
    }
    for (const run of lastRunsOf(runs)) {
      for (const statement of statementsOf(run)) {
        if (statement.type !== 'error' && statement.type !== 'warning') continue;
        this.#troubles[statement.type].add(likenessOf(run, statement.message), { fn: run.fn.name, statement }, run.key);
      }
    }
  }

  print(excerpt: Excerpt, printer: Printer): void {
    this.#printStates(excerpt, printer);
    printMoves(excerpt, printer);
    this.#reasons.print(printer, 'Writes', ({ fn, reason }, keys) =>
      printer.line(1, ['cyan', `${fn}:`], reason, ['dim', `(${someOf(keys)})`]),
    );
    const printTrouble = ({ fn, statement }: Trouble, keys: string[]) => printer.statement(1, fn, statement, keys);
    this.#troubles.warning.print(printer, 'Warnings', printTrouble);
    this.#troubles.error.print(printer, 'Failures', printTrouble);
  }

  #printStates({ start, end, lives }: Excerpt, printer: Printer): void {
    if (lives.size === 0) return;
    const ends = [...lives.values()].map(({ initial, transitions }) => [
      initial,
      (transitions.at(-1) ?? { state: initial }).state,
    ]);
    const width = Math.max(...this.fleet.states.map(({ name }) => name.length));
    printer.line(0, ['bold', counted(lives.size, this.fleet.noun)], `from ${timestamp(start)} to ${timestamp(end)}`);
    for (const { name } of this.fleet.states) {
      const [was, is] = [0, 1].map((side) => ends.filter((states) => states[side] === name).length);
      if (was || is) printer.line(1, name.padEnd(width), `${was ?? 0}`.padStart(5), '→', `${is ?? 0}`);
    }
    printer.line();
  }
}

interface Trouble {
  readonly fn: string;
  readonly statement: Statement;
}

/** Each kind of change of state, with the time of the first. */
function printMoves({ lives }: Excerpt, printer: Printer): void {
  const all = [...lives].flatMap(([name, { initial, transitions }]) =>
    transitions.map(({ time, state }, i) => {
      const from = i === 0 ? initial : transitions[i - 1]?.state;
      return { name, time, move: `${from ?? 'new'} → ${state ?? 'gone'}` };
    }),
  );
  const moves = new Groups<(typeof all)[number]>();
  for (const move of all.sort((a, b) => a.time.getTime() - b.time.getTime())) moves.add(move.move, move, move.name);
  moves.print(printer, 'Changes of state, and when each first happened', ({ time, move }, names) =>
    printer.line(1, ['dim', timestamp(time)], move, ['dim', `(${someOf(names)})`]),
  );
}

function likenessOf({ fn, key }: RunResult, text: string): string {
  const words = timeless(text).split(/([^\w.-]+)/);
  return `${fn.name} ${words.map((word) => (word === key ? '<key>' : word)).join('')}`;
}
