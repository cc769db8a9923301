import type { Random } from './random.js';

/**
 * An event may `drop` or `repeat`, and any move may `delay`. A request may meet an `error`, and a write a `crash`, before
 * or after it takes effect. The watch that feeds a sweep's cache may go `stale` for a while, `stall` for good, or `expire`.
 */
export const FAULTS = ['drop', 'repeat', 'delay', 'error', 'crash', 'stale', 'stall', 'expire'] as const;
export type Fault = (typeof FAULTS)[number];

/** Each fault's chance at each of its opportunities. */
export type Chances = Readonly<Partial<Record<Fault, number>>>;

/** One fault at one opportunity: `crash 3` is at the third. */
export type Strike = `${Fault} ${number}`;

/** A few faults at a time find more than all of them at once. */
export const MIXES: readonly Chances[] = [
  { drop: 0.3, repeat: 0.1, delay: 0.05, error: 0.01, crash: 0.015, stale: 0.1, stall: 0.02, expire: 0.02 },
  { drop: 0.85, delay: 0.05, crash: 0.05, stall: 0.1, expire: 0.05 },
  { repeat: 0.2, delay: 0.15, error: 0.05, stale: 0.3 },
  { drop: 0.1, delay: 0.1, error: 0.015, crash: 0.1, expire: 0.1 },
  { repeat: 0.2, delay: 0.1, stale: 0.1, stall: 0.05 },
];

/** Decides when faults strike: by chance, or by a list, which is how a failing history is cut down. */
export class Faults {
  /** While this is off, there are no opportunities. */
  on = false;
  readonly struck: Strike[] = [];
  readonly opportunities = new Map<Fault, number>();

  constructor(
    private readonly source: Chances | readonly Strike[],
    private readonly random: Random,
  ) {}

  strikes(fault: Fault): boolean {
    if (!this.on) return false;
    const [{ source }, count] = [this, (this.opportunities.get(fault) ?? 0) + 1];
    this.opportunities.set(fault, count);
    const struck = 'length' in source ? source.includes(`${fault} ${count}`) : this.random.chance(source[fault]);
    if (struck) this.struck.push(`${fault} ${count}`);
    return struck;
  }
}
