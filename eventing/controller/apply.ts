import { isDeepStrictEqual } from 'node:util';
import type { AccessVerb } from '../api/declaration.js';
import { asError, TerminalError } from '../support/errors.js';
import type { HubFunction } from '../api/function.js';
import { isStale, isTransient } from '../kube/errors.js';
import { type Fields, formatPath, patchedPaths, valueAt } from '../kube/fields.js';
import { describe, isDeleting, objectId } from '../kube/objects.js';
import type { KubeObject, Writer } from '../kube/types.js';
import type { Change } from '../api/plan.js';
import { siteOf, withSite } from '../api/sites.js';
import { requireAccess } from './access-check.js';

export interface Write {
  readonly change: Change;
  /** `stale`: the object had moved on. `held`: kept back to end a fight. `planned`: a dry run. */
  readonly outcome: 'made' | 'stale' | 'failed' | 'held' | 'planned';
  /** The object that was patched or deleted. */
  readonly before?: KubeObject;
  /** The server's answer to a create or a patch. */
  readonly after?: KubeObject;
  readonly error?: Error;
}

export function fieldManagerOf(fn: Pick<HubFunction, 'name'>): string {
  return `hubfn-${fn.name}`;
}

export function targetOf({ object }: Change): string {
  return objectId(object, object.metadata);
}

export function verbOf(change: Change): AccessVerb {
  return change.type === 'patch' && change.subresource ? `patch/${change.subresource}` : change.type;
}

/** Names of the fields that a change touches, and never their values. */
export function fieldsOf(change: Change): string[] {
  return change.type === 'patch' ? patchedPaths(change.patch).map(formatPath) : [];
}

/**
 * Makes one plan's changes, and returns those it tried, in the waves in which they went. A stage's changes go side by
 * side, except that those to one object go in order. `admit` says which to try at all; the stages after
 * an incomplete one are not begun, and nor is one that `prepare` fails for.
 */
export async function applyStages(
  fn: HubFunction,
  writer: Writer,
  stages: readonly (readonly Change[])[],
  admit: (change: Change) => boolean,
  prepare: (stage: readonly Change[]) => boolean | Promise<boolean>,
): Promise<Write[][]> {
  const latest = new Map<string, KubeObject | undefined>();

  async function applyInOrder(changes: readonly Change[]): Promise<Write[]> {
    const writes: Write[] = [];
    for (const change of changes) {
      if (!admit(change)) break;
      const write = await applyChange(fn, writer, change, latest.get(targetOf(change)) ?? change.object);
      writes.push(write);
      if (write.outcome !== 'made') break;
      latest.set(targetOf(change), write.after);
    }
    return writes;
  }

  const tried: Write[][] = [];
  for (const stage of stages) {
    if (!(await prepare(stage))) break;
    let made = 0;
    for (const wave of stage === stages.at(-1) ? inputLast(byTarget(stage)) : [byTarget(stage)]) {
      const writes = (await Promise.all(wave.map(applyInOrder))).flat();
      if (writes.length > 0) tried.push(writes);
      made += writes.filter(({ outcome }) => outcome === 'made').length;
    }
    if (made < stage.length) break;
  }
  return tried;
}

/** If all but one of the objects are being created, that one goes last: then it need not be read again. */
function inputLast(groups: Change[][]): Change[][][] {
  const others = groups.filter(([first]) => first?.type !== 'create');
  const [first] = others.flat();
  if (others.length !== 1 || first?.type !== 'patch' || first.urgent) return [groups];
  return [groups.filter((group) => !others.includes(group)), others];
}

function byTarget(changes: readonly Change[]): Change[][] {
  const groups = new Map<string, Change[]>();
  for (const change of changes) groups.set(targetOf(change), [...(groups.get(targetOf(change)) ?? []), change]);
  return [...groups.values()];
}

/** `current` is the object as the plan read it, or as this plan's own earlier writes left it. */
async function applyChange(fn: HubFunction, writer: Writer, change: Change, current: KubeObject): Promise<Write> {
  const { metadata } = current;
  const before = change.type === 'create' ? undefined : current;
  try {
    const { kind, metadataOnly } = requireAccess(fn, verbOf(change), current, metadata);
    const manager = fieldManagerOf(fn);
    switch (change.type) {
      case 'create':
        return { change, outcome: 'made', after: await writer.create(kind, change.object, { manager }) };
      case 'delete':
        await writer.delete(kind, metadata, { uid: metadata.uid });
        return { change, outcome: 'made', before };
      case 'patch': {
        if (overtaken(change.patch, change.object, current)) return { change, outcome: 'stale', before };
        const body = {
          ...change.patch,
          metadata: { ...(change.patch.metadata as Fields), resourceVersion: metadata.resourceVersion },
        };
        const after = await writer.patch(kind, metadata, body, { manager, subresource: change.subresource });
        if (after.metadata.resourceVersion === metadata.resourceVersion && !isDeleting(after))
          throw withoutEffect(change);
        // The rest of an object that was read as metadata was there all along, and must not show as added.
        const rest = metadataOnly && Object.keys(change.patch).every((field) => field === 'metadata');
        return { change, outcome: 'made', before: rest ? { ...after, metadata } : before, after };
      }
    }
  } catch (error) {
    if (isStale(error)) return { change, outcome: 'stale', before, error: asError(error) };
    const site = isTransient(error) ? undefined : siteOf(change);
    return { change, outcome: 'failed', before, error: withSite(site, asError(error)) };
  }
}

// An earlier patch of the same plan changed what this one was worked out from.
function overtaken(patch: Fields, read: KubeObject, current: KubeObject): boolean {
  if (read === current) return false;
  return patchedPaths(patch).some((path) => !isDeepStrictEqual(valueAt(read, path), valueAt(current, path)));
}

function withoutEffect(change: Change): Error {
  return new TerminalError(
    `${describe(change.object)}: the API server took a patch of ${fieldsOf(change).join(', ')} and changed nothing. ` +
      'Check that the CRD has those fields and that no webhook resets them.',
  );
}
