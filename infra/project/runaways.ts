import { Worker } from 'node:worker_threads';
import { atSite, siteIn } from '../../eventing/api/sites.js';
import { located } from '../../eventing/mistakes/guard.js';
import { progress } from '../../eventing/mistakes/hangs.js';
import { complain, EXIT_FAILED } from '../process/exit.js';

const CHECK = 'hubfn.isStuck';
const CHECK_SECONDS = 2;
const STUCK_SECONDS = 10;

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

  let [lastSteps, idleChecks] = [0, 0];
  Reflect.set(globalThis, Symbol.for(CHECK), () => {
    idleChecks = lastSteps === progress.steps ? idleChecks + 1 : 0;
    lastSteps = progress.steps;
    // The stack is that of whatever was interrupted.
    const site = idleChecks * CHECK_SECONDS >= STUCK_SECONDS && siteIn(new Error());
    if (!site) return false;
    complain(
      atSite(site, `this has run for over ${STUCK_SECONDS} s without a pause. Look for a loop that never ends.`),
    );
    // Ending the loop also drops whatever else was about to run, so the process cannot go on.
    setImmediate(() => process.exit(EXIT_FAILED));
    return true;
  });
  setInterval(() => progress.steps++, 1000).unref();
  new Worker(WATCHDOG, { eval: true, execArgv: [] }).unref();
}
