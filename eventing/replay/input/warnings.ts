import type { Origin } from './types.js';

/** Says each thing once, so that a slip that was copied to 3,500 clusters is one line. */
export class Warnings {
  readonly #byTopic = new Map<string, { origin: Origin; message: string; repeats: number }>();

  /** Of the messages on one topic, only the first is shown. */
  add(origin: Origin, message: string, topic = message): void {
    const known = this.#byTopic.get(topic);
    if (known) known.repeats++;
    else this.#byTopic.set(topic, { origin, message, repeats: 0 });
  }

  list(): string[] {
    return [...this.#byTopic.values()].map(({ origin, message, repeats }) => {
      const more = repeats > 0 ? ` (And in ${repeats} more ${repeats === 1 ? 'place' : 'places'}.)` : '';
      return `${origin.file}:${origin.line}: ${message}${more}`;
    });
  }
}
