import * as z from 'zod';
import { ensure } from '../api/changes.js';
import { type Change, type EventSpec, withEvent } from '../api/plan.js';
import { ConfigMap } from '../kube/kinds.js';
import { objectOf } from '../kube/objects.js';
import type { ObjectName } from '../kube/types.js';

/** On each record, with its function's name. */
export const ROLLOUT_LABEL = 'hubfn/rollout';
/** How a person asks something of a rollout. The function takes it off as it complies. */
export const REQUEST_ANNOTATION = 'hubfn/request';
export const REQUESTS = ['approve', 'approve-all', 'pause'] as const;
export type Request = (typeof REQUESTS)[number];

export const STATES = ['Progressing', 'AwaitingApproval', 'Paused', 'Stopped', 'Complete', 'Undone'] as const;
export type State = (typeof STATES)[number];

const time = z.iso.datetime();
const strings = z.array(z.string());

/** The latest rollout, for people and for other programs. Each is a field of the ConfigMap. */
const status = z.object({ id: z.string(), state: z.enum(STATES), since: time, cause: z.string(), message: z.string() });
export type Status = z.infer<typeof status>;

const progress = z.object({
  /** The digest of the revision that is going out. */
  revision: z.string(),
  /** The digests of its changes. No other change is held. */
  changes: strings,
  /** The digests of the values that the fleet had when it was last settled. */
  replaced: strings,
  /** The clusters that were reached by the unfinished rollouts which this one took over from. */
  inherited: strings,
  /** Its clusters. No other cluster is held. */
  waves: z.array(strings),
  /** How many waves have been let through. */
  opened: z.int().min(0),
  openedAt: time,
  /** When the latest wave was first seen to have the change. */
  appliedAt: time.optional(),
  /** Digests of the problems that clusters had before any change reached them. */
  excused: strings,
});
export type Progress = z.infer<typeof progress>;

/** All that the brake knows of one function, kept in one ConfigMap. */
export interface RolloutRecord {
  /** The revision that the whole fleet last had. */
  readonly settled?: Readonly<Record<string, string>>;
  readonly status?: Status;
  /** Present while a rollout is under way or held. */
  readonly progress?: Progress;
  readonly request?: Request;
}

export type OpenRecord = RolloutRecord & { readonly status: Status; readonly progress: Progress };

export function isOpen(record: RolloutRecord): record is OpenRecord {
  return record.status !== undefined && record.progress !== undefined;
}

export function recordName(namespace: string, fn: string): Required<ObjectName> {
  return { namespace, name: `hubfn-rollout-${fn}` };
}

const records = new WeakMap<ConfigMap, RolloutRecord>();

/** A record that was mangled counts as none, so what is pending is weighed afresh and nothing is let through unseen. */
export function recordIn(object: ConfigMap | undefined): RolloutRecord {
  if (!object) return {};
  let record = records.get(object);
  if (!record) records.set(object, (record = parse(object)));
  return record;
}

function parse({ metadata, data = {} }: ConfigMap): RolloutRecord {
  const field = <T>(schema: z.ZodType<T>, text?: string) =>
    text === undefined ? undefined : schema.parse(JSON.parse(text));
  try {
    return {
      settled: field(z.record(z.string(), z.string()), data.settled),
      status: data.progress === undefined ? status.safeParse(data).data : status.parse(data),
      progress: field(progress, data.progress),
      request: REQUESTS.find((request) => request === metadata.annotations?.[REQUEST_ANNOTATION]),
    };
  } catch {
    return {};
  }
}

/** One move of the brake. Without an event it is only bookkeeping. */
export interface Move {
  readonly record: RolloutRecord;
  readonly event?: EventSpec;
}

export function writeMove(live: ConfigMap | undefined, namespace: string, fn: string, move: Move): Change | undefined {
  const { settled, status, progress, request } = move.record;
  const json = (value: unknown) => (value ? JSON.stringify(value) : live && null);
  const wanted = objectOf(
    ConfigMap,
    { ...recordName(namespace, fn), labels: { [ROLLOUT_LABEL]: fn } },
    { data: { ...status, settled: json(settled), progress: json(progress) } },
  );
  const annotations = live && { [REQUEST_ANNOTATION]: request ?? (null as never) };
  const reason = move.event && status ? status.message : 'the brake notes what the fleet now has';
  const change = ensure(live, { ...wanted, metadata: { ...wanted.metadata, annotations } }, reason);
  return move.event ? withEvent(change, move.event) : change;
}

/** The clusters that have been let through, and those that have not. */
export function tally({ waves, opened }: Progress): { reached: string[]; waiting: string[] } {
  return { reached: waves.slice(0, opened).flat(), waiting: waves.slice(opened).flat() };
}
