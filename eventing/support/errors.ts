/** The command line, a setting or an input file is wrong. The CLI prints the message and exits 2. */
export class UsageError extends Error {
  override readonly name = 'UsageError';
}

/** An object holds something that a function cannot use. Its key fails, and no retry will mend it. */
export class InvalidObjectError extends Error {
  override readonly name = 'InvalidObjectError';
}

export function asError(thrown: unknown): Error {
  return thrown instanceof Error ? thrown : new Error(String(thrown));
}
