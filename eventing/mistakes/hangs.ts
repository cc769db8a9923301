import type { Context } from '../api/context.js';

type PlanContext = Pick<Context, 'kube'> & Partial<Pick<Context, 'http'>>;
type Methods = Record<string, (...args: unknown[]) => Promise<unknown>>;

const PATIENCE_MS = 5000;
/** Once a function has hung, a sweep must not wait as long for each of its keys. */
const SPENT_PATIENCE_MS = 50;

/** Counts up while things move, for whoever looks for a plan that never lets a timer fire. */
export const progress = { steps: 0 };

/**
 * Gives up on a plan that waits for something other than its context. Reads and requests have deadlines of their own,
 * and no timer can fire between two of them, so neither a slow hub nor a busy machine counts against a plan.
 */
export class Hangs {
  #patienceMs = PATIENCE_MS;

  constructor(private readonly complaint: () => Error) {}

  async run<T, C extends PlanContext>(work: (context: C) => Promise<T>, context: C): Promise<T> {
    progress.steps++;
    let pending = 0;
    let timer: NodeJS.Timeout | undefined;
    const hung = new Promise<never>((_resolve, reject) => {
      timer = setInterval(() => {
        if (pending > 0) return;
        this.#patienceMs = SPENT_PATIENCE_MS;
        reject(this.complaint());
      }, this.#patienceMs);
    });

    async function counted(call: Promise<unknown>): Promise<unknown> {
      pending++;
      try {
        return await call;
      } finally {
        pending--;
      }
    }
    const counting = <Door extends object>(door: Door) =>
      Object.fromEntries(
        Object.entries(door as Methods).map(([name, method]) => [
          name,
          (...args: unknown[]) => counted(method(...args)),
        ]),
      ) as Door;

    try {
      const { kube, http } = context;
      return await Promise.race([work({ ...context, kube: counting(kube), http: http && counting(http) }), hung]);
    } finally {
      progress.steps++;
      clearInterval(timer);
    }
  }
}
