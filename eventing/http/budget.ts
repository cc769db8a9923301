/** A fixed amount that holders share. Whoever finds too little left is turned away, and never queued. */
export class Budget<Holder> {
  readonly #shares = new Map<Holder, number>();
  readonly #whenUnused: (() => void)[] = [];
  #left: number;

  constructor(total: number) {
    this.#left = total;
  }

  claim(holder: Holder, amount: number): boolean {
    if (amount > this.#left) return false;
    this.#left -= amount;
    this.#shares.set(holder, amount);
    return true;
  }

  /** Does nothing for a holder without a share. */
  release(holder: Holder): void {
    this.#left += this.#shares.get(holder) ?? 0;
    this.#shares.delete(holder);
    if (this.#shares.size === 0) for (const resolve of this.#whenUnused.splice(0)) resolve();
  }

  async unused(): Promise<void> {
    if (this.#shares.size > 0) await new Promise<void>((resolve) => this.#whenUnused.push(resolve));
  }
}
