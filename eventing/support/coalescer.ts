interface Flight<T> {
  readonly answer: Promise<T>;
  next?: Promise<T>;
}

/** Work that may have to wait for its turn. It calls `begin` before it looks at anything. */
type Work<T> = (begin: () => void) => Promise<T>;

/**
 * Lets callers that want the same work done at once share it, as when 16 clusters all read one shared role.
 * Nothing is cached: whoever arrives once the work has begun waits for the next round,
 * so no answer is older than its question.
 */
export class Coalescer<T> {
  readonly #flights = new Map<string, Flight<T>>();
  readonly #begun = new Set<string>();

  get busy(): boolean {
    return this.#flights.size > 0;
  }

  run(id: string, work: Work<T>): Promise<T> {
    const flight = this.#flights.get(id);
    if (!flight) return this.#start(id, work);
    if (!this.#begun.has(id)) return flight.answer;
    const startNext = () => this.#start(id, work);
    return (flight.next ??= flight.answer.then(startNext, startNext));
  }

  #start(id: string, work: Work<T>): Promise<T> {
    this.#begun.delete(id);
    const flight: Flight<T> = {
      answer: work(() => this.#begun.add(id)).finally(() => {
        if (flight.next) return;
        this.#flights.delete(id);
        this.#begun.delete(id);
      }),
    };
    this.#flights.set(id, flight);
    return flight.answer;
  }
}
