import type { Grant } from '../api/declaration.js';
import type { HubFunction } from '../api/function.js';
import { fieldManagerOf } from '../controller/apply.js';
import type { Observer, Sweep } from '../controller/observer.js';
import type { LiveClient } from '../kube/client/live-client.js';
import { objectPath, withQuery } from '../kube/client/paths.js';
import { ApiError, isStale } from '../kube/errors.js';
import { Lease, Namespace } from '../kube/kinds.js';
import { isLeaseCurrent, microTimestamp } from '../kube/lease.js';
import { groupOf, objectOf } from '../kube/objects.js';
import { secondsBetween } from '../kube/time.js';
import type { Reader } from '../kube/types.js';
import { asError } from '../support/errors.js';
import { Recently } from '../support/recently.js';
import type { Log } from './log.js';

/** On each sweep Lease. Its value is the function's name, which is the Lease's too. */
export const SWEEP_LEASE_LABEL = 'hubfn/sweeps-of';

/** Beyond two ticks, of which one may be lost, a Lease allows this long for the sweep itself. */
const MARGIN_SECONDS = 120;
/** However often a function sweeps, its Lease is written at most this often in one duration. */
const MOST_RENEWALS = 10;

export interface SweepLeaseOptions {
  readonly namespace: string;
  readonly now: () => Date;
  readonly log: Log;
  /** Time between sweeps, if not each function's own tick. */
  readonly sweepSeconds?: number;
  /** Replaces the duration that follows from the tick. */
  readonly leaseSeconds?: number;
}

/** A Lease can be created by a PUT, which unlike a POST has a name for RBAC to go by. */
export function sweepLeaseGrant({ name }: HubFunction, namespace: string): Grant {
  const verbs = ['get', 'create', 'update'];
  return { namespace, apiGroups: [groupOf(Lease)], resources: [Lease.plural], resourceNames: [name], verbs };
}

export function listSweepLeases(kube: Reader, namespace: string): Promise<Lease[]> {
  const selector = { matchExpressions: [{ key: SWEEP_LEASE_LABEL, operator: 'Exists' as const }] };
  return kube.list(Lease, { namespace, selector });
}

/**
 * Shows on the hub that each function is doing its job, in a Lease of its name. `renewTime` is the end of a recent
 * good sweep, and `acquireTime` that of the first one since the Lease last lapsed.
 */
export class SweepLeases implements Observer {
  readonly #renewedAt = new Map<string, Date>();
  readonly #said = new Recently(15 * 60);

  constructor(
    private readonly client: LiveClient,
    private readonly options: SweepLeaseOptions,
  ) {}

  swept(fn: HubFunction, { error, keys, failed }: Sweep): void {
    // A few bad objects say nothing against the function.
    if (error || failed > keys / 2) return;
    const { sweepSeconds = fn.tickSeconds, leaseSeconds = Math.ceil(2 * sweepSeconds) + MARGIN_SECONDS } = this.options;
    const [now, last] = [this.options.now(), this.#renewedAt.get(fn.name)];
    if (last && Math.abs(secondsBetween(last, now)) < leaseSeconds / MOST_RENEWALS) return;

    this.#renewedAt.set(fn.name, now);
    this.#renew(fn, now, leaseSeconds).catch((cause: unknown) => {
      this.#renewedAt.delete(fn.name);
      if (isStale(cause) || !this.#said.isNews(fn.name)) return;
      this.options.log.warn({ function: fn.name }, `sweep Lease not renewed: ${asError(cause).message}`);
    });
  }

  async #renew(fn: HubFunction, now: Date, leaseDurationSeconds: number): Promise<void> {
    const { namespace } = this.options;
    const [name, holderIdentity, renewTime] = [{ namespace, name: fn.name }, fieldManagerOf(fn), microTimestamp(now)];
    const live = await this.client.get(Lease, name);
    const acquireTime = (isLeaseCurrent(live, now) ? live?.spec?.acquireTime : undefined) ?? renewTime;
    const labels = { ...live?.metadata.labels, [SWEEP_LEASE_LABEL]: fn.name };
    const spec = { holderIdentity, leaseDurationSeconds, acquireTime, renewTime };
    const body = objectOf(Lease, { ...live?.metadata, ...name, labels }, { spec });
    const path = withQuery(objectPath(Lease, name), { fieldManager: holderIdentity });
    const put = () => this.client.request({ method: 'PUT', path, body });

    await put().catch(async (error: unknown) => {
      if (!(error instanceof ApiError && error.status === 404)) throw error;
      // Under `hubfn dev`, nothing has made hubfn's namespace.
      await this.client.create(Namespace, objectOf(Namespace, { name: namespace })).catch((cause: unknown) => {
        if (!isStale(cause)) throw cause;
      });
      return put();
    });
  }
}
