/** `front` is for events and urgent findings. `back` is a sweep's backlog, served only when the front is empty. */
export type Lane = 'front' | 'back';

interface Waiting<T> {
  /** The id of the first event that asked for this run. */
  readonly cause: string;
  readonly result: Promise<T | undefined>;
  readonly settle: (result: Promise<T> | undefined) => void;
}

/** One run per key at a time. Requests that wait for a key collapse into one; a request during a run causes another. */
export class KeyQueue<T> {
  readonly #run: (key: string, cause: string) => Promise<T>;
  readonly #concurrency: number;
  readonly #lanes: Record<Lane, Map<string, Waiting<T>>> = { front: new Map(), back: new Map() };
  readonly #running = new Map<string, Promise<unknown>>();

  constructor(run: (key: string, cause: string) => Promise<T>, concurrency: number) {
    this.#run = run;
    this.#concurrency = concurrency;
  }

  /** Resolves with a run that began after this call, or with nothing if its lane was dropped first. */
  add(key: string, lane: Lane, cause: string): Promise<T | undefined> {
    const { front, back } = this.#lanes;
    const waiting = front.get(key) ?? back.get(key) ?? waitingFor<T>(cause);
    if (lane === 'front') back.delete(key);
    if (!front.has(key)) this.#lanes[lane].set(key, waiting);
    this.#startRuns();
    return waiting.result;
  }

  waiting(lane: Lane): ReadonlyMap<string, unknown> {
    return this.#lanes[lane];
  }

  drop(lane: Lane): void {
    for (const { settle } of this.#lanes[lane].values()) settle(undefined);
    this.#lanes[lane].clear();
  }

  async drained(): Promise<void> {
    while (this.#running.size > 0) await Promise.all(this.#running.values());
  }

  #startRuns(): void {
    for (const lane of [this.#lanes.front, this.#lanes.back]) {
      for (const [key, { cause, settle }] of lane) {
        if (this.#running.size >= this.#concurrency) return;
        if (this.#running.has(key)) continue;
        lane.delete(key);
        const result = Promise.resolve().then(() => this.#run(key, cause));
        const finish = () => {
          this.#running.delete(key);
          this.#startRuns();
        };
        this.#running.set(key, result.then(finish, finish));
        settle(result);
      }
    }
  }
}

function waitingFor<T>(cause: string): Waiting<T> {
  let settle!: Waiting<T>['settle'];
  const result = new Promise<T | undefined>((resolve) => (settle = resolve));
  return { cause, result, settle };
}
