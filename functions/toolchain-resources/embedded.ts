// The build replaces this module by the values that it exports.
import { fileURLToPath } from 'node:url';
import { readFolder } from './folder.js';

const read = (side: string) => readFolder(fileURLToPath(new URL(`templates/${side}`, import.meta.url)));

export const BUILT_IN = { host: read('host'), member: read('member') };
