import { Worker } from 'node:worker_threads';
import { atSite, siteIn } from '../../eventing/api/sites.js';
import { located } from '../../eventing/mistakes/guard.js';
import { progress } from '../../eventing/mistakes/hangs.js';
import { complain, EXIT_FAILED } from '../process/exit.js';

const CHECK = 'hubfn.isStuck';
const CHECK_SECONDS = 5;

// Only the inspector can get a word in while the main thread is in a loop, and only from another thread.
const WATCHDOG = `
  const { Session } = require('node:inspector');
  setInterval(() => {
    const session = new Session();
    session.connectToMainThread();
    session.post('Runtime.evaluate', { expression: "globalThis[Symbol.for('${CHECK}')]()" }, (error, answer) => {
      if (answer?.result.value) session.post('Runtime.terminateExecution');
      setImmediate(() => session.disconnect());
    });
  }, ${CHECK_SECONDS * 1000});`;

/** Reports the faults of a project's code that no plan's promise carries: a stray exception, and an endless loop. */
export function catchRunaways(): void {
  if (Symbol.for(CHECK) in globalThis) return;

  process.on('uncaughtException', (error) => {
    const isProjects = siteIn(error) !== undefined;
    complain(`${located(error).message}${isProjects ? ' (Nothing was waiting for this. Is an "await" missing?)' : ''}`);
    process.exitCode = EXIT_FAILED;
    if (!isProjects) process.exit();
  });

  let last: number | undefined;
  Reflect.set(globalThis, Symbol.for(CHECK), () => {
    // The stack is that of whatever was interrupted.
    const site = siteIn(new Error());
    const isStuck = site !== undefined && last === progress.steps;
    last = progress.steps;
    if (!isStuck) return false;
    complain(
      atSite(site, `this has run for over ${CHECK_SECONDS} s without a pause. Look for a loop that never ends.`),
    );
    // Ending the loop also drops whatever else was about to run, so the process cannot go on.
    setImmediate(() => process.exit(EXIT_FAILED));
    return true;
  });
  setInterval(() => progress.steps++, 1000).unref();
  new Worker(WATCHDOG, { eval: true, execArgv: [] }).unref();
}
