import { asError, UsageError } from '../../eventing/support/errors.js';
import { redactText } from '../../eventing/redaction/redact.js';
import { printable } from '../../eventing/support/text.js';

export const EXIT_FAILED = 1;
export const EXIT_USAGE = 2;

export function complain(message: string): void {
  process.stderr.write(`hubfn: ${printable(redactText(message))}\n`);
}

/** Runs a program's body. Whatever it throws becomes one message and an exit status, never a stack trace. */
export async function runProgram(body: () => Promise<unknown>): Promise<void> {
  // After `| head` the command runs on unheard, since its status must not depend on who reads its output.
  for (const output of [process.stdout, process.stderr]) {
    output.on('error', ({ code }: NodeJS.ErrnoException) => code === 'EPIPE' || process.exit(EXIT_FAILED));
  }
  try {
    await body();
  } catch (error) {
    complain(asError(error).message);
    process.exitCode = error instanceof UsageError ? EXIT_USAGE : EXIT_FAILED;
  }
}
