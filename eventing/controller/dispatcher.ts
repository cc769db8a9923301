import type { HubFunction } from '../api/function.js';
import type { HubEvent } from './events.js';
import type { Answer, Observer } from './observer.js';
import { reportIn, route } from './routing.js';
import { Controller, type ControllerOptions } from './controller.js';

const WORST_FIRST: readonly Answer[] = ['refused', 'retry', 'failed', 'idle', 'done'];

export function deservesRetry(answer: Answer): boolean {
  return answer === 'retry' || answer === 'refused';
}

/** Hands each event to the functions that watch it. They work side by side, so none waits for another. */
export class Dispatcher {
  readonly controllers: readonly Controller[];
  readonly #observers: readonly Observer[];

  constructor(functions: readonly HubFunction[], options: ControllerOptions) {
    this.controllers = functions.map((fn) => new Controller(fn, options));
    this.#observers = options.observers ?? [];
  }

  /** Resolves when the work is done. */
  async dispatch(event: HubEvent): Promise<Answer> {
    const answers = await Promise.all(this.controllers.flatMap((controller) => deliver(controller, event)));
    const answer = WORST_FIRST.find((candidate) => answers.includes(candidate)) ?? 'ignored';
    for (const observer of this.#observers) observer.answered?.(event, answer);
    return answer;
  }

  async stop(): Promise<void> {
    await Promise.all(this.controllers.map((controller) => controller.stop()));
  }
}

function deliver(controller: Controller, event: HubEvent): Promise<Answer>[] {
  const keys = route(controller.fn, event);
  if (keys === 'all') return [controller.sweep(event.id).then(({ verdict }) => verdict)];
  return keys.map((key) =>
    controller.hasRoomFor(key)
      ? controller.run(key, event.id, reportIn(controller.fn, event))
      : Promise.resolve('refused'),
  );
}
