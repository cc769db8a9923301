const CAPACITY = 10_000;

/** Remembers what was said lately, so that a standing problem is not reported again at every sweep. */
export class Recently {
  readonly #ms: number;
  readonly #saidAt = new Map<string, number>();

  constructor(seconds: number) {
    this.#ms = seconds * 1000;
  }

  /** True once per period for each message. */
  isNews(message: string): boolean {
    const now = performance.now();
    if (now - (this.#saidAt.get(message) ?? -Infinity) < this.#ms) return false;
    if (this.#saidAt.size >= CAPACITY) this.#saidAt.clear();
    this.#saidAt.set(message, now);
    return true;
  }
}
