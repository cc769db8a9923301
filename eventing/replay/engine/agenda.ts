/** A time for each of some keys. A replay asks for the first of them at every event, so that is kept at hand. */
export class Agenda {
  readonly #times = new Map<string, number>();
  #first: number | undefined = Infinity;

  get first(): number {
    if (this.#first !== undefined) return this.#first;
    let first = Infinity;
    for (const time of this.#times.values()) if (time < first) first = time;
    return (this.#first = first);
  }

  /** Without a time, the key is taken off. */
  set(key: string, time?: number): void {
    if (this.#times.get(key) === this.#first) this.#first = undefined;
    if (time === undefined) this.#times.delete(key);
    else this.#times.set(key, time);
    if (time !== undefined && this.#first !== undefined && time < this.#first) this.#first = time;
  }

  /** The keys whose time is `limit` or earlier, each with that time. */
  upTo(limit: number): [string, number][] {
    return this.first > limit ? [] : [...this.#times].filter(([, time]) => time <= limit);
  }
}
