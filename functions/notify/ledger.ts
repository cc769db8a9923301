import * as z from 'zod';
import { describe, TerminalError } from 'hubfn';
import type { ConfigMap } from 'hubfn/kinds';

export const LEDGER = 'hubfn-notify';

const notice = z.object({ type: z.string(), subject: z.string(), data: z.record(z.string(), z.unknown()) });
/** An event that is yet to get its id. */
export type Notice = z.infer<typeof notice>;

// The ledger's other keys are clusters' names, none of which begins with an underscore.
/** The events of the last comparison that found any, and when that was. */
export const [OUTBOX, FILLED_AT] = ['_outbox', '_filledAt'];
/** Equals FILLED_AT once they have been sent. */
export const SENT = '_sent';
/** Before a function's name: the stop of its rollout that was last told. */
export const ROLLOUT = '_rollout.';

/** What is still to be sent. */
export function unsentIn(ledger: ConfigMap): Notice[] {
  const { [OUTBOX]: outbox = '[]', [FILLED_AT]: filledAt, [SENT]: sent } = ledger.data ?? {};
  if (sent === filledAt) return [];
  try {
    return z.array(notice).parse(JSON.parse(outbox));
  } catch (cause) {
    throw new TerminalError(`${describe(ledger)}: data.${OUTBOX} is not a list of events. Remove that key.`, { cause });
  }
}
