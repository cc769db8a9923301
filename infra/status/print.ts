import { formatDuration, secondsBetween } from '../../eventing/kube/time.js';
import { redactText } from '../../eventing/redaction/redact.js';
import type { Printer, Span } from '../../eventing/replay/report/printer.js';
import { counted, someOf } from '../../eventing/support/text.js';
import { STATES } from '../../functions/_ocm/cluster-state.js';
import { type Concern, HEADINGS } from './concern.js';
import type { FleetStatus } from './status.js';
import type { Story } from './story.js';

type Line = readonly [depth: number, ...spans: (Span | undefined)[]];

const SCREEN_LINES = 40;
const MOST_ROWS = 10;
const LONGEST_CAUSE = 160;

/** With `all`, every concern is shown in full. Otherwise each type shows as many as one screen allows. */
export function printFleet(status: FleetStatus, printer: Printer, { all = false } = {}): void {
  const { now, clusters, functions, rollouts, concerns } = status;
  const counts = STATES.filter((state) => clusters[state] > 0)
    .sort((a, b) => clusters[b] - clusters[a])
    .map((state) => `${clusters[state].toLocaleString('en-US')} ${state}`);
  const sweeping = functions.filter(({ sweeping }) => sweeping).length;
  const moving = rollouts.filter(({ state }) => state === 'Progressing');
  const underWay = moving.map(({ function: name, reached, waiting }) => `${name} (${reached} of ${reached + waiting})`);
  const head: Line[] = [
    [0, ['bold', counted(clusters.total, 'cluster') + (counts.length > 0 ? ':' : '.')], counts.join(', ')],
    [
      0,
      functions.length > 0 ? `${sweeping} of ${counted(functions.length, 'function')} sweeping.` : undefined,
      moving.length > 0 ? `Rolling out: ${someOf(underWay)}.` : undefined,
      verdictOn(concerns),
    ],
  ];

  let lines = concernLines(concerns, now, all ? Infinity : MOST_ROWS);
  for (let rows = MOST_ROWS - 1; !all && rows > 0 && head.length + lines.length > SCREEN_LINES; rows--) {
    lines = concernLines(concerns, now, rows);
  }
  for (const line of [...head, ...lines]) printer.line(...line);
}

export function printStory(story: Story, printer: Printer): void {
  const { now, name, state, kubernetes, addons, rollouts, history, concerns } = story;
  printer.line(0, ['bold', `${name}: ${state}.`], kubernetes && `Kubernetes ${kubernetes}.`, verdictOn(concerns));
  if (addons.length > 0) printer.line(0, 'Add-ons:', addons.map(({ name, health }) => `${name} ${health}`).join(', '));
  for (const { function: fn, cause, state, wave, reached } of rollouts) {
    printer.line(0, `${fn}'s rollout of ${cause} (${state}) has ${reached ? '' : 'not '}reached it: wave ${wave}.`);
  }
  for (const line of concernLines(concerns, now, Infinity)) printer.line(...line);
  if (history.length > 0) printer.line(0, ['bold', 'History']);
  for (const { time, what } of history) printer.line(1, ['dim', time], oneLine(what));
}

function verdictOn({ length }: readonly Concern[]): Span {
  if (length === 0) return ['green', 'Nothing needs a person.'];
  return ['red', `${counted(length, 'thing')} need${length === 1 ? 's' : ''} a person:`];
}

function concernLines(concerns: readonly Concern[], now: string, rows: number): Line[] {
  return Object.entries(HEADINGS).flatMap(([type, heading]): Line[] => {
    const all = concerns.filter((concern) => concern.type === type);
    if (all.length === 0) return [];
    const shown = all.slice(0, rows);
    const width = shown.reduce((widest, { name }) => Math.max(widest, name.length), 0);
    const rest = shown.length < all.length ? `(oldest ${shown.length}; --all for the rest)` : undefined;
    return [
      [0, ['bold', `${heading}: ${all.length.toLocaleString('en-US')}`], rest && ['dim', rest]],
      ...shown.flatMap((concern, i): Line[] => {
        const { name, since, cause, advice } = concern;
        const age = since ? `for ${formatDuration(Math.max(0, secondsBetween(since, now)))}` : '';
        const row: Line = [1, ['cyan', name.padEnd(width)], ['dim', ` ${age.padEnd(10)}`], oneLine(cause, rows)];
        return shown[i + 1]?.advice === advice ? [row] : [row, [2, ['yellow', '→'], advice]];
      }),
    ];
  });
}

// Causes quote clusters, whose words may run to pages. Redaction needs a secret whole, so it comes before the cut.
function oneLine(text: string, rows = Infinity): string {
  const line = redactText(text).replace(/\s*\n\s*/g, ' ');
  return rows < Infinity && line.length > LONGEST_CAUSE ? `${line.slice(0, LONGEST_CAUSE - 1)}…` : line;
}
