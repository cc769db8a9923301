/** The command line, a setting or an input file is wrong. The CLI prints the message and exits 2. */
export class UsageError extends Error {
  override readonly name = 'UsageError';
}

/** Fails a key with no retry, since only a person can repair it. Say which object and field, and what to do. */
export class TerminalError extends Error {
  override readonly name = 'TerminalError';
}

/** By name, since a function may be bundled with another copy of this class. */
export function isTerminal(error: unknown): boolean {
  return asError(error).name === 'TerminalError';
}

export function asError(thrown: unknown): Error {
  return thrown instanceof Error ? thrown : new Error(String(thrown));
}
