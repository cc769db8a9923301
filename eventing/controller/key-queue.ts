/**
 * In the order in which they are served. `front` is for events and urgent findings, and `back` is a sweep's backlog.
 * `middle` is for the backlog's keys that an event then asks for: one function's catch-up causes such events in another
 * by the thousand, and they must not hold up the rest.
 */
const LANES = ['front', 'middle', 'back'] as const;
export type Lane = (typeof LANES)[number];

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
  readonly #lanes: Record<Lane, Map<string, Waiting<T>>> = { front: new Map(), middle: new Map(), back: new Map() };
  readonly #running = new Map<string, Promise<unknown>>();

  constructor(run: (key: string, cause: string) => Promise<T>, concurrency: number) {
    this.#run = run;
    this.#concurrency = concurrency;
  }

  /** Resolves with a run that began after this call, or with nothing if its lane was dropped first. */
  add(key: string, lane: Lane, cause: string): Promise<T | undefined> {
    const present = this.laneOf(key);
    const waiting = (present && this.#lanes[present].get(key)) ?? waitingFor<T>(cause);
    if (!present || LANES.indexOf(lane) < LANES.indexOf(present)) {
      if (present) this.#lanes[present].delete(key);
      this.#lanes[lane].set(key, waiting);
    }
    this.#startRuns();
    return waiting.result;
  }

  laneOf(key: string): Lane | undefined {
    return LANES.find((lane) => this.#lanes[lane].has(key));
  }

  sizeOf(lane: Lane): number {
    return this.#lanes[lane].size;
  }

  drop(lanes: readonly Lane[] = LANES): void {
    for (const lane of lanes) {
      for (const { settle } of this.#lanes[lane].values()) settle(undefined);
      this.#lanes[lane].clear();
    }
  }

  async drained(): Promise<void> {
    while (this.#running.size > 0) await Promise.all(this.#running.values());
  }

  #startRuns(): void {
    for (const lane of Object.values(this.#lanes)) {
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
