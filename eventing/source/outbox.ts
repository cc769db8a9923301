export interface OutboxLimits {
  /** Deliveries in flight, per lane. */
  readonly concurrency?: number;
  /** Deliveries that may wait, per lane. */
  readonly capacity?: number;
}

type Delivery = () => Promise<void>;

interface Lane {
  readonly waiting: Map<string, Delivery>;
  readonly workers: Set<Promise<void>>;
}

/** Deliveries on their way out, in lanes that never wait for each other. Those that wait under one key collapse. */
export class Outbox {
  readonly #lanes = new Map<string, Lane>();
  readonly #limits: Required<OutboxLimits>;

  constructor({ concurrency = 8, capacity = 10_000 }: OutboxLimits = {}) {
    this.#limits = { concurrency, capacity };
  }

  /** False if the lane is full. `deliver` must not throw. */
  add(laneName: string, key: string, deliver: Delivery): boolean {
    const lane: Lane = this.#lanes.get(laneName) ?? { waiting: new Map(), workers: new Set() };
    this.#lanes.set(laneName, lane);
    if (lane.waiting.size >= this.#limits.capacity && !lane.waiting.has(key)) return false;
    lane.waiting.set(key, deliver);
    this.#work(lane);
    return true;
  }

  /** Forgets the deliveries that have not begun, and says how many there were. */
  clear(): number {
    let cleared = 0;
    for (const { waiting } of this.#lanes.values()) {
      cleared += waiting.size;
      waiting.clear();
    }
    return cleared;
  }

  async drained(): Promise<void> {
    for (const { workers } of this.#lanes.values()) while (workers.size > 0) await Promise.all(workers);
  }

  #work(lane: Lane): void {
    for (const [key, deliver] of lane.waiting) {
      if (lane.workers.size >= this.#limits.concurrency) return;
      lane.waiting.delete(key);
      const worker = deliver().finally(() => {
        lane.workers.delete(worker);
        this.#work(lane);
      });
      lane.workers.add(worker);
    }
  }
}
