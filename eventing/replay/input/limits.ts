export { MAX_NESTING } from '../../http/decode.js';

export const MIB = 2 ** 20;

/** Just under the longest string that Node.js can hold. */
export const MAX_FILE_BYTES = 500 * MIB;

/** How much a file's YAML aliases may add to it, once they are written out. */
export const MAX_ALIAS_GROWTH = 16 * MIB;

/** A compressed recording, once unpacked. It is never held whole. */
export const MAX_RECORDING_BYTES = 2048 * MIB;

/** One line of such a recording: many times the largest object that etcd stores. */
export const MAX_LINE_BYTES = 32 * MIB;
