import type { Command } from 'commander';
import { registerDev } from './dev.js';
import { registerFunctions } from './functions.js';
import { registerServe } from './serve.js';

/** Each declares its flags, and imports what does the work only when it runs, so that no command pays for another. */
export const COMMANDS: readonly ((program: Command) => void)[] = [registerServe, registerDev, registerFunctions];
