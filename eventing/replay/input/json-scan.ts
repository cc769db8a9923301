import { MAX_NESTING } from './limits.js';

const [QUOTE, BACKSLASH, COLON] = [0x22, 0x5c, 0x3a];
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

function endOfString(text: string, opening: number): number {
  for (let at = text.indexOf('"', opening + 1); at >= 0; at = text.indexOf('"', at + 1)) {
    let escapes = 0;
    while (text.charCodeAt(at - escapes - 1) === BACKSLASH) escapes++;
    if (escapes % 2 === 0) return at;
  }
  return text.length;
}
