import { TerminalError } from './errors.js';
import { suggest } from './spelling.js';

/** A mistake in a function's code, with a word by which to find its line. */
export class Mistake extends TerminalError {
  constructor(
    message: string,
    readonly word: string,
  ) {
    super(message);
  }
}

/** Types do not reach a function written in JavaScript, and an option that is misspelt must not be ignored. */
export function refuseUnknown(options: object, known: readonly string[], where: string): void {
  const unknown = Object.keys(options).find((option) => !known.includes(option));
  if (unknown !== undefined)
    throw new Mistake(`${where} has no option ${unknown}. ${suggest(unknown, known)}`, unknown);
}
