import { hash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import type { HubFunction } from '../../eventing/api/function.js';
import type { Setup } from '../settings/settings.js';

/** The functions as a process runs them. A dry run can keep no record, and is there to show every write, so it has no brake. */
export function withLiveBrakes({ functions, code = '' }: Setup, dryRun: boolean): readonly HubFunction[] {
  if (!functions.some(({ brake }) => brake)) return functions;
  // A bundle holds a project's own functions too, which change while hubfn's version stays the same.
  const build = hash('sha256', readFileSync(process.argv[1] ?? ''), 'base64url').slice(0, 8) + code;
  return functions.map((fn) => ({ ...fn, brake: dryRun ? undefined : fn.brake?.inBuild(build) }));
}
