import { setImmediate as breathe } from 'node:timers/promises';
import { asError } from '../support/errors.js';
import type { Context, HubFunction, Survey } from '../api/function.js';
import { ifInstalled } from '../kube/errors.js';
import { refOf } from '../kube/objects.js';
import type { Reader } from '../kube/types.js';
import type { Change, Remark } from '../api/plan.js';
import { guardedReader } from './access-check.js';
import { planKey } from './reconcile.js';
import { keyFor } from './routing.js';
import { Snapshot } from './snapshot.js';

export interface ScanOptions {
  readonly kube: Reader;
  readonly now: Date;
  readonly online?: boolean;
  /** Lets plans make the reads that a sweep otherwise spares the API server. */
  readonly thorough?: boolean;
  readonly signal?: AbortSignal;
}

/** One key, planned against the snapshot. */
export interface Finding {
  readonly key: string;
  readonly changes: readonly Change[];
  readonly remarks: readonly Remark[];
  readonly error?: Error;
}

// Between batches the event loop gets a turn, so that events are served during a long scan.
const BATCH = 64;

/**
 * The reading half of a sweep: lists the function's kinds, and plans every key against that snapshot.
 * A key's error goes into its finding. A failed list throws.
 */
export async function scan(
  fn: HubFunction,
  { kube, now, online = false, thorough = false, signal }: ScanOptions,
  onFinding: (finding: Finding) => void,
): Promise<Survey> {
  const snapshot = new Snapshot(fn, kube);
  const keys = await keysIn(fn, snapshot);
  snapshot.throwIfIncomplete();
  signal?.throwIfAborted();

  const context = { kube: snapshot, now, online, screening: !thorough };
  const survey = (await fn.survey?.({ ...context, kube: guardedReader(fn, snapshot, { skipMalformed: true }) })) ?? {};
  const surveyed = { ...context, survey: survey.facts };

  for (let start = 0; start < keys.length; start += BATCH) {
    const batch = keys.slice(start, start + BATCH);
    const findings = await Promise.all(batch.map((key) => examine(fn, key, surveyed)));
    snapshot.throwIfIncomplete();
    signal?.throwIfAborted();
    findings.forEach(onFinding);
    await breathe();
  }
  return survey;
}

async function keysIn(fn: HubFunction, snapshot: Snapshot): Promise<string[]> {
  const keys = new Set<string>();
  const listings = fn.watches
    .filter(({ swept }) => swept)
    .map(async (watch) => {
      for (const object of await ifInstalled(snapshot.list(watch.kind, { namespace: watch.scope.namespace }), [])) {
        const key = keyFor(watch, refOf(object));
        if (typeof key === 'string') keys.add(key);
      }
    });
  await Promise.all(listings);
  return [...keys].sort();
}

async function examine(fn: HubFunction, key: string, context: Omit<Context, 'settings'>): Promise<Finding> {
  try {
    const { stages, remarks } = await planKey(fn, key, context);
    return { key, changes: stages.flat(), remarks };
  } catch (error) {
    return { key, changes: [], remarks: [], error: asError(error) };
  }
}
