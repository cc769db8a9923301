import type { Origin } from './types.js';

/** Says each thing once, so that a slip that was copied to 3,500 clusters is one line. */
export class Warnings {
  readonly #byMessage = new Map<string, { origin: Origin; repeats: number }>();

  add(origin: Origin, message: string): void {
    const known = this.#byMessage.get(message);
    if (known) known.repeats++;
    else this.#byMessage.set(message, { origin, repeats: 0 });
  }

  list(): string[] {
    return [...this.#byMessage].map(([message, { origin, repeats }]) => {
      const more = repeats > 0 ? ` (And in ${repeats} more ${repeats === 1 ? 'place' : 'places'}.)` : '';
      return `${origin.file}:${origin.line}: ${message}${more}`;
    });
  }
}
