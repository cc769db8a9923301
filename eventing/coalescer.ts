interface Flight<T> {
  readonly answer: Promise<T>;
  next?: Promise<T>;
}

/**
 * Lets callers that want the same work done at once share it, as when 16 clusters all read one shared role.
 * Nothing is cached: whoever arrives while the work is under way waits for the next round,
 * so no answer is older than its question.
 */
export class Coalescer<T> {
  readonly #flights = new Map<string, Flight<T>>();

  get busy(): boolean {
    return this.#flights.size > 0;
  }

  run(id: string, work: () => Promise<T>): Promise<T> {
    const flight = this.#flights.get(id);
    if (!flight) return this.#start(id, work);
    const startNext = () => this.#start(id, work);
    return (flight.next ??= flight.answer.then(startNext, startNext));
  }

  #start(id: string, work: () => Promise<T>): Promise<T> {
    const flight: Flight<T> = {
      answer: work().finally(() => {
        if (!flight.next) this.#flights.delete(id);
      }),
    };
    this.#flights.set(id, flight);
    return flight.answer;
  }
}
