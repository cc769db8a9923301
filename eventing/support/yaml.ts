import { DEFAULT_SCHEMA, dump, Type } from 'js-yaml';

type Scalar = boolean | number | null;

const spellings = (value: Scalar, words: string) => words.split(' ').map((word) => [word, value] as const);

const WORDS = new Map<string, Scalar>([
  ...spellings(true, 'y Y yes Yes YES true True TRUE on On ON'),
  ...spellings(false, 'n N no No NO false False FALSE off Off OFF'),
  ...spellings(null, '~ null Null NULL'),
  ...spellings(Infinity, '.inf .Inf .INF +.inf +.Inf +.INF'),
  ...spellings(-Infinity, '-.inf -.Inf -.INF'),
  ...spellings(NaN, '.nan .NaN .NAN'),
]);

const RADIX_INTEGER = /^[-+]?(0x[\da-f]+|0o?[0-7]+|0b[01]+)$/i;
const DECIMAL = /^[-+]?(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?$/i;
const BARE_FRACTION = /^\.\d+(_\d+)*(e[-+]?\d+(_\d+)*)?$/i;

/**
 * What an unquoted scalar is to Kubernetes, or undefined if it is text. That is YAML 1.1 as go-yaml v2 has it:
 * `no` is false and `0644` is 420, but `1:30` and timestamps stay text.
 */
export function plainScalar(text: string): Scalar | undefined {
  const word = text.length <= 5 ? WORDS.get(text) : undefined;
  if (word !== undefined || !/^[-+.\d][-+.\w]*$/.test(text)) return word;
  if (text.startsWith('.') && !BARE_FRACTION.test(text)) return undefined;

  // go-yaml also takes a sign after `0b`.
  const digits = text.replaceAll('_', '').replace(/^0b([-+])/, (_, sign: string) => `${sign}0b`);
  const integer = RADIX_INTEGER.test(digits) ? Number(digits.replace(/^[-+]/, '').replace(/^0(?=\d)/, '0o')) : Infinity;
  if (integer < 2 ** 64) return digits.startsWith('-') ? 0 - integer : integer;
  return DECIMAL.test(digits) && Number.isFinite(Number(digits)) ? Number(digits) + 0 : undefined;
}

/** Wider than any one reader's numbers: of any size, and with `_`, `,` or `:` between the digits. `=` is YAML 1.1's too. */
const NUMBER_TO_SOME = /^(?:[-+]?(?:0[xob][\da-f_,]+|[\d_,]*(?::[\d_]+)*(?:\.[\d_]*)?(?:e[-+]?[\d_]+)?)|=)$/i;
const needsQuotes = (text: string) => plainScalar(text) !== undefined || NUMBER_TO_SOME.test(text);

// Text is quoted if any of these types would claim it, so it is safe with readers of YAML 1.1 and 1.2 alike.
const OUTPUT_SCHEMA = DEFAULT_SCHEMA.extend({
  implicit: [new Type('!kubernetes', { kind: 'scalar', resolve: needsQuotes })],
});

/** YAML that means the same to kubectl as to us: `on` and `no` are quoted, and nothing becomes an anchor. */
export function toYaml(value: unknown): string {
  return dump(value, { schema: OUTPUT_SCHEMA, noRefs: true, lineWidth: -1, quotingType: '"' });
}
