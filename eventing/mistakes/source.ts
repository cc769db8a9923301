import { readFileSync } from 'node:fs';
import type { Site } from '../api/sites.js';

/** A stack tells only where a call begins. This finds the first line from there on that holds `word` in its code. */
export function lineWith(word: string | undefined, from: Site | undefined): Site | undefined {
  if (!from || !word) return from;
  const lines = linesOf(from.file).slice(from.line - 1);
  const offset = lines.findIndex((line) => !/^\s*(\/\/|\/?\*)/.test(line) && namesIn(line).includes(word));
  return { file: from.file, line: from.line + Math.max(0, offset) };
}

// Words within a longer string, such as a summary, do not count.
function namesIn(line: string): string[] {
  return [...line.matchAll(/(['"`])(.*?)\1|\w+/g)].map(([word, , quoted]) => quoted ?? word);
}

function linesOf(file: string): string[] {
  try {
    return readFileSync(file, 'utf8').split('\n');
  } catch {
    // It was removed after it was loaded. The call's own line will do.
    return [];
  }
}
