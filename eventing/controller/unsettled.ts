import { isDeepStrictEqual } from 'node:util';
import type { Change } from '../api/plan.js';
import { atSite, siteOf } from '../api/sites.js';
import { ApiError } from '../kube/errors.js';
import { formatPath, patchedPaths, valueAt } from '../kube/fields.js';
import { describe } from '../kube/objects.js';
import { TerminalError } from '../support/errors.js';
import { fieldsOf, targetOf, type Write } from './apply.js';

/** Why a run gave up: its last pass still had writes to make. */
export function unsettled(lastWrites: readonly Write[], allWrites: readonly Write[], passes: number): Error {
  const last = lastWrites.map(({ change }) => change);
  const objects = [...new Set(last.map(({ object }) => describe(object)))].join(', ');
  const message = `${objects} still needed writing after ${passes} passes`;
  // Passes that conflicts used up say nothing against the writes themselves.
  if (allWrites.some(({ outcome }) => outcome === 'stale')) {
    return new ApiError(409, 'Conflict', `${message}: someone else keeps changing it`);
  }

  const all = allWrites.map(({ change }) => change);
  const fickle = last.find((change) => fickleFields(change, all).length > 0);
  const change = fickle ?? last[0];
  const fields = [...new Set(last.flatMap(fieldsOf))].join(', ');
  const cause = fickle
    ? `the plan keeps changing ${fickleFields(fickle, all).join(', ')}. ` +
      'Work it out from what the plan reads, or set it only when it is missing.'
    : `something undoes the write${fields && ` of ${fields}`}. Look for a webhook or another controller, ` +
      'a field that the API server rewrites, or a name that is new each time.';
  return new TerminalError(atSite(change && siteOf(change), `${message}: ${cause}`));
}

/** The fields of a patch for which the run's earlier plans wanted something else. */
function fickleFields(change: Change, all: readonly Change[]): string[] {
  if (change.type !== 'patch') return [];
  const patches = all.flatMap((other) =>
    other.type === 'patch' && targetOf(other) === targetOf(change) ? [other.patch] : [],
  );
  return patchedPaths(change.patch)
    .filter((path) => {
      const values = patches.map((patch) => valueAt(patch, path)).filter((value) => value !== undefined);
      return values.some((value) => !isDeepStrictEqual(value, values[0]));
    })
    .map(formatPath);
}
