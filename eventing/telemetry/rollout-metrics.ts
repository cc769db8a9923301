import { Counter, Gauge, type Registry } from 'prom-client';
import type { Run } from '../controller/reconcile.js';
import { ConfigMap } from '../kube/kinds.js';
import { sameKind } from '../kube/objects.js';
import { recordIn, ROLLOUT_LABEL, STATES, tally } from '../rollout/record.js';

/** Takes in the runs of a function's brake. The gauges come from its record, so a process that has just started has them too. */
export function rolloutMetrics(registry: Registry): (fn: string, run: Run) => void {
  const about = (name: string, help: string, label: string) => ({
    name: `hubfn_rollout_${name}`,
    help,
    labelNames: ['function', label],
    registers: [registry],
  });
  const steps = new Counter(about('steps_total', 'Steps that rollouts have taken.', 'step'));
  const states = new Gauge(about('state', "1 for the state of the function's latest rollout.", 'state'));
  const clusters = new Gauge(about('clusters', 'Clusters in the open rollout.', 'status'));

  return (fn, { writes, seen = [] }) => {
    for (const { change, outcome } of writes) {
      if (outcome === 'made' && change.event) steps.inc({ function: fn, step: change.event.reason });
    }
    const object = seen.findLast((one) => sameKind(one, ConfigMap) && one.metadata.labels?.[ROLLOUT_LABEL] === fn);
    if (!object) return;
    const { status, progress } = recordIn(object);
    for (const state of STATES) states.set({ function: fn, state }, Number(state === status?.state));
    for (const [which, names] of Object.entries(progress ? tally(progress) : { reached: [], waiting: [] })) {
      clusters.set({ function: fn, status: which }, names.length);
    }
  };
}
