import type { HubFunction } from '../../api/function.js';
import type { MemoryHub } from '../../kube/memory/memory-hub.js';
import { kindId, refOf } from '../../kube/objects.js';
import type { KubeObject } from '../../kube/types.js';
import { type Actor, withUpkeep } from '../engine/actor.js';
import { Intake } from '../engine/intake.js';
import { idOf, type RunResult } from '../engine/loop.js';
import { byId, type Edit } from './edits.js';
import type { Preview } from './preview.js';
import { Reach } from './reach.js';
import { type Job, type OnProgress, play, sweepsOf, type World } from './world.js';

export interface OfflineOptions {
  readonly functions: readonly HubFunction[];
  /** Holds whatever the hub has beyond the base. */
  readonly hub: MemoryHub;
  readonly actor: Actor;
  readonly now: Date;
  readonly base: readonly KubeObject[];
  readonly edits: readonly Edit[];
  /** Kinds that can be listed with no key settled first. */
  readonly listableUnsettled?: readonly string[];
  readonly onProgress?: OnProgress;
}

export interface OfflinePreview extends Preview {
  /** Settles what the change does not reach, as far as these functions go, and but for these keys. */
  readonly settleRest: (functions: readonly HubFunction[], except?: ReadonlySet<string>) => Promise<void>;
}

/** Jobs are run in this many batches, so that progress shows and their runs are not all held at once. */
const BATCHES = 20;

/** What the edits would do to a hub that holds the base and has come to rest. */
export async function previewOffline(options: OfflineOptions): Promise<OfflinePreview> {
  const { functions, hub, actor, now, base, edits, onProgress } = options;
  const intake = new Intake(hub);
  for (const manifest of byId(base).values()) intake.apply(manifest);
  const refs = hub.objects().map(refOf);

  const reach = new Reach([...functions, actor.fn]);
  reach.addEdited(edits.map(({ ref }) => ref));
  // One of each kind, for what a function makes once for all its keys.
  for (const ref of new Map(refs.map((ref) => [kindId(ref), ref])).values()) reach.addObject(ref);
  const world: World = { functions, hub, now, actors: [actor.fn], kube: withUpkeep(hub, actor, () => now) };

  const said = new Set<string>();
  const edited = new Set(edits.flatMap(({ ref }) => [ref.name, ref.namespace]));

  async function settle(world: World, jobs: readonly Job[]): Promise<void> {
    const sorted = jobs.toSorted((a, b) => Number(a.key > b.key) - Number(a.key < b.key));
    const size = Math.max(100, Math.ceil(jobs.length / BATCHES));
    for (let done = 0; done < jobs.length; done += size) {
      onProgress?.({ doing: 'Settling the base', done, total: jobs.length });
      const { runs } = await play(world, sorted.slice(done, done + size));
      for (const run of runs) for (const { message } of [...run.messages, ...run.errors]) said.add(idOf(run) + message);
    }
  }
  async function settleAll(functions: readonly HubFunction[], except?: ReadonlySet<string>): Promise<void> {
    const all = new Reach([...functions, actor.fn]);
    for (const ref of refs) all.addObject(ref);
    await settle(
      { ...world, functions },
      all.jobs.filter(({ key }) => !except?.has(key)),
    );
  }
  /** A wait or a failure that the base has too is no news, unless the change edits its subject. */
  function withNewsOnly(run: RunResult): RunResult {
    const isNews = ({ message }: { message: string }) => edited.has(run.key) || !said.has(idOf(run) + message);
    return { ...run, messages: run.messages.filter(isNews), errors: run.errors.filter(isNews) };
  }
  async function playEdits(world: World, jobs: readonly Job[]) {
    onProgress?.({ doing: 'Following the change', done: 0, total: 1 });
    const played = await play(world, jobs, edits);
    return { ...played, runs: played.runs.map(withNewsOnly) };
  }
  const otherwise = { runs: [], garbage: [] };

  const watched = { ...world, kube: reach.watching(world.kube, options.listableUnsettled) };
  for (let settled = 0; !reach.everything;) {
    const { jobs } = reach;
    await settle(watched, jobs.slice(settled));
    settled = jobs.length;
    const isClosed = () => !reach.everything && reach.jobs.length === jobs.length;
    if (!isClosed()) continue;

    const { journal, ...played } = await playEdits(watched, jobs);
    reach.addRuns(played.runs);
    if (isClosed()) return { ...played, otherwise, outcome: journal.since(), settleRest: settleAll };
    journal.undo();
  }

  await settleAll(functions);
  const { journal, ...played } = await playEdits(world, sweepsOf(world));
  return { ...played, otherwise, outcome: journal.since(), settleRest: () => Promise.resolve() };
}
