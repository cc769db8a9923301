export { MAX_NESTING } from '../../http/decode.js';

export const MIB = 2 ** 20;

/** Just under the longest string that Node.js can hold. */
export const MAX_FILE_BYTES = 500 * MIB;

/** How much a file's YAML aliases may add to it, once they are written out. */
export const MAX_ALIAS_GROWTH = 16 * MIB;
