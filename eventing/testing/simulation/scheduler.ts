import { setImmediate as turn } from 'node:timers/promises';
import type { Faults } from './faults.js';
import type { Random } from './random.js';

/** A promise was broken. Any other error is a fault of the test or of the simulation. */
export class Violation extends Error {}

const MOST_MOVES = 20_000;
/** A delayed move is this much less likely to be the next one, so it is overtaken by hundreds. */
const DELAYED = 0.003;
const LONGEST_SILENCE_MS = 60_000;

/** Every delivery, read and write waits here as a move, and nothing else decides their order. */
export class Scheduler {
  moves = 0;
  readonly #waiting: { readonly make: () => unknown; readonly weight: number }[] = [];
  #violation?: string;

  /** `busy`: some delivery has not been answered. */
  constructor(
    private readonly random: Random,
    private readonly faults: Faults,
    private readonly busy: () => boolean,
  ) {}

  add(make: () => unknown, delayed = this.faults.strikes('delay')): void {
    this.#waiting.push({ make, weight: delayed ? DELAYED : 1 });
  }

  /** For those who notice a fault in the middle of a move. The first is thrown once the move is over. */
  fail(message: string): void {
    this.#violation ??= message;
  }

  /** Makes `limit` moves, or all there are. */
  async run(limit = Infinity): Promise<void> {
    for (let made = 0; ; made++) {
      // This waits for every promise that can settle, at a fraction of the cost of a turn of the event loop.
      await new Promise((resolve) => queueMicrotask(() => process.nextTick(resolve)));
      if (this.#waiting.length === 0) await this.#realWork();
      if (this.#violation) throw new Violation(this.#violation);
      if (made === limit || this.#waiting.length === 0) return;
      if (made === MOST_MOVES) throw new Violation('the hub never comes to rest');
      this.moves++;
      await this.#waiting.splice(this.random.weighted(this.#waiting), 1)[0]?.make();
    }
  }

  /** A plan may wait for something that is no move, such as a signature being checked. */
  async #realWork(): Promise<void> {
    const start = performance.now();
    while (this.#waiting.length === 0 && this.busy()) {
      if (performance.now() - start > LONGEST_SILENCE_MS) throw new Violation('a plan never returns');
      await turn();
    }
  }
}
