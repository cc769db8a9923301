import type { Command } from 'commander';
import { registerDev } from './dev.js';
import { registerDoctor } from './doctor.js';
import { registerFunctions } from './functions.js';
import { registerManifests } from './manifests.js';
import { registerPlan } from './plan.js';
import { registerRecord } from './record.js';
import { registerReplay } from './replay.js';
import { registerServe } from './serve.js';
import { registerWatch } from './watch.js';

/** Each declares its flags, and imports what does the work only when it runs, so that no command pays for another. */
export const COMMANDS: readonly ((program: Command) => void)[] = [
  registerReplay,
  registerPlan,
  registerRecord,
  registerServe,
  registerDev,
  registerWatch,
  registerManifests,
  registerDoctor,
  registerFunctions,
];
