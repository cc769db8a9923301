import type { HubFunction } from '../../api/function.js';
import { warn } from '../../api/plan.js';
import type { Reader } from '../../kube/types.js';
import { asError } from '../../support/errors.js';
import type { RunResult } from '../engine/loop.js';

/** Stands for a key in what a brake has to say. */
const ROLLOUT = 'rollout';

/** Call it before the edits, and its result after them: that says how each function's changes would be rolled out. */
export async function rehearsal(
  functions: readonly HubFunction[],
  hub: Reader,
  now: Date,
): Promise<(edited: boolean) => Promise<RunResult[]>> {
  const unseen = (error: unknown) => [warn(`its rollout cannot be shown: ${asError(error).message}`)];
  const begun = functions.flatMap((fn) => (fn.brake ? [{ fn, finish: fn.brake.rehearsal(hub, now) }] : []));
  await Promise.allSettled(begun.map(({ finish }) => finish));
  return (edited) =>
    Promise.all(
      begun.map(async ({ fn, finish }) => {
        const messages = await finish.then((tell) => tell(edited)).catch(unseen);
        return { fn, key: ROLLOUT, writes: [], messages, errors: [] };
      }),
    );
}

const released = new WeakMap<HubFunction, HubFunction>();

/** A preview shows all that a change comes to in the end, and not its first wave alone. */
export function withoutBrake(fn: HubFunction): HubFunction {
  if (fn.brake && !released.has(fn)) released.set(fn, { ...fn, brake: undefined });
  return released.get(fn) ?? fn;
}
