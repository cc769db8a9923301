import { hash } from 'node:crypto';
import { KindMissingError } from '../../kube/errors.js';
import type { HubChange } from '../../kube/memory/memory-hub.js';
import { describe, objectId } from '../../kube/objects.js';
import type { KubeObject } from '../../kube/types.js';
import type { Change } from '../../api/plan.js';
import { fieldChanges } from '../report/details.js';
import { withoutServerMetadata } from '../report/diff.js';
import { type RunResult, lastRunsOf, madeIn, WHOLE_SWEEP } from '../engine/loop.js';
import { type Statement, statementsOf } from '../report/printer.js';
import { timeless } from '../engine/messages.js';
import { byId } from './edits.js';
import type { Impact } from './impact.js';
import type { Preview } from './preview.js';

/**
 * `edit`: the proposal itself. `proposed`: the functions' answer to it. `pending`: due with or without it.
 * `averted`: due now, but not with the proposal.
 */
export type Cause = 'edit' | 'proposed' | 'pending' | 'averted';

export interface Planned extends HubChange {
  /** The function's name. Absent for an edit. */
  readonly by?: string;
  readonly key: string;
  readonly type: Change['type'];
  readonly object: KubeObject;
  readonly reason?: string;
}

export interface Said extends Statement {
  readonly by: string;
  readonly key: string;
}

/** Things that are the same but for their key's name. The first stands for all. */
export type Group<T> = T & { readonly keys: readonly string[] };

export interface Summary {
  readonly changes: Readonly<Record<Cause, readonly Group<Planned>[]>>;
  readonly statements: readonly Group<Said>[];
  readonly impacts: readonly Impact[];
  readonly hasProposal: boolean;
  /** The proposal is all that differs between two sets of files, so its edits count as changes. */
  readonly hasBase: boolean;
}

export interface SummaryOptions {
  readonly notes?: boolean;
  readonly hasBase?: boolean;
  readonly impacts?: readonly Impact[];
  /** The caller's own. */
  readonly remarks?: readonly Said[];
}

/** Times that tell of an object's past, and would keep like changes apart. */
const INCIDENTAL = new Set(['lastTransitionTime', 'timeAdded', 'observedGeneration']);

export function summarise(preview: Preview, options: SummaryOptions = {}): Summary {
  const { notes = false, hasBase = false, impacts = [], remarks = [] } = options;
  // The steps by which an object is let go would bury the news that it goes.
  const gone = byId(hasBase ? preview.outcome.flatMap(({ before, after }) => (before && !after ? before : [])) : []);
  const stays = ({ type, object }: Planned) => type !== 'patch' || !gone.has(objectId(object, object.metadata));
  const planned = plannedIn(preview).filter(stays);
  const otherwise = preview.otherwise ? plannedIn(preview.otherwise) : planned;
  const [due, dueOtherwise] = [planned, otherwise].map((all) => new Set(all.map(({ exact }) => exact)));
  const edits = preview.edits.flatMap(editOf);
  const statements = [...lastRunsOf(preview.runs).flatMap(saidIn), ...remarks].filter(
    ({ type }) => notes || type !== 'note',
  );

  const group = (changes: typeof planned) => grouped(changes, ({ likeness }) => likeness);
  return {
    changes: {
      edit: group(edits.map(withFingerprints)),
      proposed: group(planned.filter(({ exact }) => !dueOtherwise?.has(exact))),
      pending: group(planned.filter(({ exact }) => dueOtherwise?.has(exact))),
      averted: group(otherwise.filter(({ exact }) => !due?.has(exact))),
    },
    statements: grouped(
      statements,
      ({ by, type, key, message }) => `${by} ${type} ${abstracted(timeless(message), key)}`,
    ),
    impacts,
    hasProposal: preview.otherwise !== undefined,
    hasBase,
  };
}

/** `text` with `<key>` wherever the key stands as a word. */
export function abstracted(text: string, key: string): string {
  const names = key.split('/').filter((name) => name !== '');
  if (names.length === 0) return text;
  const escaped = [key, ...names].map((name) => name.replace(/[^\w]/g, '\\$&')).join('|');
  return text.replace(new RegExp(`(?<![A-Za-z0-9])(?:${escaped})(?![A-Za-z0-9])`, 'g'), '<key>');
}

function plannedIn({ runs, garbage }: Pick<Preview, 'runs' | 'garbage'>) {
  const written = runs.flatMap((run) =>
    madeIn(run).map(({ change: { type, object, reason }, before, after }) =>
      withFingerprints({ by: run.fn.name, key: run.key, type, object, reason, before, after }),
    ),
  );
  const collected = garbage.map(({ object, reason }) =>
    withFingerprints({ by: 'Kubernetes', key: keyOf(object), type: 'delete', object, reason, before: object }),
  );
  return [...written, ...collected];
}

function keyOf({ metadata }: KubeObject): string {
  return metadata.namespace ?? metadata.name;
}

function editOf({ before, after }: HubChange): Planned[] {
  const object = after ?? before;
  if (!object || (before && after && differences(before, after).length === 0)) return [];
  const type = before ? (after ? 'patch' : 'delete') : 'create';
  return [{ key: keyOf(object), type, object, before, after }];
}

// Taken before redaction, so that changes to different secrets never pass for the same.
function withFingerprints(change: Planned): Planned & { exact: string; likeness: string } {
  const { by, key, type, object, reason = '', before, after } = change;
  const content = before && after ? differences(before, after) : after && withoutServerMetadata(after);
  const text = JSON.stringify([by, type, describe(object), timeless(reason), content], (field, value: unknown) =>
    INCIDENTAL.has(field) ? undefined : value,
  );
  return { ...change, exact: hash('sha256', text), likeness: hash('sha256', abstracted(text, key)) };
}

function differences(before: KubeObject, after: KubeObject) {
  return fieldChanges(withoutServerMetadata(before), withoutServerMetadata(after));
}

// A function whose CRDs are not installed has nothing to do, as in live operation.
function saidIn({ fn, key, emitted, messages, errors }: RunResult): Said[] {
  const missing = errors.filter((error) => error instanceof KindMissingError);
  const failures = errors.filter((error) => !(error instanceof KindMissingError));
  return [
    ...statementsOf({ emitted, messages, errors: failures }).map((statement) => ({ ...statement, by: fn.name, key })),
    ...missing.map(({ message }) => ({ type: 'idle', message, by: fn.name, key: WHOLE_SWEEP }) as const),
  ];
}

function grouped<T extends { key: string }>(items: readonly T[], likenessOf: (item: T) => string): Group<T>[] {
  const groups = new Map<string, { first: T; keys: Set<string> }>();
  for (const item of items) {
    const likeness = likenessOf(item);
    const group = groups.get(likeness) ?? { first: item, keys: new Set<string>() };
    groups.set(likeness, group);
    if (item.key !== WHOLE_SWEEP) group.keys.add(item.key);
  }
  return [...groups.values()].map(({ first, keys }) => ({ ...first, keys: [...keys] }));
}
