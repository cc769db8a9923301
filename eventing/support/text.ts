import { isAscii } from 'node:buffer';

/** Shows control characters as escapes, so that text from a file or a cluster cannot drive the terminal. */
export function printable(text: string): string {
  return text.replace(
    /(?![\n\t])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/** A file's text: UTF-8, or UTF-16 behind a byte order mark, as PowerShell writes it. Throws on anything else. */
export function decodeText(bytes: Buffer): string {
  // Dumps are large and mostly ASCII, which needs no decoding.
  if (isAscii(bytes)) return bytes.toString('latin1');
  const mark = bytes.subarray(0, 2).toString('hex');
  const encoding = { fffe: 'utf-16le', feff: 'utf-16be' }[mark] ?? 'utf-8';
  return new TextDecoder(encoding, { fatal: true }).decode(bytes);
}
