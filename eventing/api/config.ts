import { refuseUnknown } from '../support/options.js';
import type { FunctionDefinition } from './function.js';

/** What `hubfn.config.ts` exports by default. */
export interface Config {
  /** The project's own functions, and any built-in ones from `hubfn/ocm`. They run unless a flag chooses others. */
  readonly functions: readonly FunctionDefinition[];
}

/** Declares a project. Every command looks for `hubfn.config.ts` in the working folder. */
export function defineConfig(config: Config): Config {
  refuseUnknown(config, ['functions'], 'defineConfig');
  return config;
}
