import { asError } from '../support/errors.js';
import type { Kind } from './types.js';

/** The API server refused a request, or could not be reached (status 0). */
export class ApiError extends Error {
  override readonly name = 'ApiError';

  constructor(
    readonly status: number,
    /** The Status object's reason, such as `Conflict`; `NamespaceNotFound` when a create has nowhere to go. */
    readonly reason: string,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

export class KindMissingError extends Error {
  override readonly name = 'KindMissingError';

  constructor(readonly kind: Kind) {
    super(`${kind.kind} (${kind.apiVersion}) is not installed on this cluster`);
  }
}

/** The object changed, appeared or went since it was read. Reading again repairs that. */
export function isStale(error: unknown): boolean {
  return error instanceof ApiError && (error.status === 409 || error.reason === 'NotFound');
}

/** Trying again later may succeed. A 401 counts, since tokens rotate. */
export function isTransient(error: unknown): boolean {
  return error instanceof ApiError && ([0, 401, 408, 409, 410, 429].includes(error.status) || error.status >= 500);
}

export function isExpired(error: unknown): boolean {
  return error instanceof ApiError && error.status === 410;
}

/** Reads a kind that the function can do without: `fallback` if its CRD is not installed. Other failures still throw. */
export async function ifInstalled<T, const Fallback>(read: Promise<T>, fallback: Fallback): Promise<T | Fallback> {
  try {
    return await read;
  } catch (error) {
    // By name, since a function may be bundled with another copy of this class.
    if (asError(error).name === 'KindMissingError') return fallback;
    throw error;
  }
}
