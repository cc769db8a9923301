import type { HubFunction } from '../api/function.js';
import type { HubEvent } from './events.js';
import type { Answer, Observer } from './observer.js';
import { reportIn, route } from './routing.js';
import { Controller, type ControllerOptions } from './controller.js';
import type { WatchCache } from './watch-cache.js';

const WORST_FIRST: readonly Answer[] = ['refused', 'retry', 'failed', 'idle', 'done'];

export function deservesRetry(answer: Answer | 'accepted'): boolean {
  return answer === 'retry' || answer === 'refused';
}

/** Hands each event to the functions that watch it. They work side by side, so none waits for another. */
export class Dispatcher {
  readonly controllers: readonly Controller[];
  readonly #observers: readonly Observer[];
  readonly #accepted = new Set<Promise<void>>();
  readonly #cache?: WatchCache;

  constructor(functions: readonly HubFunction[], options: ControllerOptions) {
    this.controllers = functions.map((fn) => new Controller(fn, options));
    this.#observers = options.observers ?? [];
    this.#cache = options.cache;
  }

  /** Resolves when the work is done. */
  async dispatch(event: HubEvent): Promise<Answer> {
    const answers = await Promise.all(this.controllers.flatMap((controller) => deliver(controller, event)));
    const answer = WORST_FIRST.find((candidate) => answers.includes(candidate)) ?? 'ignored';
    for (const observer of this.#observers) observer.answered?.(event, answer);
    return answer;
  }

  /** As `dispatch`, but after `seconds` it says `accepted`. The work goes on, and `stop` then waits for it. */
  dispatchWithin(seconds: number, event: HubEvent): Promise<Answer | 'accepted'> {
    return new Promise((resolve) => {
      const timer = setTimeout(() => {
        this.#accepted.add(work);
        resolve('accepted');
      }, seconds * 1000);
      const work = this.dispatch(event).then((answer) => {
        clearTimeout(timer);
        this.#accepted.delete(work);
        resolve(answer);
      });
    });
  }

  async stop(): Promise<void> {
    // No sender will repeat these.
    while (this.#accepted.size > 0) await Promise.all(this.#accepted);
    await Promise.all(this.controllers.map((controller) => controller.stop()));
    this.#cache?.close();
  }
}

function deliver(controller: Controller, event: HubEvent): Promise<Answer>[] {
  if (event.type === 'tick') return [controller.tick(event.id).then(({ verdict }) => verdict)];
  const keys = route(controller.fn, event);
  if (keys === 'all') return [controller.sweep(event.id).then(({ verdict }) => verdict)];
  return keys.map((key) =>
    controller.hasRoomFor(key) ? controller.run(key, event.id, reportIn(event)) : Promise.resolve('refused'),
  );
}
