import { setTimeout as sleep } from 'node:timers/promises';
import { objectOf, timestamp } from 'hubfn';
import { Lease, microTimestamp } from 'hubfn/kinds';
import { objectPath } from '../../../eventing/kube/client/paths.js';

/**
 * Stands in for a Go controller: it elects itself as client-go does, with shorter timings. Where the real one would exit,
 * it starts again as a standby with a new identity, as its pod would. `terms` counts the times that it began to lead.
 */
export function startElector(t, kube, name, { leaseSeconds = 6, deadlineSeconds = 3, retrySeconds = 0.25 } = {}) {
  const state = { leading: false, terms: 0 };
  let stopped = false;

  async function live(identity) {
    let [observed, observedAt] = [undefined, 0];

    async function tryAcquireOrRenew() {
      const now = microTimestamp(new Date());
      const spec = { holderIdentity: identity, leaseDurationSeconds: leaseSeconds, renewTime: now };
      const lease = await kube.get(Lease, name);
      if (!lease) return kube.create(Lease, objectOf(Lease, name, { spec: { ...spec, acquireTime: now } }));

      // A holder is judged by this process's own clock, and only a change of the record, in whole seconds, counts.
      const { holderIdentity: holder, leaseDurationSeconds, acquireTime, renewTime, leaseTransitions = 0 } = lease.spec;
      const record = JSON.stringify([holder, leaseDurationSeconds, timestamp(new Date(renewTime)), leaseTransitions]);
      if (record !== observed) [observed, observedAt] = [record, performance.now()];
      const isValid = performance.now() - observedAt < leaseDurationSeconds * 1000;
      if (holder && holder !== identity && isValid) return false;

      const term =
        holder === identity
          ? { acquireTime, leaseTransitions }
          : { acquireTime: now, leaseTransitions: leaseTransitions + 1 };
      return kube.request({
        method: 'PUT',
        path: objectPath(Lease, name),
        body: { ...lease, spec: { ...spec, ...term } },
      });
    }

    for (let renewedAt = 0; !stopped; await sleep(retrySeconds * 1000)) {
      if (await tryAcquireOrRenew().catch(() => false)) {
        if (!state.leading) state.terms++;
        [state.leading, renewedAt] = [true, performance.now()];
      } else if (state.leading && performance.now() - renewedAt > deadlineSeconds * 1000) {
        state.leading = false;
        return;
      }
    }
  }

  void (async () => {
    for (let start = 1; !stopped; start++) await live(`go_${start}`);
  })();
  t.teardown(() => void (stopped = true));
  return state;
}
