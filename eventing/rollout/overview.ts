import { ConfigMap } from '../kube/kinds.js';
import { hasLabel } from '../kube/selector.js';
import type { Kube, Reader } from '../kube/types.js';
import { recordIn, recordName, type Request, REQUEST_ANNOTATION, ROLLOUT_LABEL, type Status, tally } from './record.js';

/** A function's latest rollout, as people are shown it. One that has ended has no waves. */
export interface Rollout extends Status {
  readonly function: string;
  /** How many waves have been let through. */
  readonly wave: number;
  readonly waves: readonly (readonly string[])[];
  readonly reached: number;
  readonly waiting: number;
  /** What a person has asked for, and the function has yet to see. */
  readonly request?: Request;
}

export async function listRollouts(hub: Reader, namespace: string): Promise<Rollout[]> {
  const records = await hub.list(ConfigMap, { namespace, selector: hasLabel(ROLLOUT_LABEL) });
  return records.flatMap((record) => rolloutIn(record) ?? []);
}

function rolloutIn(object: ConfigMap): Rollout | undefined {
  const { status, progress, request } = recordIn(object);
  if (!status) return undefined;
  const { reached, waiting } = progress ? tally(progress) : { reached: [], waiting: [] };
  return {
    function: object.metadata.labels?.[ROLLOUT_LABEL] ?? '',
    ...status,
    request,
    wave: progress?.opened ?? 0,
    reached: reached.length,
    waiting: waiting.length,
    waves: progress?.waves ?? [],
  };
}

/** What a person can do about a rollout that is held. Nothing if it is not. */
export function adviceFor({ function: name, state }: Rollout): string | undefined {
  const approve = `hubfn rollout approve ${name}`;
  if (state === 'Stopped')
    return `Undo the cause, which mends what it reached. If the change is not to blame: ${approve}`;
  if (state === 'AwaitingApproval') return `See what it does with hubfn plan. Then undo the cause, or: ${approve}`;
  return state === 'Paused' ? `To go on: ${approve}` : undefined;
}

/** Whether a request would change anything. */
export function takes({ state, waves, request: earlier }: Rollout, request: Request): boolean {
  const moving = state === 'Progressing' ? earlier !== 'pause' : earlier?.startsWith('approve') === true;
  return waves.length > 0 && (request === 'approve-all' || moving === (request === 'pause'));
}

/** Leaves a request on the rollout's record. False if that has meanwhile become another rollout, or moved on. */
export async function ask(hub: Kube, namespace: string, rollout: Rollout, request: Request): Promise<boolean> {
  const name = recordName(namespace, rollout.function);
  const annotations = { [REQUEST_ANNOTATION]: request };
  // A pause is wanted whatever has happened since. An approval is of what its giver saw.
  const live = request === 'pause' ? undefined : await hub.get(ConfigMap, name);
  const latest = live && rolloutIn(live);
  if (request !== 'pause' && (latest?.id !== rollout.id || latest.since !== rollout.since)) return false;
  await hub.patch(ConfigMap, name, { metadata: { annotations, resourceVersion: live?.metadata.resourceVersion } });
  return true;
}
