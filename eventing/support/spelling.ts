import { distance } from 'fastest-levenshtein';

/** The known word that `word` most likely is a slip for, if any is close enough. */
export function nearest(word: string, known: readonly string[], tolerance = word.length / 2): string | undefined {
  const [best] = known
    .map((candidate) => ({ candidate, edits: distance(word.toLowerCase(), candidate.toLowerCase()) }))
    .sort((a, b) => a.edits - b.edits);
  return best && best.edits <= tolerance ? best.candidate : undefined;
}

/** Advice for an unknown word: the nearest right one, else all of them. */
export function suggest(word: string, known: readonly string[]): string {
  const match = nearest(word, known);
  if (match !== undefined) return `Did you mean ${match}?`;
  return known.length > 0 ? `Choose from ${known.join(', ')}.` : 'Remove it.';
}

/** Stricter than `nearest`, for where unknown words are legal: only case, a letter or two, or a swap may differ. */
export function slipFor(word: string, known: readonly string[]): string | undefined {
  const letters = (text: string) => text.toLowerCase().split('').sort().join('');
  const swapped = known.filter((candidate) => letters(candidate) === letters(word));
  return nearest(word, known, word.length < 8 ? 1 : 2) ?? nearest(word, swapped, 2);
}
