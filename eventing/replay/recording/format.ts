/**
 * The newest format. It is raised when an older hubfn would misread a recording: new fields and
 * `dev.hubfn.recording.*` types need not. Format 2 is format 1 with short lines for lease renewals.
 */
export const RECORDING_VERSION = 2;

/** The first line. Its type also begins those of the recording's other own events. */
export const RECORDING_HEADER = 'dev.hubfn.recording';
/** Carries one object of the starting state. */
export const RECORDING_STATE = `${RECORDING_HEADER}.state`;
/** The starting state is complete. */
export const RECORDING_READY = `${RECORDING_HEADER}.ready`;
/** The watch on a kind was lost. The events after it are what a fresh list showed to differ. */
export const RECORDING_GAP = `${RECORDING_HEADER}.gap`;
/** In format 2, the last line of a file that was closed in good order. */
export const RECORDING_END = `${RECORDING_HEADER}.end`;

/** One CloudEvent of a recording, already redacted. */
export interface Entry {
  readonly type: string;
  readonly id: string;
  readonly time: string;
  readonly data?: unknown;
  readonly [attribute: string]: unknown;
}

/** In plain ASCII, a line cannot be torn within a character, and cannot drive a terminal. */
export function lineOf(entry: unknown): string {
  const escape = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return `${JSON.stringify(entry).replace(/[^ -~]/g, escape)}\n`;
}
