import { TerminalError } from './errors.js';
import { suggest } from './spelling.js';

/** Types do not reach a function written in JavaScript, and an option that is misspelt must not be ignored. */
export function refuseUnknown(options: object, known: readonly string[], where: string): void {
  const unknown = Object.keys(options).find((option) => !known.includes(option));
  if (unknown !== undefined) throw new TerminalError(`${where} has no option ${unknown}. ${suggest(unknown, known)}`);
}
