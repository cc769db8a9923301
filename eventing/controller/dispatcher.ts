import { EVERY_KEY } from '../api/declaration.js';
import type { HubFunction } from '../api/function.js';
import type { HubEvent } from './events.js';
import type { Observer } from './observer.js';
import type { Verdict } from './reconcile.js';
import { reportIn, route } from './routing.js';
import { Runner, type RunnerOptions } from './controller.js';

/** `ignored`: no function wanted the event. `refused`: too many keys were waiting. */
export type Answer = Verdict | 'ignored' | 'refused';

const WORST_FIRST: readonly Answer[] = ['refused', 'retry', 'failed', 'idle', 'done'];

export function deservesRetry(answer: Answer): boolean {
  return answer === 'retry' || answer === 'refused';
}

/** Hands each event to the functions that watch it. They work side by side, so none waits for another. */
export class Dispatcher {
  readonly runners: readonly Runner[];
  readonly #observers: readonly Observer[];

  constructor(functions: readonly HubFunction[], options: RunnerOptions) {
    this.runners = functions.map((fn) => new Runner(fn, options));
    this.#observers = options.observers ?? [];
  }

  /** Resolves when the work is done. */
  async dispatch(event: HubEvent): Promise<Answer> {
    const answers = await Promise.all(this.runners.flatMap((runner) => deliver(runner, event)));
    const answer = WORST_FIRST.find((candidate) => answers.includes(candidate)) ?? 'ignored';
    for (const observer of this.#observers) observer.answered?.(event, answer);
    return answer;
  }

  async stop(): Promise<void> {
    await Promise.all(this.runners.map((runner) => runner.stop()));
  }
}

function deliver(runner: Runner, event: HubEvent): Promise<Answer>[] {
  const keys = route(runner.fn, event);
  if (keys === EVERY_KEY) return [runner.sweep(event.id).then(({ verdict }) => verdict)];
  return keys.map((key) =>
    runner.hasRoomFor(key) ? runner.run(key, event.id, reportIn(runner.fn, event)) : Promise.resolve('refused'),
  );
}
