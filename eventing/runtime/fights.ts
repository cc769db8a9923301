import { hash } from 'node:crypto';
import { patchedPaths, valueAt } from '../kube/fields.js';
import { describe } from '../kube/objects.js';
import { timestamp } from '../kube/time.js';
import { type Change, type Remark, warn } from '../plan.js';
import { targetOf, verbOf, type Write } from './apply.js';

/** The same write this many times, each within QUIET_MS of the last, is a fight. */
const ROUNDS = 10;
const QUIET_MS = 60_000;
const FIRST_HOLD_MS = 60_000;
const LONGEST_HOLD_MS = 30 * 60_000;
/** How long a fight is remembered once its hold has ended. */
const GRUDGE_MS = 60 * 60_000;

interface Bout {
  readonly fingerprint: string;
  readonly rounds: number;
  /** When the write was last made, plus its hold. */
  readonly until: number;
}

/** Notices when someone keeps undoing one function's write, and holds that write back for longer and longer. */
export class Fights {
  readonly #manager: string;
  readonly #bouts = new Map<string, Bout[]>();
  #prunedAt = 0;

  constructor(fieldManager: string) {
    this.#manager = fieldManager;
  }

  holds(change: Change, now: Date): boolean {
    const fights = this.#bouts.get(targetOf(change))?.filter((bout) => isFight(bout) && now.getTime() < bout.until);
    return !change.urgent && (fights?.some((bout) => bout.fingerprint === fingerprintOf(change)) ?? false);
  }

  /** Takes in one run's writes, and returns a warning for each fight among them. */
  learn(writes: readonly Write[], now: Date): Remark[] {
    this.#prune(now.getTime());
    // A run that wants something else of an object ends its bouts: the wish changed, nobody undid it.
    const renewed = new Map<string, Map<string, Bout>>();
    const warnings = new Map<string, Remark>();
    for (const { change, outcome } of writes.filter(({ outcome }) => outcome === 'made' || outcome === 'held')) {
      const [target, fingerprint] = [targetOf(change), fingerprintOf(change)];
      const bouts = renewed.get(target) ?? new Map<string, Bout>();
      const last = bouts.get(fingerprint) ?? this.#bouts.get(target)?.find((bout) => bout.fingerprint === fingerprint);
      const bout = outcome === 'held' && last ? last : nextRound(fingerprint, last, now.getTime());
      renewed.set(target, bouts.set(fingerprint, bout));
      if (isFight(bout)) warnings.set(target, this.#report(change, bout));
    }
    for (const [target, bouts] of renewed) this.#bouts.set(target, [...bouts.values()]);
    return [...warnings.values()];
  }

  #report(change: Change, bout: Bout): Remark {
    const rival = rivalOf(change, this.#manager);
    const who = rival === undefined ? 'another controller' : `field manager "${rival}"`;
    const response = change.urgent
      ? 'This write is too important to hold back'
      : `Holding it back until ${timestamp(new Date(bout.until))}`;
    return warn(
      `${describe(change.object)}: ${who} keeps undoing a ${change.type} (${change.reason}). ${response}. ` +
        'Stop one of the two, or run this function with --dry-run.',
    );
  }

  #prune(now: number): void {
    if (now - this.#prunedAt < QUIET_MS / 4) return;
    this.#prunedAt = now;
    for (const [target, bouts] of this.#bouts) {
      if (bouts.every((bout) => isOver(bout, now))) this.#bouts.delete(target);
    }
  }
}

function isFight(bout: Bout): boolean {
  return bout.rounds >= ROUNDS;
}

function isOver(bout: Bout, now: number): boolean {
  return now - bout.until > (isFight(bout) ? GRUDGE_MS : QUIET_MS);
}

function nextRound(fingerprint: string, last: Bout | undefined, now: number): Bout {
  const rounds = last && !isOver(last, now) ? last.rounds + 1 : 1;
  const hold = rounds < ROUNDS ? 0 : Math.min(FIRST_HOLD_MS * 2 ** (rounds - ROUNDS), LONGEST_HOLD_MS);
  return { fingerprint, rounds, until: now + hold };
}

function fingerprintOf(change: Change): string {
  if (change.type !== 'patch') return change.type;
  const timeless = JSON.stringify(change.patch).replace(/"lastTransitionTime":"[^"]*"/g, '');
  return hash('sha256', verbOf(change) + timeless, 'base64');
}

/** The other manager that owns a field we patch, else the one that wrote last. One that only deletes leaves no name. */
function rivalOf(change: Change, ours: string): string | undefined {
  const paths = change.type === 'patch' ? patchedPaths(change.patch).map((path) => path.map((p) => `f:${p}`)) : [];
  const others = (change.object.metadata.managedFields ?? [])
    .filter(({ manager }) => manager !== ours)
    .sort((a, b) => (b.time ?? '').localeCompare(a.time ?? ''));
  return (others.find(({ fieldsV1 }) => paths.some((path) => valueAt(fieldsV1, path))) ?? others[0])?.manager;
}
