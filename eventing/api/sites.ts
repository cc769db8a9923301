import { relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Change } from './plan.js';

/** A line of a project's own code. */
export interface Site {
  readonly file: string;
  readonly line: number;
}

const FRAME = /^ +at (?:async )?(?:[^(]*\()?((?:file:|\/|[A-Z]:\\).*):(\d+):\d+\)?$/gm;
/** The folder of hubfn's bundle, or of its source. */
const OWN_FOLDER = fileURLToPath(import.meta.url.replace(/(api\/)?[^/]*$/, ''));

/** The innermost line of the stack that is neither hubfn's nor a dependency's. */
export function siteIn(error: Error | undefined): Site | undefined {
  for (const [, place = '', line] of error?.stack?.matchAll(FRAME) ?? []) {
    const file = place.startsWith('file:') ? fileURLToPath(place) : place;
    if (!file.startsWith(OWN_FOLDER) && !file.includes('node_modules')) return { file, line: Number(line) };
  }
  return undefined;
}

export function formatSite({ file, line }: Site): string {
  return `${relative('.', file)}:${line}`;
}

/** `functions/a.ts:12: message`, or the message alone. */
export function atSite(site: Site | undefined, message: string): string {
  return site && !message.startsWith(formatSite(site)) ? `${formatSite(site)}: ${message}` : message;
}

/** The same error, since its class decides whether it is retried. */
export function withSite(site: Site | undefined, error: Error): Error {
  Reflect.defineProperty(error, 'message', { value: atSite(site, error.message), configurable: true });
  return error;
}

// Kept beside the changes, which stay plain data.
let stacks: WeakMap<object, Error> | undefined;

/** From now on, each change remembers where it was asked for. Only a project's functions are worth that cost. */
export function traceChanges(): void {
  stacks ??= new WeakMap();
}

export function isTracing(): boolean {
  return stacks !== undefined;
}

export function traced(change: Change): Change {
  stacks?.set(coreOf(change), new Error());
  return change;
}

export function siteOf(change: Change): Site | undefined {
  return siteIn(stacks?.get(coreOf(change)));
}

// What the copies of a change, such as an urgent one, still share.
function coreOf(change: Change): object {
  return change.type === 'patch' ? change.patch : change.object;
}
