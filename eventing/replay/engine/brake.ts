import { BRAKE_KEY } from '../../api/brake.js';
import type { Run } from '../../controller/reconcile.js';
import { valueAt } from '../../kube/fields.js';
import { objectOf } from '../../kube/objects.js';
import type { KubeObject } from '../../kube/types.js';

/** A run as a replay tells it. Of what the brake writes, only its steps are news, and of each only the state. */
export function withoutBookkeeping(run: Run): Run {
  if (run.key !== BRAKE_KEY) return run;
  const steps = run.writes.filter(({ change }) => change.event);
  return {
    ...run,
    writes: steps.map((write) => ({ ...write, before: brief(write.before), after: brief(write.after) })),
  };
}

function brief(record: KubeObject | undefined): KubeObject | undefined {
  return record && objectOf(record, record.metadata, { data: { state: valueAt(record, ['data', 'state']) } });
}
