import { asError } from '../../eventing/support/errors.js';
import type { Fields } from '../../eventing/kube/fields.js';
import { ApiError } from '../../eventing/kube/errors.js';

/** `unknown`: the check could not be made. That is neither a pass nor a failure. */
export type Finding =
  | { readonly status: 'ok'; readonly message: string }
  | {
      readonly status: 'warn' | 'fail' | 'unknown';
      readonly message: string;
      readonly advice: string;
      /** Sections for the settings file, which the advice introduces. */
      readonly settings?: Fields;
    };

export const ok = (message: string): Finding => ({ status: 'ok', message });
export const warn = (message: string, advice: string): Finding => ({ status: 'warn', message, advice });
export const fail = (message: string, advice: string, settings?: Fields): Finding => ({
  status: 'fail',
  message,
  advice,
  settings,
});

export function unknown(what: string, error: unknown): Finding {
  const refused = error instanceof ApiError && error.status === 403;
  return {
    status: 'unknown',
    message: `${what} could not be checked: ${asError(error).message}`,
    advice: refused ? 'Run doctor as a user with that right.' : 'Run doctor again.',
  };
}

/** Makes one check. What it cannot read is reported as such, and never taken to be absent. */
export async function attempt(what: string, check: () => Promise<Finding | Finding[]>): Promise<Finding[]> {
  return [await check().catch((error: unknown) => unknown(what, error))].flat();
}

/** The first few of a list that may be long. */
export function some(items: readonly string[], shown = 4): string {
  const more = items.length - shown;
  return items.slice(0, shown).join(', ') + (more > 0 ? ` and ${more} more` : '');
}
