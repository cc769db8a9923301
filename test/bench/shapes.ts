// The two ways to run the functions. Each starts them, and can name its processes and make them sweep.
import { readFileSync } from 'node:fs';
import { permissionsOf } from '../../infra/manifests/rbac.js';
import { startDeployed } from '../support/deployed.js';
import { CLI, eventually, scratchFile } from '../support/processes.js';
import { addAccount } from '../support/real.js';
import { startNode } from './measure.js';

const LEASE_TICK_MS = 15_000;

/** One `hubfn dev` process. */
async function dev(t, hub, only) {
  const launch = (...args) => {
    const log = scratchFile(t, 'dev.log', '');
    const program = startNode([CLI, 'dev', '--only', only.join(), ...args], log, { KUBECONFIG: hub.kubeconfig });
    t.teardown(program.kill);
    return { ...program, log };
  };
  let program = launch();

  return {
    pids: () => [program.pid],
    stop: () => program.kill(),
    scaleToZero: () => {},
    wake: () => {},
    /** `dev` sweeps as it starts, and logs a sweep that finds nothing at debug level only. */
    async sweep() {
      await program.kill();
      program = launch('--config', scratchFile(t, 'settings.yaml', { runtime: { logLevel: 'debug' } }));
      const swept = (name) => new RegExp(`"function":"${name}".*"msg":"swept"`).test(readFileSync(program.log, 'utf8'));
      await eventually('the sweeps', () => only.every(swept));
    },
  };
}

/** `hubfn watch` feeding one process per function, each under its own account, through a stand-in for the Broker. */
async function deployed(t, hub, only) {
  const { services, watcher, tick, restart } = await startDeployed(t, hub, ['--only', only.join()]);
  const ticker = setInterval(() => tick('cluster-lease'), LEASE_TICK_MS);
  t.teardown(() => clearInterval(ticker));

  const sleepers = only.filter((name) => name !== 'cluster-lease');
  const asleep = new Set();
  const programs = () => [...only.filter((name) => !asleep.has(name)).map((name) => services[name]), watcher];

  return {
    pids: () => programs().map(({ pid }) => pid),
    stop: () => (clearInterval(ticker), Promise.all(programs().map(({ stop }) => stop()))),
    /** As Knative does between ticks, to all but the function that ticks too often for it. */
    scaleToZero: () => Promise.all(sleepers.map((name) => (asleep.add(name), services[name].stop()))),
    /** A new process for each, and its tick. */
    async wake() {
      for (const name of sleepers) {
        await restart(name);
        asleep.delete(name);
        await tick(name);
      }
    },
    sweep: () => Promise.all(only.map(tick)),
  };
}

/** RBAC makes an account's writes dearer than an administrator's, so the floor runs with the same kind of rights. */
function accountLike(hub, functions) {
  const permissions = functions.flatMap((fn) => permissionsOf(fn));
  return addAccount(hub, { namespace: 'hubfn', name: 'floor' }, permissions);
}

export const SHAPES = {
  dev: { start: dev, kubeconfigLike: (hub) => hub.kubeconfig },
  deployed: { start: deployed, kubeconfigLike: accountLike },
};
