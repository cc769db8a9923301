import { InvalidArgumentError } from 'commander';
import { totalsOf } from '../../../eventing/replay/preview/report.js';
import { suggest } from '../../../eventing/support/spelling.js';
import type { Forecast } from './forecast.js';

const has =
  (type: string) =>
  ({ summary }: Forecast) =>
    summary.impacts.some((impact) => impact.type === type);

/** What `--fail-on` can name. A Placement that cannot be judged counts against the change. */
const GATES = {
  delete: ({ summary }: Forecast) =>
    totalsOf(summary, summary.hasProposal ? ['edit', 'proposed'] : ['pending']).delete > 0,
  detach: has('detach'),
  deny: has('deny'),
  unplace: (forecast: Forecast) => has('unplace')(forecast) || forecast.placements.unreadable === true,
};

export type Gate = keyof typeof GATES;
export const GATE_NAMES = Object.keys(GATES) as readonly Gate[];

export function parseGates(text: string, earlier: readonly Gate[] = []): Gate[] {
  const gates = text.split(',').map((word) => {
    const gate = GATE_NAMES.find((name) => name === word.trim());
    if (!gate) throw new InvalidArgumentError(suggest(word.trim(), GATE_NAMES));
    return gate;
  });
  return [...new Set([...earlier, ...gates])];
}

export function trippedBy(forecast: Forecast, gates: readonly Gate[]): Gate[] {
  return gates.filter((gate) => GATES[gate](forecast));
}
