import type { OnProgress, Progress } from '../../eventing/replay/preview/world.js';
import { counted } from '../../eventing/support/text.js';
import type { Output } from './files.js';

const WIDTH = 24;
/** Work that is over by then shows no bar at all. */
const REDRAW_MS = 200;
const CLEAR_LINE = '\r\u001b[2K';

/** Runs `work` with a progress bar, on a terminal only, and leaves no trace of it. */
export async function withProgress<T>(output: Output, work: (report: OnProgress) => Promise<T>): Promise<T> {
  if (!output.isTTY || process.env.TERM === 'dumb') return work(() => undefined);

  let latest: Progress | undefined;
  let drawnAt = Date.now();
  const draw = () => {
    if (!latest) return;
    const { doing, done, total, objects } = latest;
    const bar = '█'.repeat(Math.floor((WIDTH * done) / total)).padEnd(WIDTH, '░');
    output.write(`${CLEAR_LINE}${doing} ${bar}${objects === undefined ? '' : ` ${counted(objects, 'object')}`}`);
    drawnAt = Date.now();
  };
  const timer = setInterval(draw, REDRAW_MS);
  try {
    return await work((progress) => {
      latest = progress;
      // Work that never waits gives the timer no turn.
      if (Date.now() - drawnAt >= REDRAW_MS) draw();
    });
  } finally {
    clearInterval(timer);
    output.write(CLEAR_LINE);
  }
}
