import type { FunctionDefinition } from '../../eventing/api/function.js';
import { guard } from '../../eventing/mistakes/guard.js';
import { serveAlone } from './function-main.js';

/** The whole program of a bundle that `hubfn build` makes of a project's function. */
export function serveOwn(definition: FunctionDefinition, allNames: readonly string[]): Promise<void> {
  return serveAlone(guard(definition), allNames);
}
