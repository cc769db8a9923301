import { MAX_NESTING } from './limits.js';

const [SPACE, QUOTE, BACKSLASH, COLON] = [0x20, 0x22, 0x5c, 0x3a];
const [OPEN_BRACE, CLOSE_BRACE, OPEN_BRACKET, CLOSE_BRACKET] = [0x7b, 0x7d, 0x5b, 0x5d];

export interface JsonExtent {
  readonly ending: 'closed' | 'open' | 'too deep';
  readonly end: number;
  /** How many keys are written. JSON.parse keeps fewer if some are repeated. */
  readonly keys: number;
}

/**
 * Finds where the object or array at `start` ends, which JSON.parse cannot tell. It checks nothing else.
 * `onOpen` hears of each object and array within, and of its depth.
 */
export function scanJson(text: string, start: number, onOpen?: (offset: number, depth: number) => void): JsonExtent {
  let depth = 0;
  let keys = 0;
  for (let at = start; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code < QUOTE) continue;
    if (code === QUOTE) {
      at = endOfString(text, at);
    } else if (code === COLON) {
      keys++;
    } else if (code === OPEN_BRACE || code === OPEN_BRACKET) {
      onOpen?.(at, depth);
      if (++depth > MAX_NESTING) return { ending: 'too deep', end: at, keys };
    } else if ((code === CLOSE_BRACE || code === CLOSE_BRACKET) && --depth === 0) {
      return { ending: 'closed', end: at + 1, keys };
    }
  }
  return { ending: 'open', end: text.length, keys };
}

/** Whether valid JSON has more keys written in it than `count`. */
export function hasMoreKeys(json: string, count: number): boolean {
  return colonsAfterQuotes(json) > count && scanJson(json, 0).keys > count;
}

// Much faster than a scan. It finds every key, and also the rare string that begins with a colon.
function colonsAfterQuotes(json: string): number {
  let count = 0;
  for (let colon = json.indexOf(':'); colon >= 0; colon = json.indexOf(':', colon + 1)) {
    let before = colon - 1;
    while (json.charCodeAt(before) <= SPACE) before--;
    if (json.charCodeAt(before) === QUOTE && !isEscaped(json, before)) count++;
  }
  return count;
}

function endOfString(text: string, opening: number): number {
  for (let at = text.indexOf('"', opening + 1); at >= 0; at = text.indexOf('"', at + 1)) {
    if (!isEscaped(text, at)) return at;
  }
  return text.length;
}

function isEscaped(text: string, at: number): boolean {
  let escapes = 0;
  while (text.charCodeAt(at - escapes - 1) === BACKSLASH) escapes++;
  return escapes % 2 === 1;
}
