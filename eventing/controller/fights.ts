import { hash } from 'node:crypto';
import { patchedPaths, valueAt } from '../kube/fields.js';
import { describe } from '../kube/objects.js';
import { timestamp } from '../kube/time.js';
import { type Change, type Message, warn } from '../api/plan.js';
import { atSite, siteOf } from '../api/sites.js';
import { fieldsOf, targetOf, type Write } from './apply.js';

/** Setting a field to the same value this many times, each within QUIET_MS of the last, is a fight. */
const ROUNDS = 10;
const QUIET_MS = 60_000;
const FIRST_HOLD_MS = 60_000;
const LONGEST_HOLD_MS = 30 * 60_000;
/** How long a fight is remembered once its hold has ended. */
const GRUDGE_MS = 60 * 60_000;

/** Our repeated writes of one value to one field. */
interface Conflict {
  readonly value: string;
  readonly rounds: number;
  /** When the write was last made, plus its hold. */
  readonly until: number;
}

/** Notices when someone keeps undoing one function's write, and holds that write back for longer and longer. */
export class Fights {
  readonly #manager: string;
  /** By object and field. */
  readonly #conflicts = new Map<string, Conflict>();
  #prunedAt = 0;

  constructor(fieldManager: string) {
    this.#manager = fieldManager;
  }

  holds(change: Change, now: Date): boolean {
    const fight = change.urgent ? undefined : this.#fightOver(change);
    return fight !== undefined && now.getTime() < fight.until;
  }

  /** Takes in one run's writes, and returns a warning for each fight among them. `urgent` are those that no hold stops. */
  learn(writes: readonly Write[], urgent: ReadonlySet<Change>, now: Date): Message[] {
    this.#prune(now.getTime());
    const warnings = new Map<string, Message>();
    for (const { change, outcome } of writes) {
      const fight =
        outcome === 'made' ? this.#count(change, now.getTime()) : outcome === 'held' && this.#fightOver(change);
      if (fight) warnings.set(targetOf(change), this.#report(change, fight, urgent.has(change)));
    }
    return [...warnings.values()];
  }

  #count(change: Change, now: number): Conflict | undefined {
    let fight: Conflict | undefined;
    for (const [field, value] of wishesOf(change)) {
      const conflict = nextRound(value(), this.#conflicts.get(field), now);
      this.#conflicts.set(field, conflict);
      if (isFight(conflict)) fight = conflict;
    }
    return fight;
  }

  #fightOver(change: Change): Conflict | undefined {
    for (const [field, value] of wishesOf(change)) {
      const conflict = this.#conflicts.get(field);
      if (conflict && isFight(conflict) && conflict.value === value()) return conflict;
    }
    return undefined;
  }

  #report(change: Change, conflict: Conflict, urgent: boolean): Message {
    const response = urgent
      ? 'This write is too important to hold back'
      : `Holding it back until ${timestamp(new Date(conflict.until))}`;
    const fields = change.type === 'patch' ? ` It sets ${fieldsOf(change).join(', ')}.` : '';
    return warn(
      atSite(
        siteOf(change),
        `${describe(change.object)}: ${otherWriterOf(change, this.#manager)} keeps undoing a ${change.type} ` +
          `(${change.reason}). ${response}. Stop one of the two, or run this function with --dry-run.${fields}`,
      ),
    );
  }

  #prune(now: number): void {
    if (now - this.#prunedAt < QUIET_MS / 4) return;
    this.#prunedAt = now;
    for (const [field, conflict] of this.#conflicts) if (isOver(conflict, now)) this.#conflicts.delete(field);
  }
}

function isFight(conflict: Conflict): boolean {
  return conflict.rounds >= ROUNDS;
}

function isOver(conflict: Conflict, now: number): boolean {
  return now - conflict.until > (isFight(conflict) ? GRUDGE_MS : QUIET_MS);
}

// Another value starts the count again: our wish changed, and nobody undid it.
function nextRound(value: string, last: Conflict | undefined, now: number): Conflict {
  const rounds = last?.value === value && !isOver(last, now) ? last.rounds + 1 : 1;
  const hold = rounds < ROUNDS ? 0 : Math.min(FIRST_HOLD_MS * 2 ** (rounds - ROUNDS), LONGEST_HOLD_MS);
  return { value, rounds, until: now + hold };
}

/** Each field that a change sets, and a digest of its value. Whether the object exists counts as one field. */
export function wishesOf(change: Change): [field: string, value: () => string][] {
  const target = targetOf(change);
  if (change.type !== 'patch') return [[target, () => change.type]];
  // With the uid, since the first write to a new object of an old name undoes nothing.
  const digest = (value: unknown) => {
    const timeless = JSON.stringify([change.object.metadata.uid, value]).replace(/"lastTransitionTime":"[^"]*"/g, '');
    return hash('sha256', timeless, 'base64');
  };
  return patchedPaths(change.patch).map((path) => [
    `${target} ${path.join(' ')}`,
    () => digest(valueAt(change.patch, path)),
  ]);
}

/** Whoever owns a field that we patch. One that only removes fields owns none, so then the last writer is a guess. */
function otherWriterOf(change: Change, ours: string): string {
  const paths = change.type === 'patch' ? patchedPaths(change.patch).map((path) => path.map((p) => `f:${p}`)) : [];
  const others = (change.object.metadata.managedFields ?? [])
    .filter(({ manager }) => manager && manager !== ours)
    .sort((a, b) => (b.time ?? '').localeCompare(a.time ?? ''));
  const owner = others.find(({ fieldsV1 }) => paths.some((path) => valueAt(fieldsV1, path)))?.manager;
  if (owner) return `field manager "${owner}"`;
  const latest = others[0]?.manager;
  return latest ? `another controller (perhaps field manager "${latest}", which wrote last)` : 'another controller';
}
