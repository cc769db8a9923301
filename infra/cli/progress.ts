import type { Progress } from '../../eventing/replay/preview/mirror.js';
import { counted } from '../../eventing/replay/report/printer.js';
import type { Output } from './files.js';

const WIDTH = 24;
/** A read that is over by then shows no bar at all. */
const REDRAW_MS = 200;
const CLEAR_LINE = '\r\u001b[2K';

/** Runs `work` with a progress bar, on a terminal only, and leaves no trace of it. */
export async function withProgress(
  output: Output,
  work: (report: (progress: Progress) => void) => Promise<void>,
): Promise<void> {
  if (!output.isTTY || process.env.TERM === 'dumb') return work(() => undefined);

  let latest: Progress = { listsDone: 0, lists: 1, objects: 0 };
  const timer = setInterval(() => {
    const bar = '█'.repeat(Math.floor((WIDTH * latest.listsDone) / latest.lists)).padEnd(WIDTH, '░');
    output.write(`${CLEAR_LINE}Reading the hub ${bar} ${counted(latest.objects, 'object')}`);
  }, REDRAW_MS);
  try {
    await work((progress) => (latest = progress));
  } finally {
    clearInterval(timer);
    output.write(CLEAR_LINE);
  }
}
