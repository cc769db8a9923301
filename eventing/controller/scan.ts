import { setImmediate as breathe } from 'node:timers/promises';
import { asError } from '../support/errors.js';
import type { Survey } from '../api/context.js';
import type { Access } from '../api/declaration.js';
import type { HubFunction } from '../api/function.js';
import { ifInstalled } from '../kube/errors.js';
import { ObjectIndex } from '../kube/object-index.js';
import { refOf } from '../kube/objects.js';
import type { Connect, Reader } from '../kube/types.js';
import { wasReset } from '../kube/time.js';
import type { Change, Message } from '../api/plan.js';
import { checkedReader } from './access-check.js';
import type { Ask } from './calls.js';
import type { Outside } from './outside.js';
import { type PlanContext, planKey } from './reconcile.js';
import { ownKeysOf } from './routing.js';
import { listOptionsOf, Snapshot } from './snapshot.js';
import type { WatchCache } from './watch-cache.js';

export interface ScanOptions {
  readonly kube: Reader;
  readonly now: Date;
  /** Where `now` came from, if the first lists may yet correct it. */
  readonly clock?: () => Date;
  readonly connect?: Connect;
  readonly outside?: Outside;
  /** Lets plans make the reads that a sweep otherwise spares the API server. */
  readonly thorough?: boolean;
  readonly signal?: AbortSignal;
  /** Serves the lists. Without it they go to `kube`. */
  readonly cache?: WatchCache;
}

/** One key, planned against the snapshot. */
export interface Finding {
  readonly key: string;
  readonly changes: readonly Change[];
  readonly messages: readonly Message[];
  readonly requeueAt?: Date;
  readonly error?: Error;
  /** Only a call can tell whether it needs a change, and only a run makes one. */
  readonly withheld?: true;
}

// Between batches the event loop gets a turn, so that events are served during a long scan.
const BATCH = 64;

/**
 * The reading half of a sweep: lists the function's kinds, and plans every key against that snapshot.
 * A key's error goes into its finding. A failed list throws.
 */
export async function scan(
  fn: HubFunction,
  { kube, now: began, clock, connect, outside, thorough = false, signal, cache }: ScanOptions,
  onFinding: (finding: Finding) => void,
): Promise<Survey> {
  const list = async (access: Access) =>
    new ObjectIndex(await kube.list(access.kind, { ...listOptionsOf(access), signal }));
  const snapshot = new Snapshot(fn, kube, (access) => cache?.indexFor(access, signal) ?? list(access));
  const keys = await keysIn(fn, snapshot);
  snapshot.throwIfIncomplete();
  signal?.throwIfAborted();

  const now = clock && wasReset(began, clock()) ? clock() : began;
  const context = { kube: snapshot, now, connect, screening: !thorough };
  const survey = (await fn.survey?.({ ...context, kube: checkedReader(fn, snapshot, { skipMalformed: true }) })) ?? {};
  const surveyed = { ...context, survey: survey.facts };

  for (let start = 0; start < keys.length; start += BATCH) {
    if (start > 0) await breathe();
    const batch = keys.slice(start, start + BATCH);
    const findings = await Promise.all(
      batch.map((key) => examine(fn, key, surveyed, outside?.recalling(fn, key, now))),
    );
    snapshot.throwIfIncomplete();
    signal?.throwIfAborted();
    findings.forEach(onFinding);
  }
  return survey;
}

async function keysIn(fn: HubFunction, snapshot: Snapshot): Promise<string[]> {
  const keys = new Set(fn.keys);
  const listings = fn.watches
    .filter(({ swept }) => swept)
    .map(async (watch) => {
      for (const object of await ifInstalled(snapshot.allFor(watch), [])) {
        for (const key of ownKeysOf(watch, refOf(object))) keys.add(key);
      }
    });
  await Promise.all(listings);
  return [...keys].sort();
}

async function examine(fn: HubFunction, key: string, context: PlanContext, ask?: Ask): Promise<Finding> {
  try {
    const { stages, messages, requeueAt, withheld } = await planKey(fn, key, context, ask);
    return { key, changes: stages.flat(), messages, requeueAt, withheld };
  } catch (error) {
    return { key, changes: [], messages: [], error: asError(error) };
  }
}
