import { type History, play, type Played, type Scenario } from './history.js';

/** Taking anything away shifts the order of all that follows, so a shorter history gets a few seeds to fail with. */
const SEEDS = 12;

/** Takes steps and faults out of a failing history, until it fails with no fewer of either. */
export async function shrink(scenario: Scenario, failed: Played): Promise<Played> {
  const { faults: chances } = failed.history;
  for (let shortest = failed; ;) {
    const shorter = await firstShorter(scenario, shortest, chances);
    if (!shorter) return shortest;
    shortest = shorter;
  }
}

async function firstShorter(scenario: Scenario, than: Played, chances: History['faults']): Promise<Played | undefined> {
  for (const history of candidates(than, chances)) {
    const played = await play(scenario, history);
    if (played.violation !== undefined) return played;
  }
  return undefined;
}

/** Each has fewer steps, or the same steps and fewer faults. */
function* candidates({ history, world }: Played, chances: History['faults']): Generator<History> {
  const { struck } = world.faults;
  const reseeded = (more: Partial<History>) =>
    Array.from({ length: SEEDS }, (_, i) => ({ ...history, seed: history.seed + i, ...more }));

  // Most flaws take just one fault to show. This tries the kinds that struck, at each of their opportunities.
  const singly = (steps: History['steps']) =>
    [...world.faults.opportunities]
      .filter(([fault]) => struck.some((strike) => strike.startsWith(fault)))
      .flatMap(([fault, count]) =>
        Array.from({ length: count }, (_, i): History => ({ ...history, steps, faults: [`${fault} ${i + 1}`] })),
      );

  if (struck.length > 0) yield* reseeded({ faults: [] });
  for (const steps of withoutOne(history.steps)) {
    yield { ...history, steps, faults: struck };
    yield* reseeded({ steps, faults: struck.length > 0 ? chances : [] });
    if (struck.length === 1) yield* singly(steps);
  }
  for (const faults of withoutOne(struck)) yield { ...history, faults };
  if (struck.length > 1) yield* singly(history.steps);
}

function withoutOne<T>(items: readonly T[]): T[][] {
  return items.map((_, i) => items.toSpliced(i, 1));
}
