import type { HubFunction } from '../../api/function.js';
import type { HubChange, MemoryHub } from '../../kube/memory/memory-hub.js';
import type { Kube } from '../../kube/types.js';
import { Loop, type RunResult, WHOLE_SWEEP } from '../engine/loop.js';
import { type Edit, makeEdits } from './edits.js';
import { collectGarbage, type Garbage } from './garbage.js';
import { Journal } from './journal.js';
import { rehearsal, withoutBrake } from './waves.js';

export interface Progress {
  readonly doing: string;
  readonly done: number;
  readonly total: number;
  readonly objects?: number;
}

export type OnProgress = (progress: Progress) => void;

/** A hub, and all who write to it. */
export interface World {
  readonly functions: readonly HubFunction[];
  /** Where the writes go. */
  readonly hub: MemoryHub;
  /** What the functions read through: `hub`, or something that fills it. */
  readonly kube: Kube;
  readonly now: Date;
  /** The others who must act for a deletion to end. Where they are given, Kubernetes collects garbage too. */
  readonly actors?: readonly HubFunction[];
  /** Looks at this key alone. */
  readonly key?: string;
}

export interface Job {
  readonly fn: HubFunction;
  readonly key: string;
}

export interface Played {
  /** What the edits changed by themselves. */
  readonly edits: readonly HubChange[];
  /** The functions' runs, without the actors'. */
  readonly runs: readonly RunResult[];
  readonly garbage: readonly Garbage[];
  readonly journal: Journal;
}

export function sweepsOf({ functions }: World): Job[] {
  return functions.map((fn) => ({ fn, key: WHOLE_SWEEP }));
}

/** Makes the edits, runs the jobs, and follows each write's consequences to the end. */
export async function play(world: World, jobs: readonly Job[], edits: readonly Edit[] = []): Promise<Played> {
  const { hub, kube, now, functions, actors, key } = world;
  const swept = jobs.filter((job) => job.key === WHOLE_SWEEP && key === undefined).map(({ fn }) => fn);
  const rehearse = await rehearsal(swept, kube, now);
  const journal = new Journal(hub);
  const made = makeEdits(hub, edits, now);
  const runs = [await rehearse(edits.length > 0)];

  const loop = new Loop({ kube, now: () => now, functions: functions.map(withoutBrake), actors, onlyKey: key });
  const stopListening = hub.onChange((change) => loop.raise(change));
  for (const job of jobs) loop.add(withoutBrake(job.fn), job.key);
  for (const change of journal.changes.values()) loop.raise(change);

  const garbage: Garbage[][] = [];
  do {
    runs.push(await loop.settle());
  } while (actors && changesHub(hub, () => garbage.push(collectGarbage(hub, journal.since(), now))));
  stopListening();
  journal.close();
  return { edits: made, runs: runs.flat().filter(({ fn }) => !actors?.includes(fn)), garbage: garbage.flat(), journal };
}

function changesHub(hub: MemoryHub, work: () => unknown): boolean {
  const journal = new Journal(hub);
  work();
  journal.close();
  return journal.changes.size > 0;
}
